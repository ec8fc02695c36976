//! The built-in detectors. All but `scout` report the tests that it saw both pass and fail.

mod scout;
mod tuscan;

pub use scout::{Scouted, scout};

use super::{DetectTask, Detector, Oracle, Rng, Stop, Test};
use strum::{Display, EnumIter, EnumString, VariantNames};

/// A built-in choice of orders; `docs/algorithms.md` describes each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumIter, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case")]
#[allow(missing_docs)]
pub enum DetectorKind {
    Scout,
    Reverse,
    Isolation,
    RandomFlat,
    RandomGrouped,
    RandomReverse,
    Pairs,
    TuscanClass,
    TuscanIntra,
    TuscanInter,
}

/// What a detector runs to reach its end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Workload {
    /// The number of orders.
    pub orders: u64,
    /// The number of tests in all of them.
    pub test_executions: u64,
}

impl DetectorKind {
    /// Whether it draws orders until its budget is spent, and has no end of its own.
    pub(crate) fn is_random(self) -> bool {
        matches!(self, Self::Scout | Self::RandomFlat | Self::RandomGrouped | Self::RandomReverse)
    }

    /// What it would run, without running it.
    pub(crate) fn workload(self, task: &DetectTask) -> Workload {
        let tests = task.order.len() as u64;
        let whole = |orders: u64| (orders, orders.saturating_mul(tests));
        let (orders, test_executions) = match self {
            Self::Reverse => whole(2),
            Self::Isolation => (1 + tests, 2 * tests),
            Self::Scout | Self::RandomFlat | Self::RandomGrouped | Self::RandomReverse => {
                whole(task.budget)
            }
            Self::Pairs => (tests * tests - tests, 2 * (tests * tests - tests)),
            Self::TuscanClass => whole(tuscan::class_only(&task.classes).len() as u64),
            Self::TuscanIntra => whole(tuscan::intra_class(&task.classes).len() as u64),
            Self::TuscanInter => whole(tuscan::inter_class_orders(&task.classes)),
        };
        Workload { orders, test_executions }
    }

    fn search(self, task: &DetectTask, seen: &mut Tallies) -> Result<(), Stop> {
        let DetectTask { order, classes, .. } = task;
        let mut rng = Rng::new(task.seed);
        match self {
            Self::Scout => unreachable!("it keeps its own log"),
            Self::Reverse => {
                seen.run(order)?;
                seen.run(&reversed(order))
            }
            Self::Isolation => {
                seen.run(order)?;
                order.chunks(1).try_for_each(|alone| seen.run(alone))
            }
            Self::RandomFlat => (0..task.budget).try_for_each(|_| seen.run(&rng.shuffled(order))),
            Self::RandomGrouped => {
                (0..task.budget).try_for_each(|_| seen.run(&shuffle_grouped(classes, &mut rng)))
            }
            Self::RandomReverse => {
                let mut fruitless: Option<Vec<Test>> = None;
                (0..task.budget).try_for_each(|_| {
                    if let Some(last) = fruitless.take() {
                        return seen.run(&reversed(&last));
                    }
                    let (shuffle, failing) = (shuffle_grouped(classes, &mut rng), seen.failing);
                    seen.run(&shuffle)?;
                    fruitless = (seen.failing == failing).then_some(shuffle);
                    Ok(())
                })
            }
            Self::Pairs => order.iter().try_for_each(|&first| {
                let mut seconds = order.iter().filter(|&&second| second != first);
                seconds.try_for_each(|&second| seen.run(&[first, second]))
            }),
            Self::TuscanClass => tuscan::class_only(classes).try_for_each(|order| seen.run(&order)),
            Self::TuscanIntra => {
                tuscan::intra_class(classes).try_for_each(|order| seen.run(&order))
            }
            Self::TuscanInter => tuscan::inter_class(classes, |order| seen.run(&order)),
        }
    }
}

impl Detector for DetectorKind {
    fn name(&self) -> String {
        self.to_string()
    }

    fn detect(&mut self, task: &DetectTask, oracle: &mut dyn Oracle) -> Vec<Test> {
        if *self == Self::Scout {
            return scout(task, oracle).dependent;
        }
        let tests = task.order.iter().map(|test| test.index() + 1).max().unwrap_or(0);
        let mut seen = Tallies::new(oracle, tests);
        // What it saw before a stop still counts.
        let (Ok(()) | Err(Stop)) = self.search(task, &mut seen);
        task.order.iter().copied().filter(|&test| seen.passed_and_failed(test)).collect()
    }
}

fn reversed(order: &[Test]) -> Vec<Test> {
    order.iter().rev().copied().collect()
}

fn shuffle_grouped(classes: &[Vec<Test>], rng: &mut Rng) -> Vec<Test> {
    let mut order = Vec::new();
    for class in rng.shuffled(&classes.iter().collect::<Vec<_>>()) {
        let start = order.len();
        order.extend(class);
        rng.shuffle(&mut order[start..]);
    }
    order
}

/// How often each test has had a result, and how often that was a failure.
struct Tallies<'a> {
    oracle: &'a mut dyn Oracle,
    results: Vec<u64>,
    failures: Vec<u64>,
    /// How many tests have failed at all.
    failing: usize,
}

impl<'a> Tallies<'a> {
    fn new(oracle: &'a mut dyn Oracle, tests: usize) -> Self {
        Self { oracle, results: vec![0; tests], failures: vec![0; tests], failing: 0 }
    }

    fn run(&mut self, order: &[Test]) -> Result<(), Stop> {
        let outcome = self.oracle.run(order)?;
        order.iter().for_each(|test| self.results[test.index()] += 1);
        outcome.not_run.iter().for_each(|test| self.results[test.index()] -= 1);
        for test in outcome.failed {
            self.failing += usize::from(self.failures[test.index()] == 0);
            self.failures[test.index()] += 1;
        }
        Ok(())
    }

    fn passed_and_failed(&self, test: Test) -> bool {
        (1..self.results[test.index()]).contains(&self.failures[test.index()])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::detect::{Budgeted, Outcome};
    use strum::IntoEnumIterator;

    fn task(sizes: &[u32]) -> DetectTask {
        let mut ids = (0..).map(Test);
        let classes: Vec<Vec<_>> =
            sizes.iter().map(|&size| ids.by_ref().take(size as usize).collect()).collect();
        DetectTask { order: classes.concat(), classes, budget: 7, seed: 0 }
    }

    #[test]
    fn the_stated_workload_is_what_runs() {
        for sizes in [&[1][..], &[5], &[2, 3], &[1, 4, 3], &[3, 1, 6, 2], &[2, 7, 1, 4, 3, 9, 5]] {
            for mut kind in DetectorKind::iter().filter(|&kind| kind != DetectorKind::Scout) {
                let task = task(sizes);
                let mut oracle = Budgeted::new(|_: &[Test]| Ok(Outcome::default()), u64::MAX);
                assert_eq!(kind.detect(&task, &mut oracle), []);
                let ran =
                    Workload { orders: oracle.probes, test_executions: oracle.test_executions };
                assert_eq!(kind.workload(&task), ran, "{kind} on {sizes:?}");
            }
        }
    }

    #[test]
    fn a_test_that_did_not_run_has_not_passed() {
        let mut oracle = |order: &[Test]| {
            Ok(match order[0] {
                Test(0) => Outcome { failed: vec![Test(0), Test(1)], not_run: vec![] },
                _ => Outcome { failed: vec![], not_run: vec![Test(0)] },
            })
        };
        assert_eq!(DetectorKind::Reverse.detect(&task(&[3]), &mut oracle), [Test(1)]);
    }
}
