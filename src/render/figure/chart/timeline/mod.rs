//! Lanes of activity over time, with arrows from cause to effect.
//!
//! Much of a run happens in no time at all, and a timeout can dwarf the rest. So everything is
//! placed by *step*, its rank among the run's events: each step gets some width, and the width that
//! is left is shared out by the time that passed.

mod draw;
mod lane;

pub use lane::{Activity, Lane, LaneKind, Mark, MarkKind, Stretch};

use super::{Draw, ONLY_A_PART, sentence};
use crate::render::{csv::Table, figure::kit::*};
use lane::Spacing;

const FOOTER: f64 = 40.0;

/// What happened in one run.
#[derive(Clone, Debug, Default)]
pub struct Timeline {
    /// The time of each step in seconds, never falling.
    pub seconds: Vec<f64>,
    /// The lanes from the top.
    pub lanes: Vec<Lane>,
    /// Arrows from one `(lane, step)` to another.
    pub arrows: Vec<[(usize, usize); 2]>,
    /// A step to point at, for a reader who steps through the run.
    pub cursor: Option<usize>,
}

impl Timeline {
    /// The lanes of the first failure and its cause, and as many around them as fit in `height`.
    fn part(&self, frame: Frame, height: f64) -> Self {
        let fails = |lane: &Lane| lane.marks.iter().any(|mark| mark.kind == MarkKind::Failure);
        let failure = self.lanes.iter().position(fails).unwrap_or(1);
        let ends = self.arrows.first().map_or([failure; 2], |arrow| arrow.map(|end| end.0));
        let (mut first, mut last) = (ends[0].min(ends[1]), ends[0].max(ends[1]));
        let with_heading = |first: usize, last: usize| {
            let heading = self.lanes[..=first].iter().rposition(|it| it.kind == LaneKind::Heading);
            Vec::from_iter(
                heading.filter(|&heading| heading < first).into_iter().chain(first..=last),
            )
        };
        let fits = |first, last| {
            let lanes = with_heading(first, last).into_iter();
            lanes.map(|lane| self.lanes[lane].row(frame, Spacing::Packed).height).sum::<f64>()
                <= height
        };
        // A task's lane means little without its test's.
        while first > 0 && (self.lanes[first].kind == LaneKind::Task || fits(first - 1, last)) {
            first -= 1;
        }
        while last + 1 < self.lanes.len() && fits(first, last + 1) {
            last += 1;
        }
        let kept = with_heading(first, last);
        let end = |(lane, step)| Some((kept.binary_search(&lane).ok()?, step));
        Self {
            seconds: self.seconds.clone(),
            cursor: self.cursor,
            lanes: kept.iter().map(|&lane| self.lanes[lane].clone()).collect(),
            arrows: self
                .arrows
                .iter()
                .filter_map(|&[from, to]| Some([end(from)?, end(to)?]))
                .collect(),
        }
    }
}

impl Draw for Timeline {
    fn draw(&self, canvas: &mut Canvas, frame: Frame) -> Spot {
        let room = |key: &Key| key.leaves(frame).height(FOOTER, 0.0, f64::MAX);
        let needed: f64 = self.lanes.iter().map(|it| it.row(frame, Spacing::Packed).height).sum();
        let mut key = self.key();
        if needed > room(&key) && self.lanes.len() > 2 {
            key.add_text(ONLY_A_PART);
            let part = self.part(frame, room(&key));
            if part.lanes.len() < self.lanes.len() {
                return part.draw_lanes(canvas, frame, &key);
            }
        }
        self.draw_lanes(canvas, frame, &self.key())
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
