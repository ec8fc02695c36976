//! Where a network's cards go, so that it fills its frame.

use crate::render::figure::kit::{Frame, TextBlock};
use graphlay::{Direction, GraphBuilder, Layout, LayoutOptions, NodeId, Size};

/// Beyond this, names would outweigh the title.
const MOST_ZOOM: f64 = 1.25;
/// Between layers, and between the cards of a layer.
const LEAST_GAPS: [f64; 2] = [22.0, 14.0];
/// How fast each grows to fill the frame.
const GROWTH: [f64; 2] = [2.0, 1.0];

/// A node or a link's label, and the room around its text.
pub(super) type Card = (TextBlock, f64);

/// Cards and their layout, which is to be drawn `zoom` times as large.
pub(super) struct Placed {
    pub cards: Vec<Card>,
    pub layout: Layout,
    pub zoom: f64,
}

/// Takes the first direction and width of text that fits, or else the one that nearly does. Then
/// the text grows, and after it the gaps. `cards` gives the cards with their text wrapped to a width.
pub(super) fn fill(
    cards: impl Fn(f64) -> Vec<Card>,
    arrows: &[[usize; 2]],
    frame: Frame,
) -> Placed {
    let room = [frame.width(), frame.height(4.0, 1.0, f64::INFINITY)];
    let size = |layout: &Layout| [layout.bounds.width(), layout.bounds.height()];
    let mut best = (0.0, 0.0, Direction::LeftRight);
    // A large graph is slow to lay out, and no wrapping makes it fit.
    let widths: &[f64] =
        if arrows.len() > 30 { &[165.0] } else { &[220.0, 165.0, 125.0, 100.0, 80.0] };
    for &width in widths {
        for direction in [Direction::LeftRight, Direction::TopBottom] {
            if best.0 < 1.0 {
                let [wide, high] = size(&lay_out(&cards(width), arrows, direction, LEAST_GAPS));
                let zoom = (room[0] / wide).min(room[1] / high);
                if zoom > best.0 {
                    best = (zoom, width, direction);
                }
            }
        }
    }
    let (zoom, width, direction) = best;
    let cards = cards(width);
    // Some room is kept for the arrows to be longer than their heads.
    let zoom = ((zoom * 0.88).clamp(1.0, MOST_ZOOM) * 8.0).floor() / 8.0;
    let (mut layout, mut gaps) = (lay_out(&cards, arrows, direction, LEAST_GAPS), LEAST_GAPS);
    let least = size(&layout);
    let sides = if direction == Direction::LeftRight { [0, 1] } else { [1, 0] };
    for (gap, side) in sides.into_iter().enumerate() {
        // Bisects for the widest gap that fits. A height that is free to grow gets only a little.
        let steps: &[f64] =
            if room[side].is_finite() { &[32.0, 16.0, 8.0, 4.0, 2.0, 1.0] } else { &[10.0] };
        for step in steps.iter().filter(|_| least[side] < room[side]) {
            let mut wider = gaps;
            wider[gap] += step * GROWTH[gap];
            let tried = lay_out(&cards, arrows, direction, wider);
            if (0..2).all(|side| size(&tried)[side] <= (room[side] / zoom).max(least[side])) {
                (layout, gaps) = (tried, wider);
            }
        }
    }
    Placed { cards, layout, zoom }
}

fn lay_out(cards: &[Card], arrows: &[[usize; 2]], direction: Direction, gaps: [f64; 2]) -> Layout {
    let mut builder = GraphBuilder::new();
    let size = |(text, padding): &Card| {
        Size::new(text.width().max(52.0) + 2.0 * padding, text.height() + 1.3 * padding)
    };
    let ids: Vec<NodeId> = cards.iter().map(|card| builder.add_box(size(card))).collect();
    for &[from, to] in arrows {
        builder.connect(ids[from], ids[to]);
    }
    let mut options = LayoutOptions { direction, ..LayoutOptions::layered_default() };
    let spacing = &mut options.spacing;
    [spacing.layer_gap, spacing.node_gap] = gaps;
    (spacing.isolated_gap, spacing.isolated_max_columns) = (gaps[1], 3);
    (spacing.port_gap, spacing.port_stroke_clear, spacing.dummy_gap, spacing.stub) =
        (12.0, 8.0, 14.0, 12.0);
    graphlay::layout(&builder.build(), &options).expect("sizes are finite and the graph is small")
}
