//! Colours by role, in a light and a dark theme.

use plotters::style::RGBColor;

/// The background that a figure is drawn for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Theme {
    /// Dark ink on white.
    #[default]
    Light,
    /// Light ink on near black.
    Dark,
}

/// A colour whose value the [`Theme`] decides. The hues follow Okabe and Ito's palette for
/// colour-blind readers, and no chart tells things apart by hue alone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ink {
    Paper,
    Panel,
    Grid,
    Muted,
    Text,
    /// Also what is sound.
    Blue,
    /// Also what fails.
    Red,
    Green,
    /// Also what only looks sound.
    Amber,
    Purple,
    Sky,
    /// A place from 0 to 1 on a ramp whose lightness moves steadily away from the paper's.
    Heat(f64),
}

/// An ink and its opacity.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Paint {
    pub ink: Ink,
    pub opacity: f64,
}

impl From<Ink> for Paint {
    fn from(ink: Ink) -> Self {
        ink.faded(1.0)
    }
}

impl Ink {
    const HUES: [Self; 6] =
        [Self::Red, Self::Blue, Self::Amber, Self::Green, Self::Purple, Self::Sky];

    /// The ink of a chart's series, counted from 0.
    pub fn series(index: usize) -> Self {
        Self::HUES[index % Self::HUES.len()]
    }

    pub(crate) fn faded(self, opacity: f64) -> Paint {
        Paint { ink: self, opacity }
    }
}

impl Theme {
    pub(crate) fn colour(self, ink: Ink) -> RGBColor {
        let pick = |light, dark| rgb(if self == Self::Light { light } else { dark });
        match ink {
            Ink::Paper => pick(0xFFFFFF, 0x0D1117),
            Ink::Panel => pick(0xF3F5F7, 0x181E27),
            Ink::Grid => pick(0xDDE2E7, 0x2C343F),
            Ink::Muted => pick(0x5B6570, 0x9BA6B2),
            Ink::Text => pick(0x1B1F24, 0xECF1F6),
            Ink::Blue => pick(0x0B5394, 0x4493E6),
            Ink::Red => pick(0xCC4B0A, 0xFF8A50),
            Ink::Green => pick(0x009E73, 0x2FBF94),
            Ink::Amber => pick(0xE69F00, 0xF7D774),
            Ink::Purple => pick(0x8E4585, 0xD493CB),
            Ink::Sky => pick(0x56B4E9, 0xB3E0FA),
            Ink::Heat(place) => ramp(
                [
                    pick(0xFFEFCF, 0x332238),
                    pick(0xFDC980, 0x5E2340),
                    pick(0xF08A3C, 0xB23F32),
                    pick(0xB93A1E, 0xF08F42),
                    pick(0x5C1228, 0xFFE3A3),
                ],
                place,
            ),
        }
    }

    /// Each ink's colour in the light theme and in the dark, as SVG has them.
    pub(crate) fn pairs() -> impl Iterator<Item = [String; 2]> {
        let inks =
            [Ink::Paper, Ink::Panel, Ink::Grid, Ink::Muted, Ink::Text].into_iter().chain(Ink::HUES);
        let hex = |RGBColor(red, green, blue)| format!("#{red:02X}{green:02X}{blue:02X}");
        inks.map(move |ink| [Self::Light, Self::Dark].map(|theme| hex(theme.colour(ink))))
    }

    /// The ink for text on [`Ink::Heat`] at `place`.
    pub(crate) fn ink_on_heat(place: f64) -> Ink {
        if place < 0.63 { Ink::Text } else { Ink::Paper }
    }
}

fn rgb(hex: u32) -> RGBColor {
    let [_, red, green, blue] = hex.to_be_bytes();
    RGBColor(red, green, blue)
}

fn ramp(stops: [RGBColor; 5], place: f64) -> RGBColor {
    let along = place.clamp(0.0, 1.0) * 4.0;
    let index = (along as usize).min(3);
    let (from, to, share) = (stops[index], stops[index + 1], along - index as f64);
    let mix = |from: u8, to: u8| (f64::from(from) * (1.0 - share) + f64::from(to) * share) as u8;
    RGBColor(mix(from.0, to.0), mix(from.1, to.1), mix(from.2, to.2))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The contrast ratio of WCAG 2.
    fn contrast(theme: Theme, a: Ink, b: Ink) -> f64 {
        let luminance = |ink| {
            let RGBColor(red, green, blue) = theme.colour(ink);
            let linear = |value: u8| libm::pow((f64::from(value) / 255.0 + 0.055) / 1.055, 2.4);
            0.2126 * linear(red) + 0.7152 * linear(green) + 0.0722 * linear(blue) + 0.05
        };
        (luminance(a) / luminance(b)).max(luminance(b) / luminance(a))
    }

    #[test]
    fn text_is_legible_and_the_verdict_inks_differ_in_greyscale() {
        for theme in [Theme::Light, Theme::Dark] {
            for ink in [Ink::Text, Ink::Muted, Ink::Red, Ink::Blue] {
                assert!(contrast(theme, ink, Ink::Paper) >= 4.5, "{theme:?} {ink:?}");
            }
            assert!(contrast(theme, Ink::Red, Ink::Blue) > 1.3);
            assert!(contrast(theme, Ink::Red, Ink::Amber) > 1.3);
        }
    }

    #[test]
    fn heat_grows_steadily_in_greyscale_and_carries_text() {
        for theme in [Theme::Light, Theme::Dark] {
            let places = (0..=20).map(|step| f64::from(step) / 20.0);
            let against_paper = |place| contrast(theme, Ink::Heat(place), Ink::Paper);
            assert!(places.clone().map(against_paper).is_sorted());
            for place in places {
                assert!(contrast(theme, Ink::Heat(place), Theme::ink_on_heat(place)) > 3.5);
            }
        }
    }
}
