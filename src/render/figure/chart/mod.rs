//! The kinds of chart. Each takes plain values and knows nothing of scenarios.

mod bars;
mod heat;
mod network;
mod plot;
mod strips;
mod timeline;

pub use bars::{Bar, Bars};
pub use heat::HeatMap;
pub use network::{Link, Network, Node};
pub use plot::{Naming, Plot, Point, Series};
pub use strips::{Strip, Strips};
pub use timeline::{Activity, Lane, LaneKind, Mark, MarkKind, Stretch, Timeline};

use super::kit::{Axis, Bound, Canvas, Frame, Measure, Spot};
use crate::render::csv::{Cell, Table};

const ONLY_A_PART: &str = "Only a part is drawn; the data file has all of it.";

/// What a figure needs of its chart.
pub(crate) trait Draw: std::fmt::Debug + Send + Sync {
    /// Draws within `frame`, and returns the bottom right corner of what it used.
    fn draw(&self, canvas: &mut Canvas, frame: Frame) -> Spot;
    /// The axis of its rates or other shares, if it has one.
    fn rate_axis(&mut self) -> Option<&mut Axis> {
        None
    }
    fn describe(&self) -> String;
    fn table(&self) -> Table;
}

/// The first few of `items` as one sentence.
fn sentence(items: impl IntoIterator<Item = String>) -> String {
    let mut items = items.into_iter();
    let first: Vec<String> = items.by_ref().take(12).collect();
    match items.count() {
        0 => format!("{}.", first.join("; ")),
        more => format!("{}; and {more} more.", first.join("; ")),
    }
}

/// The last cell of a row, which has `text` and says so if the row's `measure` is only a lower bound.
fn remark(measure: Option<Measure>, text: &str) -> Cell {
    match (measure.and_then(Measure::bound), text) {
        (Some(Bound::AtLeast), "") => "at least".into(),
        (Some(Bound::AtLeast), _) => Cell::Text(format!("at least; {text}")),
        _ => text.into(),
    }
}

/// The cells under [`Axis::interval_columns`].
fn interval_cells(measure: Option<Measure>) -> [Cell; 3] {
    match measure {
        Some(Measure { value, low, high }) => [value, low, high].map(Cell::from),
        None => [Cell::Empty, Cell::Empty, Cell::Empty],
    }
}
