//! The terms on which a detector searches.

use super::search::task;
use crate::{
    arena::{Launch, Suite},
    detect::{DetectorKind, Workload},
    sim::Seed,
};

/// Repeats of a detector with an end of its own stop at about this many test executions.
const REPEAT_EXECUTIONS: u64 = 100_000_000;

/// What one search of a suite may run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Budget {
    /// So many orders, however short.
    Orders(u64),
    /// Any runs that cost no more than so many of the whole suite, with their launches.
    SuiteRuns(u64),
}

impl Budget {
    pub(super) fn count(self) -> u64 {
        let (Self::Orders(count) | Self::SuiteRuns(count)) = self;
        count
    }
}

/// How often a detector searches each suite, and under what terms.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Trials {
    /// The searches of each suite; at least one.
    pub count: u64,
    /// What one search may run.
    pub budget: Budget,
    /// What each run costs besides its tests.
    pub launch: Launch,
    /// Whether the runner puts the tests of each group next to each other, whatever it is asked.
    pub keeps_groups: bool,
    /// What the searches' own seeds are drawn from.
    pub seed: Seed,
    /// Whether every seed is known to give the same result.
    pub exact: bool,
}

impl Default for Trials {
    fn default() -> Self {
        let (budget, launch) = (Budget::Orders(20), Launch::default());
        Self { count: 100, budget, launch, keeps_groups: false, seed: Seed(0), exact: false }
    }
}

impl Trials {
    /// These trials as they suit a built-in detector. One with an end of its own is not stopped by a
    /// count of orders, and is repeated only as far as chance in the suites needs and its cost
    /// allows. `scout` gets what those orders would cost.
    pub fn suited_to(self, kind: DetectorKind, suites: &[Suite]) -> Self {
        if kind == DetectorKind::Scout {
            return Self { budget: Budget::SuiteRuns(self.budget.count()), ..self };
        } else if kind.is_random() {
            return self;
        }
        let exact = suites.iter().all(|suite| suite.deterministic);
        let affordable = REPEAT_EXECUTIONS / self.workload(kind, suites).test_executions.max(1);
        let count = if exact { 1 } else { affordable.clamp(1, self.count) };
        match self.budget {
            Budget::Orders(_) => Self { count, exact, budget: Budget::Orders(u64::MAX), ..self },
            Budget::SuiteRuns(_) => Self { count, exact, ..self },
        }
    }

    /// About what one search of every suite would run.
    pub(crate) fn workload(self, kind: DetectorKind, suites: &[Suite]) -> Workload {
        let mut sum = Workload::default();
        for suite in suites {
            let task = task(suite, self.budget.count(), 0).0;
            let Workload { orders, test_executions } = kind.workload(&task);
            let most = match self.budget {
                Budget::Orders(_) => u64::MAX,
                Budget::SuiteRuns(runs) => runs.saturating_mul(task.order.len() as u64),
            };
            sum.orders = sum.orders.saturating_add(orders.min(most));
            sum.test_executions = sum.test_executions.saturating_add(test_executions.min(most));
        }
        sum
    }
}
