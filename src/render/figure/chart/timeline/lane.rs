//! A timeline's lanes, and how what is in them looks.

use crate::render::figure::kit::*;

/// The height of an activity's bar.
pub(super) const BAR: f64 = 12.0;
const INDENT: f64 = 12.0;

/// A row of a [`Timeline`].
#[derive(Clone, Debug)]
pub struct Lane {
    pub kind: LaneKind,
    pub name: String,
    /// How it ended and in which ink, written on the right.
    pub verdict: Option<(String, Ink)>,
    pub stretches: Vec<Stretch>,
    pub marks: Vec<Mark>,
}

/// What a [`Lane`] stands for, which sets its indent and font.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaneKind {
    /// A heading over the lanes of one process and thread.
    Heading,
    /// A test or a hook.
    Test,
    /// A task of the test above.
    Task,
    /// A remark in place of lanes that are left out.
    Gap,
}

/// An activity between two steps.
#[derive(Clone, Copy, Debug)]
pub struct Stretch {
    pub from: usize,
    pub to: usize,
    pub activity: Activity,
}

/// What a task is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Activity {
    /// Started and not yet ended; the other activities lie over it.
    Alive,
    Working,
    Sleeping,
    Waiting,
    /// Held back until the rest of its group is done.
    Paused,
}

/// Something that happened at one step.
#[derive(Clone, Debug)]
pub struct Mark {
    pub step: usize,
    pub kind: MarkKind,
    pub label: String,
}

/// The kinds of [`Mark`], in the order in which their labels get room.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::VariantArray,
)]
#[strum(serialize_all = "lowercase")]
pub enum MarkKind {
    Failure,
    Cause,
    /// Where a task was when time ran out.
    Stuck,
    Write,
    /// A lock that is taken, an item or a signal that is passed, or a fake clock that is moved.
    #[strum(to_string = "other step")]
    Other,
    Read,
}

impl Activity {
    pub(super) fn draw(self, canvas: &mut Canvas, (left, right): (f64, f64), y: f64) {
        let bar = Area::new((left, right), (y - BAR / 2.0, y + BAR / 2.0));
        let Area { top, bottom, .. } = bar;
        let outline = [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)];
        match self {
            Self::Alive => {
                canvas.fill(Area::new((left, right), (y - 1.5, y + 1.5)), Ink::Muted.faded(0.5))
            }
            Self::Working => canvas.fill(bar, Ink::Blue),
            Self::Sleeping => {
                canvas.fill(bar, Ink::Paper);
                canvas.fill(bar, Ink::Sky.faded(0.55));
            }
            Self::Waiting | Self::Paused => {
                let is_pause = self == Self::Paused;
                canvas.fill(bar, Ink::Paper);
                canvas.line(
                    outline,
                    Pen::new(if is_pause { Ink::Muted } else { Ink::Amber }, 1.5).dashed(is_pause),
                );
            }
        }
    }
}

impl MarkKind {
    pub(super) fn draw(self, canvas: &mut Canvas, at: Spot) {
        let (marker, radius, ink) = match self {
            Self::Failure => (Marker::Cross, 4.5, Ink::Red),
            Self::Cause => (Marker::Diamond, 5.5, Ink::Red),
            Self::Stuck => (Marker::Square, 5.0, Ink::Red),
            Self::Write => (Marker::Diamond, 3.75, Ink::Text),
            Self::Other => (Marker::Square, 3.0, Ink::Text),
            Self::Read => (Marker::Ring, 3.5, Ink::Text),
        };
        if marker == Marker::Diamond {
            canvas.marker(marker, at, radius + 1.25, Ink::Paper);
        }
        canvas.marker(marker, at, radius, ink);
    }

    pub(super) fn style(self) -> Font {
        if self < Self::Write { Font::NOTE.bold().inked(Ink::Red) } else { Font::NOTE }
    }
}

/// How much room the lanes get.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Spacing {
    /// Labels may stand on either side of a bar.
    Roomy,
    /// Labels stand above a bar.
    Close,
    /// There is room only for the labels of failures and their causes.
    Packed,
}

/// A lane's name and size. The offsets are from its middle.
pub(super) struct Row {
    pub name: Vec<String>,
    pub font: Font,
    pub indent: f64,
    pub height: f64,
    pub name_offset: f64,
    pub bar_offset: f64,
}

impl Lane {
    pub(super) fn row(&self, frame: Frame, spacing: Spacing) -> Row {
        let (indent, font) = match self.kind {
            LaneKind::Heading => (0.0, Font::AXIS),
            LaneKind::Gap => (INDENT, Font::NOTE),
            LaneKind::Test => (INDENT, Font::LABEL),
            LaneKind::Task => (2.0 * INDENT, Font::NOTE),
        };
        let is_above = frame.is_narrow() && !self.is_remark();
        let verdict = Font::AXIS.widest(self.verdict.iter().map(|verdict| &verdict.0));
        let is_beside = !frame.is_narrow() && !self.is_remark();
        let room = if is_beside { frame.width() * 0.28 } else { frame.width() - verdict - 8.0 };
        let is_roomy = spacing == Spacing::Roomy;
        let most = if is_roomy && !self.is_remark() { 3 } else { 1 };
        let name = font.wrap_name(&self.name, room - indent, most);
        let text = name.len() as f64 * font.leading();

        let mut labelled = self.marks.iter().filter(|mark| !mark.label.is_empty());
        let has_labels =
            labelled.any(|mark| spacing != Spacing::Packed || mark.kind < MarkKind::Write);
        let (band, drop) = match (is_roomy && !is_above, has_labels) {
            _ if self.is_remark() => (0.0, 0.0),
            (true, true) => (52.0, 0.0),
            (true, false) => (30.0, 0.0),
            (false, true) => (33.0, 7.0),
            (false, false) => (17.0, 0.0),
        };
        let (height, name_offset, bar_offset) = if is_above {
            (text + band + 8.0, -band / 2.0 - 1.0, text / 2.0 + drop)
        } else {
            ((text + if is_roomy { 8.0 } else { 0.0 }).max(band), drop, drop)
        };
        Row { name, font, indent, height, name_offset, bar_offset }
    }

    pub(super) fn is_remark(&self) -> bool {
        matches!(self.kind, LaneKind::Heading | LaneKind::Gap)
    }
}
