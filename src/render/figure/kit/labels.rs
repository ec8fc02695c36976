//! Direct labels that keep clear of each other and of the data.

use super::{
    canvas::{Align, Canvas, Pen},
    geometry::{Area, Spot, between, distance, towards},
    text::Font,
    theme::Ink,
};

/// A label that is further from its point has a line to it.
const LEADER: f64 = 15.0;

/// Finds room for labels within some bounds.
pub(crate) struct LabelPlacer {
    /// Where labels may go.
    pub bounds: Area,
    /// What no label may cover.
    taken: Vec<Area>,
    /// Dots along the lines, which a label covers only if it must.
    lines: Vec<Area>,
    /// The points that a label could be taken to name.
    points: Vec<Spot>,
    /// Whether a label is left out rather than cover a line.
    pub is_strict: bool,
}

impl LabelPlacer {
    /// Directions from a point to its label, best first.
    const SIDES: [Spot; 8] = [
        (1.0, 0.0),
        (0.0, -1.0),
        (1.0, -1.0),
        (-1.0, 0.0),
        (0.0, 1.0),
        (1.0, 1.0),
        (-1.0, -1.0),
        (-1.0, 1.0),
    ];

    /// A placer that avoids the text already on `canvas`.
    pub fn new(canvas: &Canvas, bounds: Area) -> Self {
        Self {
            bounds,
            taken: canvas.labels.iter().map(|label| label.area()).collect(),
            lines: Vec::new(),
            points: Vec::new(),
            is_strict: false,
        }
    }

    pub fn avoid(&mut self, area: Area) {
        self.taken.push(area);
    }

    pub fn avoid_point(&mut self, point: Spot) {
        self.avoid(Area::around(point, 9.0, 9.0));
        self.points.push(point);
    }

    pub fn avoid_line(&mut self, path: &[Spot]) {
        for pair in path.windows(2) {
            let steps = (distance(pair[0], pair[1]) / 6.0).ceil().max(1.0);
            let dot =
                |step| Area::around(between(pair[0], pair[1], f64::from(step) / steps), 3.0, 3.0);
            self.lines.extend((0..=steps as u32).map(dot));
        }
    }

    /// Writes `lines` near `at`, at most `reach` away and with a leader if far. False if they fit
    /// nowhere.
    pub fn place(
        &mut self,
        canvas: &mut Canvas,
        lines: &[String],
        at: Spot,
        style: Font,
        reach: f64,
    ) -> bool {
        if lines.is_empty() {
            return true;
        }
        let (width, height) = (style.widest(lines), lines.len() as f64 * style.leading() - 2.0);
        let gaps = [9.0, 14.0, 24.0, 38.0, 56.0];
        let candidates = gaps.into_iter().filter(|&gap| gap <= reach).flat_map(|gap| {
            Self::SIDES.map(|(dx, dy)| {
                let gap = if dx * dy == 0.0 { gap } else { gap * 0.75 };
                let centre = (at.0 + dx * (gap + width / 2.0), at.1 + dy * (gap + height / 2.0));
                // A label above or below its point may slide sideways to stay in bounds.
                let slid = centre
                    .0
                    .min(self.bounds.right - width / 2.0 - 0.01)
                    .max(self.bounds.left + width / 2.0 + 0.01);
                Area::around((if dx == 0.0 { slid } else { centre.0 }, centre.1), width, height)
            })
        });
        // Without a leader, only nearness tells whose label it is.
        let is_clear = |area: &Area| {
            let away = |point| distance(point, area.nearest(point));
            let mut others = self.points.iter().filter(|&&other| distance(other, at) >= 6.0);
            away(at) > LEADER + 2.0 || others.all(|&other| away(other) > away(at) + 2.0)
        };
        let is_free = |area: &Area| {
            self.bounds.holds(*area)
                && !self.taken.iter().any(|taken| taken.overlaps(area.grown(1.0)))
                && !(self.is_strict && self.lines.iter().any(|dot| dot.overlaps(*area)))
                && is_clear(area)
        };
        let cost = |area: &Area| {
            let covered = self.lines.iter().filter(|dot| dot.overlaps(*area)).count();
            let leader = (1..8).map(|step| between(at, area.nearest(at), f64::from(step) / 8.0));
            let crossed = leader.filter(|&spot| distance(spot, at) > 10.0).filter(|&spot| {
                let mut obstacles = self.taken.iter().chain(&self.lines);
                obstacles.any(|other| other.overlaps(Area::around(spot, 6.0, 6.0)))
            });
            (covered + crossed.count()) * 40 + (distance(at, area.nearest(at)) / 2.0) as usize * 2
        };
        let Some(area) = candidates.filter(is_free).min_by_key(cost) else {
            return false;
        };
        let edge = area.grown(2.0).nearest(at);
        if distance(at, edge) > LEADER {
            let leader = [towards(at, edge, 7.0), edge];
            canvas.line(leader, Pen::new(Ink::Muted, 0.75));
            self.avoid_line(&leader);
        }
        if self.lines.iter().any(|dot| dot.overlaps(area)) {
            canvas.fill(area.grown(1.0), Ink::Paper.faded(0.85));
        }
        canvas.lines(lines, (area.left, area.centre().1), Align::Left, style);
        self.avoid(Area::around(area.centre(), width + 12.0, height));
        true
    }
}

/// Centres for labels of one `height` in a column: near those `wanted`, in the same order, apart, and
/// between `top` and `bottom` if they fit.
pub(crate) fn stack(wanted: &[f64], height: f64, top: f64, bottom: f64) -> Vec<f64> {
    let mut order: Vec<usize> = (0..wanted.len()).collect();
    order.sort_by(|&a, &b| wanted[a].total_cmp(&wanted[b]));
    let (mut centres, mut free) = (wanted.to_vec(), top + height / 2.0);
    for &index in &order {
        centres[index] = centres[index].max(free);
        free = centres[index] + height;
    }
    free = bottom - height / 2.0;
    for &index in order.iter().rev() {
        centres[index] = centres[index].min(free);
        free = centres[index] - height;
    }
    centres
}
