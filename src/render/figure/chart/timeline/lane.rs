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

impl Lane {
    /// The indent, font and lines of its name, and its height.
    pub(super) fn heading(&self, room: f64, whole: f64) -> (f64, Font, Vec<String>, f64) {
        let (indent, style, room, most, least) = match self.kind {
            LaneKind::Heading => (0.0, Font::AXIS, whole, 1, 24.0),
            LaneKind::Gap => (INDENT, Font::NOTE, whole, 1, 24.0),
            LaneKind::Test => (INDENT, Font::LABEL, room, 3, self.least_height()),
            LaneKind::Task => (2.0 * INDENT, Font::NOTE, room, 2, self.least_height()),
        };
        let lines = style.wrap_name(&self.name, room - indent, most);
        let height = (lines.len() as f64 * style.leading() + 8.0).max(least);
        (indent, style, lines, height)
    }

    /// Room for the bar, and for a label on either side of it if there are any.
    fn least_height(&self) -> f64 {
        if self.marks.iter().all(|mark| mark.label.is_empty()) { 30.0 } else { 52.0 }
    }

    pub(super) fn is_remark(&self) -> bool {
        matches!(self.kind, LaneKind::Heading | LaneKind::Gap)
    }
}
