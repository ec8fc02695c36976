//! The finders on generated cases and on files.

use super::{number, real_suites, refuses, results, run};
use flakesim::{
    arena::{Condition, Flake, Generated, Suite},
    sim::Seed,
};
use strum::IntoEnumIterator;

/// Checks `bayes` on one condition, and returns its mean probes.
#[track_caller]
fn bayes(options: &str, least_correct: f64, most_wrong: f64) -> f64 {
    let row = &results(&format!("arena finders --algorithm bayes {options}"))[0];
    assert!(
        number(row, "correct") >= least_correct && number(row, "wrong") <= most_wrong,
        "{options}: {row}"
    );
    number(row, "mean_probes")
}

fn bayes_meets_its_targets(cases: u32) {
    let targets = [
        ("single", 15),
        ("joint", 26),
        ("intermittent", 60),
        ("noisy", 18),
        ("innocent", 200),
        ("brittle", 25),
        ("cleaners", 25),
        ("parallel", 60),
    ];
    for (condition, probes) in targets {
        let mean = bayes(&format!("--condition {condition} --cases {cases}"), 0.95, 0.02);
        assert!(mean <= probes.into(), "{condition}: {mean}");
    }
}

/// It errs in about 1 case in 300, so 5 errors in 200 would be no chance event; and each target for
/// probes is more than two standard errors of this sample away.
#[test]
fn bayes_is_right_in_every_condition_with_few_probes() {
    bayes_meets_its_targets(200);
}

#[test]
#[ignore = "needs half a minute"]
fn bayes_holds_at_full_size_and_under_other_noise() {
    bayes_meets_its_targets(1000);
    for takes in ["30%", "90%"] {
        for background in ["0%", "1%", "15%"] {
            bayes(
                &format!(
                    "--condition intermittent --takes {takes} --background {background} --cases 200"
                ),
                0.95,
                0.05,
            );
        }
    }
    bayes("--condition intermittent --takes 10% --cases 200", 0.9, 0.05);
    bayes("--condition joint --together 3 --cases 200", 0.95, 0.02);
}

#[test]
#[ignore = "needs the Java suites"]
fn java_suites_give_their_culprits_up_to_bayes() {
    let suites = real_suites(usize::MAX);
    bayes(&format!("--cases 5 {suites}"), 0.95, 0.02);
}

/// Halving takes log₂ n probes and one to check; ddmin 1.5 a level, as half its first guesses miss.
#[test]
fn the_classics_cost_what_theory_says() {
    let rows =
        results("arena finders --condition single,joint --algorithm halving,ddmin --cases 300");
    let levels = 111_f64.log2();
    assert!((number(&rows[0], "mean_probes") - (levels + 1.0)).abs() < 0.2);
    assert!((number(&rows[1], "mean_probes") - 1.5 * levels).abs() < 0.4);
    assert_eq!(
        rows.iter().map(|row| number(row, "correct")).collect::<Vec<_>>(),
        [1.0, 1.0, 0.0, 1.0]
    );
}

#[test]
fn the_planted_truth_is_what_the_graph_finds() {
    for condition in Condition::iter() {
        let planted = Generated::new(Flake::new(condition), 12).unwrap().case(0).unwrap();
        let victim = planted.scenario().find_test("victim").unwrap();
        let (found, _) =
            Suite::new(planted.scenario().clone()).unwrap().case(victim, Seed(0)).unwrap();
        let [planted, found] = [planted, found].map(|case| {
            let names =
                |cause: Vec<_>| cause.into_iter().map(|test| case.name(test).to_owned()).collect();
            case.causes()
                .into_iter()
                .map(names)
                .collect::<std::collections::BTreeSet<std::collections::BTreeSet<_>>>()
        });
        assert_eq!(planted, found, "{condition}");
    }
}

#[test]
fn a_culprit_is_as_likely_in_one_half_as_in_the_other() {
    let cases =
        Generated::new(Flake::new(Condition::Single), 128).unwrap().cases(1000, Seed(0)).unwrap();
    let early = cases.iter().filter(|case| 2 * case.causes()[0][0].0 < case.victim().0).count();
    // Four standard deviations of a fair coin.
    assert!(early.abs_diff(500) < 64, "{early}");
}

#[test]
fn a_lost_case_plays_again_from_its_seed() {
    for cases in ["--condition noisy", "polluter-and-cleaner lonely-test"] {
        let line = format!("arena finders {cases} --algorithm ddmin");
        let lost = &results(&format!("{line} --cases 40"))[0]["lost"][0];
        let hunt = run(&format!("{line} --case {} --json", lost["seed"])).json();
        assert_eq!(hunt["grade"], lost["grade"]);
        assert_eq!(hunt["transcript"].as_array().unwrap().len(), hunt["probes"]);
    }
}

#[test]
fn results_do_not_depend_on_the_jobs() {
    let [one, three] =
        [1, 3].map(|jobs| run(&format!("arena finders --cases 8 --tests 20 --json --jobs {jobs}")));
    assert_eq!((one.status, one), (0, three));
}

#[test]
fn the_gate_fails_on_any_row_below_it() {
    let status = |condition| {
        run(&format!("arena finders --algorithm halving --cases 20 --min-correct 0.95 --condition {condition}")).status
    };
    assert_eq!((status("single"), status("single,joint")), (0, 1));
}

#[test]
fn what_cannot_be_done_is_refused() {
    refuses("arena finders --tests 3", "from 8 tests");
    refuses("arena finders --tests 100000 --cases 100000", "limit");
    refuses("arena finders --takes 0%", "more than 0%");
    refuses("arena finders --takes 50", "share");
    refuses("arena finders --condition innocent --background 0", "never fail");
    refuses("arena finders --algorithm ddmn", "ddmin");
    refuses("arena finders --case 1", "one --condition");
    refuses("arena finders --threads 4", "--threads changes a scenario");
}
