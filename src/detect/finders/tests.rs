//! The finders against oracles whose rule is written out here.

use super::{FinderKind, NamedFinder};
use crate::detect::{Answer, Budgeted, FindTask, Finder, Finding, Outcome, Rng, Test};
use strum::IntoEnumIterator;

const VICTIM: Test = Test(64);

fn task(budget: u64) -> FindTask {
    let (order, after) = ((0..64).map(Test).collect(), (65..80).map(Test).collect());
    FindTask { order, victim: VICTIM, after, budget }
}

fn failing(fails: bool) -> Outcome {
    Outcome { failed: if fails { vec![VICTIM] } else { vec![] }, not_run: vec![] }
}

fn hunt(name: &str, budget: u64, mut run: impl FnMut(&[Test]) -> Outcome) -> (Finding, u64) {
    let mut oracle = Budgeted::new(|order: &[Test]| Ok(run(order)), budget);
    let finding = name.parse::<NamedFinder>().unwrap().find(&task(budget), &mut oracle);
    (finding, oracle.probes)
}

fn needs(culprits: &[u32]) -> impl Fn(&[Test]) -> Outcome {
    |order| failing(culprits.iter().all(|&culprit| order.contains(&Test(culprit))))
}

fn polluters(culprits: &[u32]) -> Answer {
    Answer::Polluters(culprits.iter().copied().map(Test).collect())
}

#[test]
fn every_finder_finds_a_lone_polluter_anywhere() {
    for kind in FinderKind::iter() {
        for culprit in 0..64 {
            let (finding, _) = hunt(&kind.to_string(), 1000, needs(&[culprit]));
            assert_eq!(finding.answer, polluters(&[culprit]), "{kind}");
        }
    }
}

#[test]
fn the_minimisers_find_joint_polluters() {
    for name in ["bayes", "ddmin", "rspec", "minitest", "ifixflakies", "probdd", "ddmin:2/3"] {
        for culprits in [&[0, 63][..], &[31, 32], &[5, 6], &[3, 30, 52]] {
            assert_eq!(hunt(name, 5000, needs(culprits)).0.answer, polluters(culprits), "{name}");
        }
    }
}

#[test]
fn halving_takes_a_probe_per_bit_and_one_to_check() {
    assert_eq!(hunt("halving", 1000, needs(&[17])).1, 6 + 1);
    assert_eq!(
        hunt("detect-test-pollution", 1000, needs(&[17])).1,
        2 + 7 + 1,
        "it halves the later tests too"
    );
    assert_eq!(hunt("halving", 1000, needs(&[17, 50])).0.answer, Answer::Undecided);
}

#[test]
fn a_missing_setter_is_told_from_a_polluter() {
    for name in ["bayes", "ifixflakies"] {
        let (finding, _) = hunt(name, 1000, |order| failing(!order.contains(&Test(70))));
        assert_eq!(finding.answer, Answer::Setters(vec![Test(70)]), "{name}");
    }
}

#[test]
fn bayes_finds_a_polluter_that_ran_after_a_chance_failure() {
    let mut rng = Rng::new(0);
    let rule = |order: &[Test]| failing(order.contains(&Test(70)) || rng.below(5) == 0);
    assert_eq!(hunt("bayes", 1000, rule).0.answer, polluters(&[70]));
}

#[test]
fn bayes_finds_causes_that_the_failing_order_hides() {
    let chain = |order: &[Test]| {
        let place = |test| order.iter().position(|&each| each == Test(test));
        failing(place(50).zip(place(9)).is_none_or(|(first, second)| first > second))
    };
    assert_eq!(hunt("bayes", 1000, chain).0.answer, Answer::Setters(vec![Test(50), Test(9)]));
    assert_eq!(hunt("bayes", 1000, needs(&[9, 70])).0.answer, polluters(&[9, 70]));
    assert_eq!(hunt("bayes", 1000, |_| failing(true)).0.answer, Answer::Nobody);
}

#[test]
fn a_stopped_search_still_suspects_the_culprit() {
    for kind in FinderKind::iter() {
        let (finding, probes) = hunt(&kind.to_string(), 5, needs(&[40]));
        assert_eq!((finding.answer, probes), (Answer::Undecided, 5), "{kind}");
        assert!(finding.suspects.iter().any(|suspect| suspect.test == Test(40)), "{kind}");
    }
}

#[test]
fn a_victim_that_never_runs_leads_to_no_answer() {
    for kind in FinderKind::iter() {
        let never = |_: &[Test]| Outcome { failed: vec![], not_run: vec![VICTIM] };
        assert_eq!(hunt(&kind.to_string(), 1000, never).0.answer, Answer::Undecided, "{kind}");
    }
}

#[test]
fn bayes_works_around_a_test_that_crashes_without_its_setter() {
    let (finding, _) = hunt("bayes", 1000, |order| {
        if order.contains(&Test(45)) && !order.contains(&Test(2)) {
            return Outcome { failed: vec![Test(45)], not_run: vec![VICTIM] };
        }
        needs(&[44])(order)
    });
    assert_eq!(finding.answer, polluters(&[44]));
}

#[test]
fn bayes_clears_nobody_while_the_failure_does_not_recur() {
    assert_eq!(hunt("bayes", 500, |_| failing(false)).0.answer, Answer::Undecided);
}

/// A polluter that adds 8 points to a background of 30% is below what `bayes` looks for. The bound
/// is stated at 95%, so more than 5 misses in 40 have a chance of under 2%.
#[test]
fn the_effect_that_bayes_rules_out_is_larger_than_one_that_it_misses() {
    let mut rng = Rng::new(1);
    let bounds = std::iter::repeat_with(|| {
        let rate = |order: &[Test]| if order.contains(&Test(9)) { 38 } else { 30 };
        hunt("bayes", 1000, |order| failing(rng.below(100) < rate(order))).0.ruled_out
    });
    let bounds: Vec<_> = bounds.take(100).flatten().take(40).collect();
    assert_eq!(bounds.len(), 40);
    assert!(bounds.iter().filter(|effect| effect.at_most < 0.08).count() <= 5);
}

#[test]
fn repeating_stops_once_the_verdict_is_settled() {
    // Two checks and seven questions, each settled by its first two probes.
    assert_eq!(hunt("halving:2/3", 1000, needs(&[17])).1, 2 * (2 + 7));
    assert_eq!(hunt("ddmin:1/5", 1000, |_| failing(true)), (Answer::Nobody.into(), 1));
}

#[test]
fn names_round_trip_and_bad_ones_are_explained() {
    for name in ["bayes", "one-by-one", "ddmin:10/30"] {
        assert_eq!(name.parse::<NamedFinder>().unwrap().to_string(), name);
    }
    for name in ["ddmn", "ddmin:0/3", "ddmin:4/3", "ddmin:3", "bayes:1/2"] {
        assert!(name.parse::<NamedFinder>().is_err(), "{name}");
    }
}
