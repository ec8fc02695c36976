//! Pinning the time of day.

use super::{Search, Shown, draws::last_failing, limits::time};
use crate::{
    experiment::Setup,
    lab::diagnose::{Fact, case::Case},
    scenario::{Builtin, Nanos, RunnerValue, SECOND, Setting, Type, format_duration},
};

const MILLI: Nanos = SECOND / 1000;
const MINUTE: Nanos = 60 * SECOND;
const HOUR: Nanos = 60 * MINUTE;
const DAY: Nanos = 24 * HOUR;
pub(in crate::lab::diagnose) const NOON: Nanos = 12 * HOUR;

pub(in crate::lab::diagnose) fn starting_at(time: Nanos) -> RunnerValue {
    RunnerValue::Clock(Some(Setting::fixed(Type::Duration, time, format_duration(time))))
}

/// Whether the runs of `case` start at different times.
pub(super) fn varies(case: &Case) -> bool {
    case.plan.setup.runner.clock.as_ref().is_some_and(Setting::is_drawn)
}

fn at(case: &Case, start: Nanos) -> Setup {
    case.plan.setup.with(starting_at(start))
}

impl Search<'_, '_> {
    pub(super) fn clock(&self) -> Option<Shown> {
        let case @ Case { outline, plan, .. } = self.case;
        if !(0..outline.sites.len()).any(|step| outline.does(step).uses(Builtin::Now)) {
            return None;
        }
        let start = |seed| case.under(&plan.setup, |it| Ok(it.trace(&plan.order, seed)?.clock));
        let lucky = case.passing.iter().filter_map(|&seed| start(seed));
        let shown = [NOON, 0].into_iter().chain(lucky).find_map(|start| {
            let change = format!("with the clock starting at {}", format_duration(start));
            self.test(Fact::Clock, at(case, start), change)
        })?;

        let seed = shown.ended[0];
        let passes = |start: Nanos| {
            case.under(&at(case, start), |prober| case.is_gone(prober, seed)).unwrap_or(true)
        };
        let window = start(seed).and_then(|start| window(start, &passes));
        let when = match window.filter(|_| !case.harness.budget.is_spent()) {
            Some(window) => format!(" With seed {seed}, it fails if it starts {window}."),
            None => String::new(),
        };
        Some(shown.explained(format!(
            "The test reads `now`, and the time at which it starts decides.{when}"
        )))
    }
}

/// The failing times around `start`, in words.
fn window(start: Nanos, passes: &dyn Fn(Nanos) -> bool) -> Option<String> {
    // In whole milliseconds, and a day on if the window may begin before the first midnight.
    let start = if passes(start + DAY) { start } else { start + DAY };
    let start = [start / MILLI, start / MILLI + 1].into_iter().find(|&it| !passes(it * MILLI))?;
    let passes_at = |millis: Nanos| millis < 0 || passes(millis * MILLI);
    let edge = |sign: Nanos| {
        let mut failing = start;
        // Steps that double could all land on the same part of a second or a minute.
        let steps = std::iter::successors(Some(1), |step| Some(step + step / 3 + 1));
        for next in steps.take_while(|&step| step < 2 * DAY / MILLI).map(|step| start + sign * step)
        {
            if passes_at(next) {
                return Some(last_failing(Type::Integer, failing, next, &passes_at) * MILLI);
            }
            failing = next;
        }
        None
    };
    let (from, to) = (edge(-1)?, edge(1)? + MILLI);
    let repeats = |period: Nanos| {
        let is_same = |by: Nanos| !passes(from + by) && passes(to + by) && !passes(to - MILLI + by);
        to - from < period && [1, 7].into_iter().all(|turns| is_same(turns * period))
    };
    let periods = [(SECOND, "a second"), (MINUTE, "a minute"), (HOUR, "an hour"), (DAY, "")];
    let Some((period, name)) = periods.into_iter().find(|&(period, _)| repeats(period)) else {
        return Some(format!(
            "between {} and {} after the first midnight",
            format_duration(from),
            format_duration(to)
        ));
    };
    let (from, to) = (from % period, (to - 1) % period + 1);
    Some(if period == DAY {
        format!("from {} to {}", time_of_day(from), time_of_day(to))
    } else if from == 0 {
        format!("in the first {} of {name}", time(to))
    } else if to == period {
        format!("in the last {} of {name}", time(to - from))
    } else {
        format!("from {} to {} into {name}", time(from), time(to))
    })
}

fn time_of_day(time: Nanos) -> String {
    let minutes = format!("{:02}:{:02}", time / HOUR, time % HOUR / MINUTE);
    match time % MINUTE {
        0 => minutes,
        rest => format!("{minutes}:{:02}.{:03}", rest / SECOND, rest % SECOND / MILLI),
    }
}
