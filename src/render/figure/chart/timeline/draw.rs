//! A timeline's axis, lanes, arrows and key.

use super::{FOOTER, Timeline, lane::*};
use crate::render::figure::kit::*;
use std::collections::BTreeMap;
use strum::VariantArray;

impl Timeline {
    /// The `x` of each step that is drawn.
    fn columns(&self, left: f64, right: f64) -> BTreeMap<usize, f64> {
        // A step with a mark needs room for it, and any other only enough to show its order.
        let stretches = self.lanes.iter().flat_map(|lane| &lane.stretches);
        let ends = stretches.flat_map(|stretch| [(stretch.from, 4.0), (stretch.to, 4.0)]);
        let marks = self.lanes.iter().flat_map(|lane| &lane.marks).map(|mark| (mark.step, 18.0));
        let rooms: BTreeMap<usize, f64> = ends.chain(marks).collect();
        let times = || rooms.keys().map(|&step| self.seconds[step]);
        let start = times().next().unwrap_or(0.0);
        let (span, wanted) = (largest(times()) - start, rooms.values().sum::<f64>());
        let by_step = if span > 0.0 { wanted.min((right - left) * 0.7) } else { right - left };
        let mut used = 0.0;
        let place = |(&step, &room): (&usize, &f64)| {
            let passed = if span > 0.0 { (self.seconds[step] - start) / span } else { 0.0 };
            used += room;
            (
                step,
                left + by_step * (used - room / 2.0) / wanted + (right - left - by_step) * passed,
            )
        };
        rooms.iter().map(place).collect()
    }

    /// Shades each instant that has room for its time, and writes the time below.
    fn draw_instants(&self, canvas: &mut Canvas, columns: &BTreeMap<usize, f64>, field: Area) {
        let steps: Vec<(f64, f64)> =
            columns.iter().map(|(&step, &x)| (self.seconds[step], x)).collect();
        let below = |depth| (field.centre().0, field.bottom + depth);
        if steps.iter().all(|step| step.0 == 0.0) {
            canvas.arrow(
                &[field.left, field.right].map(|x| (x, field.bottom + 8.0)),
                Pen::new(Ink::Muted, 1.0),
            );
            return canvas.text(
                "Steps in order (no simulated time passes)",
                below(26.0),
                Align::Centre,
                Font::AXIS,
            );
        }
        let mut free = f64::MIN;
        for instant in steps.chunk_by(|a, b| a.0 == b.0) {
            let band = Area::new(
                (instant[0].1 - 1.0, instant[instant.len() - 1].1 + 1.0),
                (field.top, field.bottom),
            );
            let label = Unit::Seconds.write(instant[0].0);
            let half = Font::NOTE.width(&label) / 2.0;
            let has_room = band.centre().0 - half >= free;
            if has_room || band.width() > 8.0 {
                canvas.fill(band, Ink::Panel);
            }
            if has_room {
                let x = band.centre().0;
                canvas.line(
                    [
                        (band.left, field.bottom),
                        (band.right, field.bottom),
                        (x, field.bottom),
                        (x, field.bottom + 5.0),
                    ],
                    Pen::new(Ink::Muted, 1.0),
                );
                canvas.text(&label, (x, field.bottom + 15.0), Align::Centre, Font::NOTE);
                free = x + half + 10.0;
            }
        }
        canvas.text(
            "Simulated time (each shaded band is one instant)",
            below(32.0),
            Align::Centre,
            Font::AXIS,
        );
    }

    pub(super) fn key(&self) -> Key {
        let (mut key, lanes) = (Key::default(), || self.lanes.iter());
        for &activity in Activity::VARIANTS {
            if lanes().flat_map(|lane| &lane.stretches).any(|each| each.activity == activity) {
                key.add(activity.to_string(), move |canvas, (x, y)| {
                    activity.draw(canvas, (x - 7.0, x + 7.0), y)
                });
            }
        }
        for &kind in MarkKind::VARIANTS.iter().rev() {
            if lanes().flat_map(|lane| &lane.marks).any(|mark| mark.kind == kind) {
                key.add(kind.to_string(), move |canvas, at| kind.draw(canvas, at));
            }
        }
        if !self.arrows.is_empty() {
            key.add("leads to", |canvas, (x, y)| {
                canvas.arrow(&[(x - 9.0, y), (x + 9.0, y)], Pen::new(Ink::Red, 1.75))
            });
        }
        if self.cursor.is_some() {
            key.add("this step", |canvas, (x, y)| draw_cursor(canvas, x, (y - 6.0, y + 7.0)));
        }
        key
    }

    pub(super) fn draw_lanes(&self, canvas: &mut Canvas, frame: Frame, key: &Key) -> Spot {
        let room = key.leaves(frame);
        let rows = |spacing| self.lanes.iter().map(move |lane| lane.row(frame, spacing));
        let needs = |spacing| rows(spacing).map(|row| row.height).sum::<f64>();
        let fits = |&spacing: &Spacing| room.height(FOOTER, 0.0, f64::MAX) >= needs(spacing);
        let spacing =
            [Spacing::Roomy, Spacing::Close].into_iter().find(fits).unwrap_or(Spacing::Packed);
        let (rows, least): (Vec<Row>, _) = (rows(spacing).collect(), needs(spacing));

        let (mut left, mut right) = (frame.left, frame.right);
        if !frame.is_narrow() {
            let named = self.lanes.iter().zip(&rows).filter(|(lane, _)| !lane.is_remark());
            left += largest(named.map(|(_, row)| row.indent + row.font.widest(&row.name))) + 12.0;
            let verdicts = self.lanes.iter().filter_map(|lane| Some(&lane.verdict.as_ref()?.0));
            right -= Font::AXIS.widest(verdicts) + 8.0;
        }
        let height = room.height(FOOTER, least, least);
        let field = Area::new((left, right), (frame.top, frame.top + height));
        let columns = self.columns(left + 14.0, right - 14.0);
        self.draw_instants(canvas, &columns, field);

        // For each lane: where its labels may go, and the level of its bar.
        let mut bands = Vec::new();
        let mut top = field.top;
        for (lane, row) in self.lanes.iter().zip(&rows) {
            let high = row.height * height / least;
            let middle = top + high / 2.0;
            if lane.kind != LaneKind::Task {
                canvas.line([(frame.left, top), (frame.right, top)], Pen::new(Ink::Grid, 1.0));
            }
            let y = middle + row.name_offset;
            canvas.lines(&row.name, (frame.left + row.indent, y), Align::Left, row.font);
            if let Some((verdict, ink)) = &lane.verdict {
                canvas.text(verdict, (frame.right, y), Align::Right, Font::AXIS.inked(*ink));
            }
            bands
                .push((Area::new((left, frame.right), (top, top + high)), middle + row.bar_offset));
            top += high;
        }

        let mut placer = LabelPlacer::new(canvas, field);
        let spot = |(lane, step): (usize, usize)| (columns[&step], bands[lane].1);
        for (lane, &(_, y)) in self.lanes.iter().zip(&bands) {
            for stretch in &lane.stretches {
                let across = (columns[&stretch.from], columns[&stretch.to]);
                stretch.activity.draw(canvas, across, y);
                placer.avoid(Area::new(across, (y - BAR / 2.0, y + BAR / 2.0)));
            }
        }
        if let Some(x) = self.cursor.and_then(|step| column_of(step, &columns)) {
            draw_cursor(canvas, x, (field.top - 6.0, field.bottom));
        }
        for &[from, to] in &self.arrows {
            let path = arc(spot(from), spot(to));
            canvas.arrow(&path, Pen::new(Ink::Red, 1.75));
            placer.avoid_line(&path);
        }
        let lanes = self.lanes.iter().enumerate();
        let mut marks: Vec<_> = lanes
            .flat_map(|(index, lane)| lane.marks.iter().map(move |mark| (index, mark)))
            .collect();
        marks.sort_by_key(|(_, mark)| mark.kind);
        for &(lane, mark) in marks.iter().rev() {
            mark.kind.draw(canvas, spot((lane, mark.step)));
            placer.avoid(Area::around(spot((lane, mark.step)), 12.0, 12.0));
        }
        for (lane, mark) in marks {
            let (style, at) = (mark.kind.style(), spot((lane, mark.step)));
            placer.bounds = bands[lane].0.grown(1.0);
            let widths: &[f64] =
                if mark.kind < MarkKind::Write { &[0.8, 0.4, 0.2] } else { &[0.4] };
            let line = |share| style.wrap(&mark.label, field.width() * share, 1);
            _ = widths.iter().any(|share| placer.place(canvas, &line(share), at, style, 14.0));
        }
        (frame.right, key.draw(canvas, frame, field.bottom + FOOTER))
    }
}

/// The `x` of any step: one that is not drawn lies between its neighbours that are.
fn column_of(step: usize, columns: &BTreeMap<usize, f64>) -> Option<f64> {
    match (columns.range(..=step).next_back(), columns.range(step..).next()) {
        (Some((&from, &left)), Some((&to, &right))) if from < to => {
            Some(left + (right - left) * (step - from) as f64 / (to - from) as f64)
        }
        (before, after) => before.or(after).map(|(_, &x)| x),
    }
}

fn draw_cursor(canvas: &mut Canvas, x: f64, (top, bottom): (f64, f64)) {
    canvas.line([(x, top), (x, bottom)], Pen::new(Ink::Purple, 2.0));
    canvas.polygon([(x - 5.0, top), (x + 5.0, top), (x, top + 7.0)], Ink::Purple);
}

/// A curve between two marks that stops short of both.
fn arc(from: Spot, to: Spot) -> Vec<Spot> {
    let control = match from.1 == to.1 {
        true => (from.0.midpoint(to.0), from.1 + 40.0),
        false => (from.0 + (to.0 - from.0) * 0.85, from.1 + (to.1 - from.1) * 0.25),
    };
    let is_clear = |&spot: &Spot| distance(spot, from) > 6.0 && distance(spot, to) > 9.0;
    let fine: Vec<Spot> = bend(from, control, to, 192).filter(is_clear).collect();
    fine.iter().step_by(12).chain(fine.last()).copied().collect()
}
