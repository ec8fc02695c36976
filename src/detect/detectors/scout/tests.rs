//! `scout` against suites whose rules are written out here.

use super::{Scouted, scout};
use crate::detect::{Budgeted, DetectTask, Known, Oracle, Outcome, Remembering, Rng, Test};

/// Six groups of ten tests.
fn task(budget: u64) -> DetectTask {
    let order: Vec<_> = (0..60).map(Test).collect();
    DetectTask { classes: order.chunks(10).map(Vec::from).collect(), order, budget, seed: 0 }
}

/// 12 and 13 fail after 41 unless 45 comes between, 25 needs 3, 50 always fails, and 55 is a coin.
fn suite(rng: &mut Rng, order: &[Test]) -> Outcome {
    let (mut is_dirty, mut is_ready, mut outcome) = (false, false, Outcome::default());
    for &test in order {
        let fails = match test.0 {
            12 | 13 => is_dirty,
            25 => !is_ready,
            50 => true,
            55 => rng.below(2) == 0,
            _ => false,
        };
        if fails {
            outcome.failed.push(test);
        }
        is_dirty = test.0 == 41 || (is_dirty && test.0 != 45);
        is_ready |= test.0 == 3;
    }
    outcome
}

const DEPENDENT: [Test; 3] = [Test(12), Test(13), Test(25)];

#[test]
fn it_tells_dependent_tests_from_flaky_and_broken_ones() {
    let mut rng = Rng::new(0);
    let found = scout(&task(40), &mut |order: &[Test]| Ok(suite(&mut rng, order)));
    assert_eq!((found.dependent, found.never_passed), (DEPENDENT.into(), vec![Test(50)]));
    assert_eq!([found.flaky_alone, found.unsettled].concat(), [Test(55)]);
}

#[test]
fn it_keeps_to_its_budget_and_to_orders_that_the_runner_can_take() {
    let groups = (0..60).map(|test| test / 10).collect();
    let (known, mut rng) =
        (Known { groups, keeps_groups: true, ..Known::NOTHING.clone() }, Rng::new(0));
    let mut oracle = Remembering { inner: |order: &[Test]| Ok(suite(&mut rng, order)), known };
    assert_eq!(scout(&task(40), &mut oracle).dependent, DEPENDENT);
    let known = oracle.known();
    assert!(known.runs.iter().all(|(order, _)| known.can_run(order)));
    let spent: f64 = known.runs.iter().map(|(order, _)| known.cost(order)).sum();
    assert!((39.0..=40.0001).contains(&(spent / known.cost(&task(0).order))), "{spent}");
}

#[test]
fn stopped_early_it_reports_nothing_that_repeats_have_not_shown() {
    let mut rng = Rng::new(0);
    let mut oracle = Budgeted::new(|order: &[Test]| Ok(suite(&mut rng, order)), 4);
    let Scouted { dependent, unsettled, .. } = scout(&task(40), &mut oracle);
    assert!(dependent.is_empty() && unsettled.contains(&Test(25)), "{unsettled:?}");
}

#[test]
fn a_polluter_that_takes_half_of_the_time_is_shown_too() {
    let mut rng = Rng::new(0);
    let mut oracle = |order: &[Test]| {
        let place = |test| order.iter().position(|&it| it == Test(test));
        let is_polluted = place(7).zip(place(30)).is_some_and(|(first, second)| first < second);
        let failed = if is_polluted && rng.below(2) == 0 { vec![Test(30)] } else { Vec::new() };
        Ok(Outcome { failed, not_run: Vec::new() })
    };
    assert_eq!(scout(&task(100), &mut oracle).dependent, [Test(30)]);
}
