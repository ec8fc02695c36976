//! The runs that bear a guess out, and what they cost.

use super::{
    log::Log,
    rule::{Guess, Rule},
    verdicts::Standing,
};
use crate::detect::{DetectTask, Known, Test};
use rustc_hash::FxHashSet;

/// The next repeat of one guess.
pub(super) struct Repeat {
    pub order: Vec<Test>,
    /// What all its repeats are expected to cost, and how many tests they would show.
    pub seconds: f64,
    pub tests: usize,
}

impl Repeat {
    /// A run for those of the guess's `standings` that are `short` of evidence by a factor above 1.
    pub fn of(
        guess: &Guess,
        standings: &[&Standing],
        short: impl Fn(&Standing) -> f64,
        task: &DetectTask,
        log: &Log,
    ) -> Option<Self> {
        let (known, is_wide) = (&log.known, guess.rule == Rule::AfterMate);
        let mut due: Vec<_> = standings.iter().copied().filter(|it| short(it) > 1.0).collect();
        due.sort_by(|a, b| short(b).total_cmp(&short(a)));
        let mut listed = FxHashSet::default();
        due.retain(|it| listed.insert(it.test));
        let first = *due.first()?;

        // A result doubles the evidence. Half of them need a launch each where tests cannot share one.
        let results = |it: &&Standing| libm::log2(short(it)).ceil();
        let apart = due.iter().filter(|it| is_wide || it.table.needs_own_run());
        let launches = results(&first).max(apart.map(results).sum::<f64>() / 2.0);
        let culprits =
            if let Rule::After(tests) = &guess.rule { &tests[..] } else { &[guess.owner] };
        let tests = due.iter().map(|it| results(it) * known.cost_of(it.test));
        let seconds = launches * known.cost(culprits) + tests.sum::<f64>();

        // Each test goes on the side of the rule's tests where it gets the result that it needs more.
        let holds = |it: &Standing| it.table.needs_failure() == guess.harms;
        let mut sides = [Vec::new(), Vec::new()];
        if first.table.needs_own_run() && !is_wide {
            sides[usize::from(holds(first))].push(first.test);
        } else {
            due.iter().for_each(|it| sides[usize::from(holds(it))].push(it.test));
            // A test on the other side makes the run count twice towards proving the guess.
            let spare = standings.iter().find(|it| it.waits && !listed.contains(&it.test));
            if let Some((side, spare)) = sides.iter_mut().find(|side| side.is_empty()).zip(spare) {
                side.push(spare.test);
            }
        }
        let tests = standings.iter().filter(|it| !it.is_shown()).count().max(1);
        Some(Self { order: order(guess, sides, holds(first), task, &log.known), seconds, tests })
    }
}

/// An order in which the rule does not hold for the tests `before`, and does for those `after`. If
/// the runner cannot take that, it `holds` for all of them or for none.
fn order(
    guess: &Guess,
    [mut before, mut after]: [Vec<Test>; 2],
    holds: bool,
    task: &DetectTask,
    known: &Known,
) -> Vec<Test> {
    let mut between = match &guess.rule {
        Rule::After(tests) => tests.clone(),
        Rule::AfterMate if before.is_empty() => {
            let mates = &task.classes[known.group(guess.owner) as usize];
            Vec::from_iter(mates.iter().copied().find(|test| !after.contains(test)))
        }
        // Only one test of a group can run before all the others.
        Rule::AfterMate => {
            after.extend(before.drain(1..));
            Vec::new()
        }
    };
    let order = [&before[..], &between, &after].concat();
    if !after.is_empty() && known.can_run(&order) {
        return order;
    }
    before.append(&mut after);
    if !holds {
        between.clear();
    }
    let near = between.last().map(|&test| known.group(test));
    before.sort_by_key(|&test| Some(known.group(test)) != near);
    [between, before].concat()
}
