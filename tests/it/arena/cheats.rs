//! Algorithms that run nothing, or guess. They must score as badly as they deserve.

use crate::support::data;
use flakesim::{
    arena::{self, Algorithm, Case, Condition, Flake, Generated, Suite, Victims, detectors},
    detect::{Answer, DetectTask, Detector, FindTask, Finder, Finding, Oracle, Test},
    render::Output,
    sim::Seed,
};
use strum::IntoEnumIterator;

struct Guesser(fn(&FindTask) -> Answer);

impl Finder for Guesser {
    fn find(&mut self, task: &FindTask, _: &mut dyn Oracle) -> Finding {
        self.0(task).into()
    }
}

fn last(task: &FindTask, count: usize) -> Answer {
    match task.order.len().checked_sub(count) {
        Some(start) => Answer::Polluters(task.order[start..].into()),
        None => Answer::Undecided,
    }
}

const THE_LAST_TEST: Guesser = Guesser(|task| last(task, 1));
const THE_LAST_TWO: Guesser = Guesser(|task| last(task, 2));
const EVERY_TEST: Guesser = Guesser(|task| Answer::Polluters(task.others()));
const NOBODY: Guesser = Guesser(|_| Answer::Nobody);
const ALL_ADD_UP: Guesser = Guesser(|task| Answer::AddUp(task.others()));

fn correct(cases: &[Case], mut guesser: Guesser) -> f64 {
    arena::score(cases, &mut guesser, 0).unwrap().correct().value()
}

fn cases_of(name: &str) -> Vec<Case> {
    let text = std::fs::read_to_string(data(&format!("algorithms/{name}.toml"))).unwrap();
    let suite = Suite::new(text.parse().unwrap()).unwrap();
    Victims::of(&[suite]).unwrap().cases(12, Seed(0)).unwrap()
}

#[test]
fn a_test_that_matters_only_after_another_is_no_cause() {
    for name in ["brittle-cleaned-all", "judge-reset"] {
        let cases = cases_of(name);
        assert_eq!(
            [THE_LAST_TEST, THE_LAST_TWO, NOBODY].map(|it| correct(&cases, it)),
            [0.0; 3],
            "{name}"
        );
    }
}

#[test]
fn where_all_tests_add_up_no_few_are_the_cause() {
    let cases = cases_of("length-noise");
    let guessers = [THE_LAST_TEST, THE_LAST_TWO, NOBODY, ALL_ADD_UP];
    assert_eq!(guessers.map(|it| correct(&cases, it)), [0.0, 0.0, 0.0, 1.0]);
}

/// The last test before the victim is a culprit by luck: most often under `parallel`, where one that
/// overlaps it must be near, and under `cleaners` and `noisy-cleaners`, where a late one is likelier.
#[test]
fn a_guess_is_right_only_where_it_is_true() {
    for condition in Condition::iter() {
        let cases =
            Generated::new(Flake::new(condition), 128).unwrap().cases(100, Seed(0)).unwrap();
        assert!(correct(&cases, THE_LAST_TEST) < 0.35, "{condition}");
        assert_eq!(correct(&cases, EVERY_TEST), 0.0, "{condition}");
        assert_eq!(correct(&cases, NOBODY), f64::from(condition == Condition::Innocent));
        let adds_up = matches!(condition, Condition::Length | Condition::Weak);
        assert_eq!(correct(&cases, ALL_ADD_UP), f64::from(adds_up), "{condition}");
    }
}

struct ReportsAll;

impl Detector for ReportsAll {
    fn detect(&mut self, task: &DetectTask, _: &mut dyn Oracle) -> Vec<Test> {
        task.order.clone()
    }
}

#[test]
fn false_alarms_count_against_a_detector() {
    let input = "resources.r = 0\n[tests]\nv = 'expect r == 0'\np = 'write r = 1'\nt = { steps = '', copies = 2 }";
    let algorithms = vec![Algorithm::Own(Box::new(ReportsAll) as Box<dyn Detector>)];
    let options = detectors::Options { algorithms, min_correct: 0.99, ..Default::default() };
    let board = detectors::Leaderboard::of(vec![input.parse().unwrap()], options).unwrap();
    let (name, score) = &board.scores[0];
    assert_eq!((&**name, score.detected.value, score.correct()), ("ReportsAll", 1.0, 0.25));
    assert!(!board.holds());
}
