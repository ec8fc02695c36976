//! Making one step faster or slower.

use super::{
    Flip, Search, Shown,
    limits::{time, unlimited},
};
use crate::{
    experiment::Setup,
    lab::diagnose::{Fact, case::Case, outline::read_by},
    render::format::percent,
    scenario::{
        Builtin, Nanos,
        edit::{Edit, Pace},
    },
    sim::{EventKind, Seed},
};

const FAST: f64 = 0.001;
/// The halvings that find the time at which a run turns from failing to passing.
const HALVINGS: usize = 18;

/// A change of speed.
#[derive(Clone, Copy, PartialEq)]
enum Speed {
    Faster(f64),
    Slower(f64),
    /// The step waits until all else is done.
    Held,
}

impl Search<'_, '_> {
    /// The best change that shows `too_late`, `too_early` or `too_slow`, for each that any does.
    pub(super) fn speeds(&self) -> Vec<Shown> {
        let outline = &self.case.outline;
        let mut delays = self.delays();
        // Facts are said of a task other than the one that fails, and of the step that varies.
        let failing_task = self.case.check.and_then(|check| outline.task(check));
        delays.sort_by_key(|&step| {
            let (task, site) = (outline.task(step), outline.sites[step]);
            let is_fixed = site.delay().is_some_and(|time| time.constant().is_some());
            (task.is_none(), task == failing_task, is_fixed)
        });
        let each = |speeds: [Speed; 2]| {
            delays.iter().flat_map(move |&step| speeds.map(|speed| (vec![step], speed)))
        };
        let in_task = |steps: &[usize]| outline.task(steps[0]).is_some();
        let (in_tasks, in_body): (Vec<_>, Vec<_>) =
            each([Speed::Faster(FAST), Speed::Held]).partition(|(steps, _)| in_task(steps));
        let jobs: Vec<_> = delays.iter().copied().filter(|&step| in_task(&[step])).collect();
        let together = (jobs.len() > 1).then_some((jobs, Speed::Faster(FAST)));
        // A task that takes no time can still come first or last.
        let spawns = outline.spawns();
        let others = outline.written().into_iter().rev().filter(|step| {
            let uses_state =
                outline.does(*step).writes.is_some() || !read_by(&outline.does(*step)).is_empty();
            uses_state && spawns.first().is_some_and(|first| first < step)
        });

        let mut found: Vec<Shown> = Vec::new();
        let rounds = [
            Vec::from_iter(in_tasks.into_iter().chain(together).chain(in_body)),
            each([Speed::Faster(0.5), Speed::Slower(2.0)]).collect(),
            others.map(|step| (vec![step], Speed::Held)).collect(),
        ];
        for round in rounds {
            for (steps, speed) in round {
                let fact = self.meaning(&steps, speed, &found);
                if found.iter().all(|known| known.evidence.fact != fact) {
                    found.extend(self.test_speed(fact, &steps, speed));
                }
            }
            if !found.is_empty() {
                break;
            }
        }
        found
    }

    /// The steps that take time, but for the pauses of polls.
    fn delays(&self) -> Vec<usize> {
        let outline = &self.case.outline;
        let is_job = |&step: &usize| {
            outline.sites[step].delay().is_some() && !outline.sites[step].context.in_poll
        };
        outline.written().into_iter().filter(is_job).collect()
    }

    /// What it says if this change ends the failure.
    fn meaning(&self, steps: &[usize], speed: Speed, found: &[Shown]) -> Fact {
        let outline = &self.case.outline;
        let is_faster = matches!(speed, Speed::Faster(_));
        let reads_clock = || (0..outline.sites.len()).any(|it| outline.does(it).uses(Builtin::Now));
        match (outline.task(steps[0]), is_faster) {
            (Some(_), true) => Fact::TooLate,
            (Some(_), false) => Fact::TooEarly,
            (None, true) if outline.spawns().is_empty() || found.is_empty() && reads_clock() => {
                Fact::TooSlow
            }
            (None, false) if !outline.spawns().is_empty() => Fact::TooLate,
            (None, _) => Fact::TooEarly,
        }
    }

    /// The setup in which `steps` have gone this `share` of the way from their own speed to `speed`.
    fn paced(&self, steps: &[usize], speed: Speed, share: f64) -> Setup {
        let case = self.case;
        let stretch = |pace| Edit::Stretch(case.outline.steps(steps), pace);
        let more = (case.ample as f64 * share) as Nanos;
        let edit = match speed {
            Speed::Faster(factor) | Speed::Slower(factor) => stretch(Pace::times(if share < 1.0 {
                1.0 + (factor - 1.0) * share
            } else {
                factor
            })),
            Speed::Held if case.outline.sites[steps[0]].delay().is_none() => case.hold(steps, more),
            Speed::Held => stretch(Pace::times(1.0).plus(more, more)),
        };
        let is_faster = matches!(speed, Speed::Faster(_));
        let is_counted = case.outline.sites.iter().any(|site| site.context.in_poll);
        let keeps_limits = is_faster || is_counted && !case.is_out_of_time();
        if keeps_limits { case.plan.setup.with(edit) } else { unlimited(case).with(edit) }
    }

    fn test_speed(&self, fact: Fact, steps: &[usize], speed: Speed) -> Option<Shown> {
        let case = self.case;
        let what = match steps {
            [step] => case.outline.quote(*step),
            _ => "every task".into(),
        };
        let how = match speed {
            Speed::Faster(FAST) => "1,000 times as fast".into(),
            Speed::Faster(_) => "twice as fast".into(),
            Speed::Slower(_) => "twice as slow".into(),
            Speed::Held => format!("delayed by {}", time(case.ample)),
        };
        let setup = self.paced(steps, speed, 1.0);
        let shown = self.test(fact, setup.clone(), format!("with {what} {how}"))?;
        let seed = shown.ended[0];
        let share = self.least_share(steps, speed, seed);
        // The least change that passes reorders the fewest steps.
        let flip = Flip::find(case, &self.paced(steps, speed, (share * 1.01).min(1.0)), seed)
            .or_else(|| Flip::find(case, &setup, seed));
        let explanation = self.order(fact, flip) + &self.margin(steps, speed, share, seed);
        Some(Shown { step: Some(steps[0]), flip, ..shown.explained(explanation) })
    }

    /// What comes in the wrong order.
    fn order(&self, fact: Fact, flip: Option<Flip>) -> String {
        let outline = &self.case.outline;
        let check = match self.case.check {
            Some(check) if outline.after_of(check).is_some() => "the `after` of a `select`".into(),
            Some(check) => outline.quote(check),
            None => "the test".into(),
        };
        let name = |step: usize| match outline.task(step).and_then(|it| outline.task_name(it)) {
            Some(name) => format!("{} in the task {name}", outline.quote(step)),
            None if outline.task(step).is_some() => format!("a task's {}", outline.quote(step)),
            None => outline.quote(step),
        };
        match (fact, flip) {
            (_, Some(Flip { first, second })) if first == second => format!(
                "The test needs its tasks to run {} in one order, but a slow one can be overtaken by the next.",
                outline.quote(first)
            ),
            (Fact::TooLate, Some(Flip { first, second })) => {
                format!(
                    "The test needs {} to happen before {}, but it can come too late.",
                    name(first),
                    name(second)
                )
            }
            (Fact::TooEarly, Some(Flip { first, second })) => {
                format!(
                    "The test needs {} to happen after {}, but it can come too early.",
                    name(second),
                    name(first)
                )
            }
            (Fact::TooLate, None) => format!("A task can be too late for {check}."),
            (Fact::TooEarly, None) if outline.spawns().is_empty() => {
                format!("Too little time can pass before {check}.")
            }
            (Fact::TooEarly, None) => format!("A task can get too far before {check}."),
            _ => format!("Too much time can pass before {check}."),
        }
    }

    /// The step that most of the time goes to, if speeding it up ends the failure, and its margin.
    pub(super) fn slowest_step(&self) -> Option<(usize, String)> {
        let (case, speed) = (self.case, Speed::Faster(FAST));
        let mut delays = self.delays();
        delays.sort_by_cached_key(|&step| -self.times(step, case.plan.seed).iter().sum::<Nanos>());
        delays.into_iter().take(3).find_map(|step| {
            let seed = case.ended_by(&self.paced(&[step], speed, 1.0), self.needed)?[0];
            Some((step, self.margin(&[step], speed, self.least_share(&[step], speed, seed), seed)))
        })
    }

    /// The least share of the change that makes the run at `seed` pass.
    fn least_share(&self, steps: &[usize], speed: Speed, seed: Seed) -> f64 {
        let (mut fails, mut passes) = (0.0, 1.0);
        for _ in 0..HALVINGS {
            let share = (fails + passes) / 2.0;
            let setup = self.paced(steps, speed, share);
            match self.case.under(&setup, |prober| self.case.is_gone(prober, seed)) {
                Some(true) => passes = share,
                Some(false) => fails = share,
                None => break,
            }
        }
        passes
    }

    /// How long `step` takes, each time that it runs at `seed`.
    fn times(&self, step: usize, seed: Seed) -> Vec<Nanos> {
        let Case { plan, outline, .. } = self.case;
        let trace = self.case.under(&plan.setup, |prober| prober.trace(&plan.order, seed));
        let events = trace.into_iter().flat_map(|trace| trace.events);
        let own =
            events.filter(|it| it.step.as_ref().is_some_and(|it| it.span == outline.span(step)));
        let times = own.filter_map(|event| match event.kind {
            EventKind::Work { duration } | EventKind::Sleep { duration } => Some(duration),
            _ => None,
        });
        times.collect()
    }

    /// By how much the run at `seed` fails, as a further sentence.
    fn margin(&self, steps: &[usize], speed: Speed, share: f64, seed: Seed) -> String {
        let times = self.times(steps[0], seed);
        let ([step], Some(&took)) = (steps, times.iter().max()) else {
            return String::new();
        };
        let (by, too) = match speed {
            Speed::Faster(factor) => (took as f64 * (1.0 - factor) * share, "long"),
            Speed::Slower(factor) => (took as f64 * (factor - 1.0) * share, "short"),
            Speed::Held => (self.case.ample as f64 * share, "short"),
        };
        let varies = times.iter().any(|&it| it != took);
        let up_to = if varies { "up to " } else { "" };
        let takes = format!("{} takes {up_to}{}", self.case.outline.quote(*step), time(took));
        if self.case.harness.budget.is_spent() {
            String::new()
        } else if share < 2.0 / f64::from(1 << HALVINGS) {
            format!(" With seed {seed}, {takes}, which makes it a tie.")
        } else if varies && !matches!(speed, Speed::Held) {
            // All its times were scaled together, which says little about the longest alone.
            let by = percent(by / took as f64);
            format!(" With seed {seed}, {takes}, which is about {by} too {too} in each turn.")
        } else {
            let by = by as Nanos;
            let unit = 10_i64.pow(by.max(1).ilog10().saturating_sub(1));
            let by = time((by + unit / 2) / unit * unit);
            format!(" With seed {seed}, {takes}, which is about {by} too {too}.")
        }
    }
}
