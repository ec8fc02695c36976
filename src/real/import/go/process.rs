//! The events of one test binary, as one run.

use super::{Action, Event, UNNAMED_PACKAGE};
use crate::{
    real::import::{
        logs::{Execution, Listing, Logs, Run},
        names::{levels, path},
    },
    scenario::{Nanos, Outcome, limits, parse_duration, to_seconds},
    sim::Seed,
};
use chrono::{DateTime, FixedOffset};
use rustc_hash::FxHashMap;

pub(super) struct Process {
    pub package: String,
    pub unbuilt: bool,
    pub cached: bool,
    run: Run,
    /// The tests without a result so far, by Go's name.
    active: FxHashMap<String, Active>,
    /// How often each top-level test has started.
    starts: FxHashMap<u32, u32>,
    /// Counts the bodies that have begun.
    clock: u32,
    /// The active tests that are neither paused nor parents.
    running: u32,
    /// The last test to fail by itself since a test last began or passed. Go reports a panicking
    /// test and its ancestors as failed, and only then the panic.
    last_failure: Option<usize>,
    death: Option<Outcome>,
    reached_end: bool,
}

struct Active {
    /// An index into the run's executions.
    execution: usize,
    /// The length of its parent's name.
    parent: Option<usize>,
    since: Option<Nanos>,
    paused: bool,
    has_subtests: bool,
    open_subtests: u32,
    subtest_failed: bool,
}

impl Active {
    fn is_running_leaf(&self) -> bool {
        !self.paused && !self.has_subtests
    }
}

impl Process {
    pub fn new(package: &str) -> Self {
        Self {
            package: package.into(),
            unbuilt: false,
            cached: false,
            run: Run { listing: Listing::Executed, ..Run::default() },
            active: FxHashMap::default(),
            starts: FxHashMap::default(),
            clock: 0,
            running: 0,
            last_failure: None,
            death: None,
            reached_end: false,
        }
    }

    pub fn on(&mut self, event: &Event, logs: &mut Logs) {
        match event.action {
            Action::Output => self.output(event, logs),
            // Benchmarks start like tests, but have no result.
            _ if event.test.is_empty() || event.test.starts_with("Benchmark") => {}
            Action::Run => self.start(event, logs),
            Action::Pause | Action::Cont => self.switch(event, logs),
            _ => self.finish(event, logs),
        }
    }

    fn output(&mut self, event: &Event, logs: &mut Logs) {
        let line = event.output.trim_end();
        if let Some(limit) = line.strip_prefix("panic: test timed out after ") {
            self.death = Some(Outcome::TimedOut);
            logs.process_timeout = parse_duration(limit).ok().filter(|&limit| limit > 0);
        } else if line.starts_with("panic: ") {
            self.death.get_or_insert(Outcome::Crashed);
        } else if event.test.is_empty() {
            if let Some(seed) = line.strip_prefix("-test.shuffle ") {
                self.run.seed = seed.parse::<i64>().ok().map(|seed| Seed(seed.into()));
            }
            // Only a binary that reaches its end prints a bare verdict.
            if line == "PASS" || line == "FAIL" {
                (self.death, self.reached_end) = (None, true);
            }
            self.unbuilt |= line.ends_with("[build failed]") || line.ends_with("[setup failed]");
            self.cached |= line.starts_with("ok") && line.contains("\t(cached)");
        }
    }

    fn start(&mut self, event: &Event, logs: &mut Logs) {
        let name = &*event.test;
        let now = time(event);
        // A subtest's own name may hold slashes.
        let slashes = name.rmatch_indices('/').map(|(place, _)| place);
        let parent = slashes
            .take(4 * limits::GROUP_DEPTH as usize)
            .find(|&place| self.active.contains_key(&name[..place]));
        let above = parent.and_then(|place| Some((self.active.get_mut(&name[..place])?, place)));
        let (test, pass) = if let Some((above, place)) = above {
            self.running -= u32::from(above.is_running_leaf());
            above.open_subtests += 1;
            let execution = &mut self.run.executions[above.execution];
            if !std::mem::replace(&mut above.has_subtests, true) {
                execution.seconds = seconds_between(above.since, now);
                logs.tests[execution.test as usize].parent = true;
            }
            let full = path(levels(logs.name(execution.test)).chain([&name[place + 1..]]));
            (logs.test(&full), execution.pass)
        } else {
            let package = if self.package.is_empty() { UNNAMED_PACKAGE } else { &self.package };
            let test = logs.test(&path([package].into_iter().chain(name.split('/'))));
            let starts = self.starts.entry(test).or_default();
            *starts += 1;
            (test, *starts - 1)
        };
        let active = Active {
            execution: self.run.executions.len(),
            parent,
            since: now,
            paused: false,
            has_subtests: false,
            open_subtests: 0,
            subtest_failed: false,
        };
        let position = self.begin_body();
        self.run.executions.push(Execution {
            test,
            pass,
            position,
            outcome: Outcome::NotRun,
            retries: 0,
            skipped: false,
            seconds: None,
        });
        let replaced = self.active.insert(name.into(), active);
        self.running += u32::from(!replaced.is_some_and(|old| old.is_running_leaf()));
    }

    fn begin_body(&mut self) -> u32 {
        (self.last_failure, self.death) = (None, None);
        self.clock += 1;
        self.clock
    }

    fn switch(&mut self, event: &Event, logs: &mut Logs) {
        let pausing = event.action == Action::Pause;
        // Before Go 1.20, `cont` also marked a change of speaker.
        if (self.active.get(&*event.test)).is_none_or(|active| active.paused == pausing) {
            return;
        }
        let position = self.begin_body();
        let Some(active) = self.active.get_mut(&*event.test) else {
            return;
        };
        self.running -= u32::from(active.is_running_leaf());
        (active.paused, active.since) = (pausing, time(event));
        self.running += u32::from(active.is_running_leaf());
        let execution = &mut self.run.executions[active.execution];
        execution.position = position;
        logs.tests[execution.test as usize].parallel = true;
        logs.overlap = logs.overlap.max(self.running);
    }

    fn finish(&mut self, event: &Event, logs: &mut Logs) {
        if !self.active.contains_key(&*event.test) {
            // Its `run` event was lost among other output.
            let death = self.death;
            self.start(event, logs);
            self.death = death;
            if let Some(active) = self.active.get_mut(&*event.test) {
                active.since = None;
            }
        }
        let Some(active) = self.active.remove(&*event.test) else {
            return;
        };
        self.running -= u32::from(active.is_running_leaf());
        let failed = event.action == Action::Fail;
        if let Some(above) = active.parent.and_then(|end| self.active.get_mut(&event.test[..end])) {
            above.open_subtests = above.open_subtests.saturating_sub(1);
            above.subtest_failed |= failed;
        }
        let execution = &mut self.run.executions[active.execution];
        execution.skipped = event.action == Action::Skip;
        execution.outcome = match event.action {
            Action::Skip => Outcome::NotRun,
            // A parent fails along with its subtest, which is one failure and not two.
            Action::Fail if !active.subtest_failed => Outcome::Failed,
            _ => Outcome::Passed,
        };
        if execution.outcome == Outcome::Failed {
            self.last_failure = Some(active.execution);
        } else if !failed {
            self.last_failure = None;
        }
        if !active.has_subtests {
            // `Elapsed` is rounded to 10 ms. Timestamps are finer, unless the output was buffered.
            let stamped = seconds_between(active.since, time(event));
            let elapsed = event.elapsed.as_f64().map(|seconds| seconds as f32);
            let agrees = |seconds: &f32| elapsed.is_none_or(|it| (it - seconds).abs() <= 0.006);
            execution.seconds = stamped.filter(agrees).or(elapsed);
        }
    }

    /// Settles the tests that have no final event. `verdict` is the package's.
    pub fn end(mut self, verdict: Option<Action>) -> Run {
        self.run.complete = verdict.is_some() && self.death.is_none() && self.active.is_empty();
        if self.death.is_none() && (self.reached_end || verdict != Some(Action::Fail)) {
            return self.run;
        }
        let death = self.death.unwrap_or(Outcome::Crashed);
        let in_progress = self.active.values().filter(|it| !it.paused && it.open_subtests == 0);
        let panicked = self.last_failure.filter(|_| self.death == Some(Outcome::Crashed));
        for execution in in_progress.map(|active| active.execution).chain(panicked) {
            self.run.executions[execution].outcome = death;
        }
        self.run
    }
}

fn time(event: &Event) -> Option<Nanos> {
    event.time.parse::<DateTime<FixedOffset>>().ok()?.timestamp_nanos_opt()
}

fn seconds_between(start: Option<Nanos>, end: Option<Nanos>) -> Option<f32> {
    Some(to_seconds(end?.checked_sub(start?)?) as f32)
}
