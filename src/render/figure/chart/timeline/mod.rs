//! Lanes of activity over time, with arrows from cause to effect.
//!
//! Much of a run happens in no time at all, and a timeout can dwarf the rest. So everything is
//! placed by *step*, its rank among the run's events: each step gets some width, and the width that
//! is left is shared out by the time that passed.

mod lane;

pub use lane::{Activity, Lane, LaneKind, Mark, MarkKind, Stretch};

use super::{Draw, sentence};
use crate::render::{csv::Table, figure::kit::*};
use lane::BAR;
use std::collections::BTreeMap;
use strum::VariantArray;

const FOOTER: f64 = 68.0;

/// What happened in one run.
#[derive(Clone, Debug, Default)]
pub struct Timeline {
    /// The time of each step in seconds, never falling.
    pub seconds: Vec<f64>,
    /// The lanes from the top.
    pub lanes: Vec<Lane>,
    /// Arrows from one `(lane, step)` to another.
    pub arrows: Vec<[(usize, usize); 2]>,
}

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
            below(35.0),
            Align::Centre,
            Font::AXIS,
        );
    }

    fn draw_key(&self, canvas: &mut Canvas, (mut x, y): Spot) {
        let mut name =
            |canvas: &mut Canvas, name: String, width: f64, draw: &dyn Fn(&mut Canvas, f64)| {
                draw(canvas, x);
                canvas.text(&name, (x + width + 5.0, y), Align::Left, Font::NOTE);
                x += width + Font::NOTE.width(&name) + 17.0;
            };
        for &activity in &Activity::VARIANTS[1..] {
            if self
                .lanes
                .iter()
                .flat_map(|lane| &lane.stretches)
                .any(|each| each.activity == activity)
            {
                name(canvas, activity.to_string(), 14.0, &|canvas, x| {
                    activity.draw(canvas, (x, x + 14.0), y)
                });
            }
        }
        for &kind in MarkKind::VARIANTS.iter().rev() {
            if self.lanes.iter().flat_map(|lane| &lane.marks).any(|mark| mark.kind == kind) {
                name(canvas, kind.to_string(), 12.0, &|canvas, x| kind.draw(canvas, (x + 5.0, y)));
            }
        }
    }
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

impl Draw for Timeline {
    fn draw(&self, canvas: &mut Canvas, frame: Frame) -> Spot {
        let headings: Vec<_> = self
            .lanes
            .iter()
            .map(|lane| lane.heading(frame.width() * 0.28, frame.width()))
            .collect();
        let named = self.lanes.iter().zip(&headings).filter(|(lane, _)| !lane.is_remark());
        let left = frame.left
            + largest(named.map(|(_, (indent, style, lines, _))| indent + style.widest(lines)))
            + 12.0;
        let verdicts = self.lanes.iter().filter_map(|lane| Some(&lane.verdict.as_ref()?.0));
        let right = frame.right - Font::AXIS.widest(verdicts) - 8.0;
        let least: f64 = headings.iter().map(|heading| heading.3).sum();
        let height = frame.height(FOOTER, least, least);
        let field = Area::new((left, right), (frame.top, frame.top + height));
        let columns = self.columns(left + 14.0, right - 14.0);
        self.draw_instants(canvas, &columns, field);
        self.draw_key(canvas, (frame.left, field.bottom + FOOTER - 5.0));

        let mut bands = Vec::new();
        let mut top = field.top;
        for (lane, (indent, style, lines, own)) in self.lanes.iter().zip(&headings) {
            let high = own * height / least;
            let y = top + high / 2.0;
            if lane.kind != LaneKind::Task {
                canvas.line([(frame.left, top), (frame.right, top)], Pen::new(Ink::Grid, 1.0));
            }
            canvas.lines(lines, (frame.left + indent, y), Align::Left, *style);
            if let Some((verdict, ink)) = &lane.verdict {
                canvas.text(verdict, (frame.right, y), Align::Right, Font::AXIS.inked(*ink));
            }
            bands.push(Area::new((left, right), (top, top + high)));
            top += high;
        }

        let mut placer = LabelPlacer::new(canvas, field);
        let spot = |(lane, step): (usize, usize)| (columns[&step], bands[lane].centre().1);
        for (lane, band) in self.lanes.iter().zip(&bands) {
            let y = band.centre().1;
            for stretch in &lane.stretches {
                let across = (columns[&stretch.from], columns[&stretch.to]);
                stretch.activity.draw(canvas, across, y);
                placer.avoid(Area::new(across, (y - BAR / 2.0, y + BAR / 2.0)));
            }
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
            placer.bounds = bands[lane].grown(1.0);
            let widths: &[f64] =
                if mark.kind < MarkKind::Write { &[0.8, 0.4, 0.2] } else { &[0.4] };
            let line = |share| style.wrap(&mark.label, field.width() * share, 1);
            _ = widths.iter().any(|share| placer.place(canvas, &line(share), at, style, 14.0));
        }
        (frame.right, field.bottom + FOOTER)
    }

    fn describe(&self) -> String {
        let lanes = self.lanes.iter().filter(|lane| !lane.is_remark()).map(|lane| {
            let marks = lane.marks.iter().filter(|mark| mark.kind < MarkKind::Write);
            let marks = marks.map(|mark| {
                format!(
                    ", {} at {}: {}",
                    mark.kind,
                    Unit::Seconds.write(self.seconds[mark.step]),
                    mark.label
                )
            });
            let verdict =
                lane.verdict.as_ref().map_or(String::new(), |verdict| format!(" {}", verdict.0));
            format!("{}{verdict}{}", lane.name, marks.collect::<String>())
        });
        format!("Timeline. {}", sentence(lanes))
    }

    fn table(&self) -> Table {
        let mut rows = Vec::new();
        let mut heading = "";
        for lane in &self.lanes {
            if lane.kind == LaneKind::Heading {
                heading = &lane.name;
            }
            let stretches = lane
                .stretches
                .iter()
                .map(|each| (each.activity.to_string(), each.from, each.to, ""));
            let marks = lane
                .marks
                .iter()
                .map(|mark| (mark.kind.to_string(), mark.step, mark.step, mark.label.as_str()));
            for (what, from, to, label) in stretches.chain(marks) {
                let times = [from, to].map(|step| self.seconds[step].into());
                let names = [heading, &lane.name, &what, label].map(Into::into);
                rows.push(names.into_iter().chain(times).collect());
            }
        }
        let columns = ["where", "lane", "what", "label", "start_seconds", "end_seconds"];
        Table { columns: columns.map(String::from).into(), rows }
    }
}
