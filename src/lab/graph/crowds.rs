//! Tests that fail because others take the cores. No pair need show that, and any few tests may.
//!
//! Each test that delay can fail runs among those that work longest, with every thread busy. If it
//! has no tasks, it does so once: at the seed where it was slowest alone, and so has least to spare.

use super::{
    EdgeKind,
    findings::{EdgeDraft, Findings, or_fault_gap},
    suite::{MeasuredSuite, Sample},
    widths,
};
use crate::{
    experiment::{Arm, Contrast, Harness, Ordered, Prober, Result, Setup, Verdict},
    scenario::{Distribute, GroupId, RunnerValue, TestId},
};
use rustc_hash::FxHashMap;

/// Tries the scenario's own width, and then the widest, whose edges go to `latent`.
pub(super) fn search(
    suite: &MeasuredSuite,
    harness: &Harness,
    work: u64,
    [findings, latent]: [&mut Findings; 2],
) -> Result<()> {
    let mut targets = suite.tests.clone();
    targets.retain(|&test| suite.class(test).durations_matter && suite.alone(test).can_pass());
    if suite.scenario.runner.cores.is_none() || targets.is_empty() {
        return Ok(());
    }
    let own = Setup::of(&suite.scenario.runner).with(RunnerValue::Count(1));
    let mut setups = vec![own.clone()];
    setups.extend(widths::on_threads(
        suite,
        harness.prober(&suite.once).program(),
        &own,
        suite.width.threads,
    ));
    setups.extend(widths::in_processes(&own, suite.width.processes));
    for (index, setup) in setups.iter().enumerate() {
        if !setup.is_parallel() || setups[..index].contains(setup) {
            continue;
        }
        let known = if index == 0 { &[&*findings][..] } else { &[&*findings, &*latent] };
        targets
            .retain(|&test| known.iter().all(|it| it.sets(test, EdgeKind::Races).next().is_none()));
        let hogs = Hogs::new(suite, &harness.prober(setup));
        let found =
            harness.in_parallel(&targets, "tests run in a crowd", work / 2, |harness, &test| {
                in_crowd(suite, harness, setup, test, hogs.around(test))
            });
        if index == 0 {
            findings.merge_all(found)?;
        } else {
            for (found, &test) in found.into_iter().zip(&targets) {
                latent.merge(or_fault_gap(found, &[test]));
            }
        }
    }
    Ok(())
}

/// The tests that work longest, among those that can run at once under a setup.
struct Hogs<'a> {
    suite: &'a MeasuredSuite<'a>,
    width: usize,
    spans_processes: bool,
    by_process: FxHashMap<Option<GroupId>, Vec<TestId>>,
}

impl<'a> Hogs<'a> {
    fn new(suite: &'a MeasuredSuite, prober: &Prober) -> Self {
        let runner = &prober.setup().runner;
        let (width, spans_processes) =
            ((runner.threads * runner.processes) as usize, runner.processes > 1);
        let work = |test: &TestId| suite.identical_to(*test).bounds.work;
        let mut workers = suite.tests.clone();
        workers.retain(|&test| {
            suite.class(test).flow.works && (spans_processes || prober.program().may_overlap(test))
        });
        workers.sort_by(|a, b| work(b).total_cmp(&work(a)));

        let mut hogs = Self { suite, width, spans_processes, by_process: FxHashMap::default() };
        let mut taken = Ordered::<_, u32>::default();
        for test in workers {
            // A unit that goes to one process whole can fill only that one's threads.
            let of_unit = taken.entry(suite.scenario[test].unit).or_default();
            *of_unit += 1;
            let fits = !spans_processes
                || runner.distribute == Distribute::Test
                || *of_unit <= runner.threads;
            let list = hogs.by_process.entry(hogs.process(test)).or_default();
            if fits && list.len() < 2 * width {
                list.push(test);
            }
        }
        hogs
    }

    fn process(&self, test: TestId) -> Option<GroupId> {
        self.suite.process(self.suite.class(test)).filter(|_| !self.spans_processes)
    }

    /// An order in which `test` takes the last free thread, and more hogs follow the first.
    fn around(&self, test: TestId) -> Vec<TestId> {
        let mut order = self.by_process.get(&self.process(test)).cloned().unwrap_or_default();
        order.retain(|&hog| hog != test);
        order.insert(order.len().min(self.width - 1), test);
        order
    }
}

/// Runs `test` in the crowd `order`, and names the hogs without which it would pass.
fn in_crowd(
    suite: &MeasuredSuite,
    harness: &Harness,
    setup: &Setup,
    test: TestId,
    mut order: Vec<TestId>,
) -> Result<Findings> {
    let (prober, serial) = (&*harness.prober(setup), &*harness.prober(&suite.once));
    let (flow, sample, mut findings) =
        (&suite.class(test).flow, &suite.alone(test).sample, Findings::default());
    let claim = |order: &[TestId], judge: &mut dyn FnMut(Contrast) -> Result<Verdict>| {
        judge(Contrast {
            test,
            harms: true,
            with: Arm(prober, order),
            without: &[Arm(serial, order)],
        })
    };
    let at = |order: &[TestId], seed| {
        claim(order, &mut |it| Ok(it.at(seed)?.map_or(Verdict::Fails, Verdict::Holds)))
    };

    let verdict = if order.len() == 1 {
        Verdict::Fails
    } else if flow.spawns || flow.reads_clock {
        let runs = harness.budget.runs_for(harness.seeds, 2, order.len());
        claim(&order, &mut |contrast| contrast.judge(runs))?
    } else {
        let slowest = if sample.test == test {
            sample.slowest
        } else {
            Sample::of(serial, test, u64::MAX)?.slowest
        };
        match slowest {
            Some((_, seed)) => claim(&order, &mut |contrast| contrast.confirm(seed))?,
            None => Verdict::Fails,
        }
    };
    findings.note_race(&verdict, &[test]);
    let Verdict::Holds(mut proof) = verdict else {
        return Ok(findings);
    };

    let mut length = usize::MAX;
    while std::mem::replace(&mut length, order.len()) > order.len() {
        for place in (0..order.len()).rev() {
            let fewer = [&order[..place], &order[place + 1..]].concat();
            if order[place] != test
                && let Verdict::Holds(smaller) = at(&fewer, proof.witness.seed)?
            {
                (order, proof) = (fewer, smaller);
            }
        }
    }
    let from: Vec<_> = order.iter().copied().filter(|&hog| hog != test).collect();
    if from.is_empty() {
        findings.unaided.insert(test, proof.witness);
    } else {
        let contrast = Contrast {
            test,
            harms: true,
            with: Arm(prober, &order),
            without: &[Arm(serial, &order)],
        };
        findings.add(&mut EdgeDraft::new(EdgeKind::Races, &[]), &from, contrast, proof)?;
    }
    Ok(findings)
}
