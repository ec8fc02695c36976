//! The finders against oracles whose rule is written out here.

use super::{FinderKind, NamedFinder};
use crate::detect::{
    Answer, Budgeted, FindTask, Finder, Finding, Known, Oracle, Outcome, Remembering, Rng, Test,
};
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
    let either_order = [polluters(&[9, 70]), polluters(&[70, 9])];
    assert!(either_order.contains(&hunt("bayes", 1000, needs(&[9, 70])).0.answer));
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

/// Each polluter here is below what `bayes` looks for, one of them because half of the tests undo it.
/// The bounds are stated at 95%, so more than 4 misses in 30 have a chance of under 2%.
#[test]
fn the_effects_that_bayes_rules_out_are_larger_than_those_that_it_misses() {
    let mut rng = Rng::new(1);
    let mut missed = |rate: &dyn Fn(&[Test]) -> usize| {
        let mut hunt = || hunt("bayes", 1000, |order| failing(rng.below(100) < rate(order)));
        let bounds: Vec<_> = (0..200).filter_map(|_| hunt().0.ruled_out).take(30).collect();
        assert_eq!(bounds.len(), 30);
        bounds
    };
    let lasting = missed(&|order| if order.contains(&Test(9)) { 38 } else { 30 });
    assert!(lasting.iter().filter(|effect| effect.at_most_lasting < 0.08).count() <= 4);
    let last_odd = |order: &[Test]| order.iter().rfind(|test| test.0 % 2 == 1).copied();
    let undone = missed(&|order| if last_odd(order) == Some(Test(9)) { 60 } else { 30 });
    assert!(undone.iter().filter(|effect| effect.at_most < 0.3).count() <= 4);
}

/// Whether the last of `order` that is one of `polluters` or `cleaners` is a polluter.
fn is_polluted(order: &[Test], polluters: &[u32], cleaners: &[u32]) -> bool {
    let last = order.iter().rfind(|test| polluters.contains(&test.0) || cleaners.contains(&test.0));
    last.is_some_and(|test| polluters.contains(&test.0))
}

fn sorted(sets: Vec<Vec<Test>>) -> Vec<u32> {
    let mut tests: Vec<_> = sets.concat().iter().map(|test| test.0).collect();
    tests.sort_unstable();
    tests
}

#[test]
fn bayes_says_when_others_would_do_as_well() {
    let others = |culprits: &'static [u32]| {
        let mut oracle = |order: &[Test]| Ok(failing(is_polluted(order, culprits, &[])));
        NamedFinder::default().alternatives(&task(1000), &polluters(&[7]), &mut oracle).unwrap()
    };
    assert_eq!(others(&[7]), Default::default());
    let few = others(&[7, 30, 70]);
    assert_eq!((sorted(few.sets), few.more), (vec![30, 70], false));
    let many = others(&[7, 8, 9, 10, 11, 12, 13]);
    assert_eq!((many.sets.len(), many.more), (4, true));
}

#[test]
fn alternatives_cost_one_run_of_the_uncleared_tests_unless_a_cleaner_has_shown() {
    let others = |polluters: &'static [u32], given: &[&[u32]]| {
        let run = |order: &[Test]| Ok(failing(is_polluted(order, polluters, &[31])));
        let (task, known) = (task(1000), Known::NOTHING.clone());
        let mut oracle = Remembering { inner: run, known };
        for before in given {
            let before = before.iter().map(|&it| Test(it));
            oracle.run(&Vec::from_iter(before.chain([task.victim]))).unwrap();
        }
        let answer = Answer::Polluters(vec![Test(7)]);
        let found = NamedFinder::default().alternatives(&task, &answer, &mut oracle).unwrap();
        let lengths = oracle.known.runs[given.len()..].iter().map(|run| run.0.len() - 1);
        (sorted(found.sets), lengths.collect::<Vec<_>>())
    };
    let rest = task(1000).others().len() - 1;
    assert_eq!(others(&[7], &[&[], &[7], &[7], &[1, 2, 3]]), (vec![], vec![rest - 3]));
    assert_eq!(others(&[7, 30], &[&[], &[7], &[7], &[7, 30, 31]]).0, [30]);
}

/// The probes and the seconds that `bayes` takes to find a polluter, given `known`.
fn search_with(known: Known, culprit: u32) -> (usize, f64) {
    let (given, inner) = (known.runs.len(), |order: &[Test]| Ok(needs(&[culprit])(order)));
    let mut oracle = Remembering { inner, known };
    assert_eq!(NamedFinder::default().find(&task(1000), &mut oracle).answer, polluters(&[culprit]));
    let probes = &oracle.known().runs[given..];
    (probes.len(), probes.iter().map(|(order, _)| oracle.known().cost(order)).sum())
}

#[test]
fn bayes_runs_a_slow_test_only_if_it_has_to() {
    let seconds = (0..80).map(|test| if test % 16 == 5 { 60.0 } else { 0.01 }).collect();
    let known = Known { launch: 0.1, seconds, ..Known::NOTHING.clone() };
    assert!(search_with(known.clone(), 2).1 < 60.0);
    assert!(search_with(known, 21).1 > 60.0);
}

#[test]
fn bayes_needs_fewer_probes_after_runs_that_were_made_for_others() {
    let mut rng = Rng::new(0);
    let all: Vec<_> = (0..80).map(Test).collect();
    let runs = std::iter::repeat_with(|| {
        let order = rng.shuffled(&all);
        let before: Vec<_> = order.iter().copied().take_while(|&test| test != VICTIM).collect();
        (order, needs(&[2])(&before))
    });
    let informed = Known { runs: runs.take(30).collect(), ..Known::NOTHING.clone() };
    assert!(search_with(informed, 2).0 + 4 <= search_with(Known::NOTHING.clone(), 2).0);
}

#[test]
fn bayes_asks_only_for_orders_that_keep_groups_together_if_it_must() {
    let groups = (0..80).map(|test| test / 8).collect();
    let known = Known { groups, keeps_groups: true, ..Known::NOTHING.clone() };
    let (runner, mut rng) = (known.clone(), Rng::new(0));
    let inner = |order: &[Test]| {
        assert!(runner.can_run(order), "{order:?}");
        Ok(failing(rng.below(4) == 0))
    };
    let finding = NamedFinder::default()
        .find(&task(1000), &mut Budgeted::new(Remembering { inner, known }, 1000));
    assert_eq!(finding.answer, Answer::Nobody);
}

#[test]
fn bayes_copes_with_no_other_test_and_with_no_probe() {
    let alone = FindTask { order: Vec::new(), after: Vec::new(), ..task(1000) };
    let mut rng = Rng::new(0);
    let mut coin = Budgeted::new(|_: &[Test]| Ok(failing(rng.below(2) == 0)), 1000);
    assert_eq!(NamedFinder::default().find(&alone, &mut coin).answer, Answer::Nobody);
    assert_eq!(hunt("bayes", 0, needs(&[3])).0.answer, Answer::Undecided);
}

#[test]
fn bayes_never_clears_the_other_tests_for_lack_of_probes() {
    for budget in (1..200).step_by(7) {
        let undone = |order: &[Test]| failing(order.len() < 2 || order[order.len() - 2] != Test(9));
        assert_ne!(hunt("bayes", budget, undone).0.answer, Answer::Nobody, "{budget}");
    }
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
