//! The finders on generated cases and on files.

use super::{fault, number, real_suites, refuses, results, run, scenario};
use flakesim::{
    arena::{Condition, Flake, Generated, Suite},
    sim::Seed,
};
use serde_json::Value;
use std::collections::BTreeSet;
use strum::IntoEnumIterator;

/// Checks `bayes` on some cases, and returns its row.
#[track_caller]
fn bayes(options: &str, least_correct: f64, most_wrong: f64) -> Value {
    let row = results(&format!("arena finders --algorithm bayes {options}")).swap_remove(0);
    assert!(
        number(&row, "correct") >= least_correct && number(&row, "wrong") <= most_wrong,
        "{options}: {row}"
    );
    row
}

/// The first eight conditions, with what a case cost release 0.1.0: its test executions, and ten
/// for each launch. That of `joint` is 2% higher now.
const COSTS: [(&str, f64); 8] = [
    ("single", 269.0),
    ("joint", 1.025 * 636.0),
    ("intermittent", 1265.0),
    ("noisy", 318.0),
    ("innocent", 8802.0),
    ("brittle", 289.0),
    ("cleaners", 221.0),
    ("parallel", 742.0),
];

fn cost(row: &Value) -> f64 {
    number(row, "mean_test_executions") + 10.0 * number(row, "mean_probes")
}

/// The cases in each row. `CASES=1000` holds `bayes` to its targets more tightly.
fn cases(usual: u32) -> f64 {
    std::env::var("CASES").map_or(usual, |it| it.parse().unwrap()).into()
}

/// The largest share of so many `cases` that an event with this `chance` plausibly takes: three
/// standard errors more.
fn at_most(chance: f64, cases: f64) -> f64 {
    chance + 3.0 * (chance * (1.0 - chance) / cases).sqrt()
}

/// A cost varies by at most 0.7 of its mean.
#[test]
fn bayes_is_right_in_the_first_conditions_at_little_cost() {
    let cases = cases(40);
    let lost = at_most(0.01, cases);
    for (condition, most) in COSTS {
        let row = bayes(&format!("--condition {condition} --cases {cases}"), 1.0 - lost, lost);
        assert!(cost(&row) <= (1.0 + 3.0 * 0.7 / cases.sqrt()) * most, "{condition}: {row}");
    }
}

#[test]
fn bayes_is_right_where_it_was_once_sure_and_wrong() {
    let cases = cases(10);
    let lost = at_most(0.01, cases);
    for name in ["judge-reset", "brittle-cleaned", "brittle-cleaned-all", "leak12of30"] {
        bayes(&format!("--cases {cases} {}", fault(name)), 1.0, 0.0);
    }
    bayes(&format!("--cases {cases} {}", fault("weak5")), 1.0 - lost, lost);
    for name in ["cleaners-weak", "costs-innocent", "length-noise"] {
        bayes(&format!("--cases {cases} {}", fault(name)), 1.0 - at_most(0.2, cases), lost);
    }
    let costs = bayes(&format!("--cases {cases} {}", fault("costs")), 1.0, 0.0);
    assert!(number(&costs, "mean_seconds") <= 99.0 / 5.0, "{costs}");
}

#[test]
fn bayes_holds_in_the_harder_conditions_and_under_other_noise() {
    let cases = cases(10);
    let (lost, wrong) = (at_most(0.05, cases), at_most(0.02, cases));
    for options in [
        "undone",
        "weak",
        "leaks",
        "noisy-cleaners",
        "uneven",
        "joint --together 3",
        "intermittent --takes 10%",
        "intermittent --takes 90% --background 1%",
        "intermittent --takes 30% --background 15%",
    ] {
        bayes(&format!("--condition {options} --cases {cases}"), 1.0 - lost, wrong);
    }
    bayes(&format!("--condition length --cases {cases}"), 0.6, wrong);
}

#[test]
#[ignore = "needs the Java suites"]
fn java_suites_give_their_culprits_up_to_bayes() {
    let row = bayes(&real_suites(usize::MAX), 1.0, 0.0);
    assert!(
        number(&row, "mean_test_executions") <= 100.0 && number(&row, "mean_probes") <= 16.0,
        "{row}"
    );
}

#[test]
fn a_probe_costs_its_tests_and_a_launch() {
    let file = scenario(
        "resources.r = 0\n[tests]\np = 'write r = 1; work 3s'\nv = 'work 1s; expect r == 0'\nt = 'work 1s'",
    );
    for (launch, seconds) in [("10", 10.0), ("0", 0.0), ("2.5", 2.5), ("90s", 90.0)] {
        let row =
            &results(&format!("arena finders {file:?} --algorithm ddmin,bayes --launch {launch}"))
                [1];
        let expected = number(row, "mean_seconds") + seconds * number(row, "mean_probes");
        assert!((number(row, "mean_cost_seconds") - expected).abs() < 1e-9, "{row}");
    }
    refuses("arena finders --launch soon", "typical tests");
    refuses("arena finders --launch=-1", "typical tests");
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

/// Planted flakes are graded by a closed form, and files by the simulator.
#[test]
fn the_planted_truth_is_what_the_simulator_shows() {
    for condition in Condition::iter() {
        let planted = Generated::new(Flake::new(condition), 12).unwrap().case(0).unwrap();
        let victim = planted.scenario().find_test("victim").unwrap();
        let (found, _) =
            Suite::new(planted.scenario().clone()).unwrap().case(victim, Seed(0)).unwrap();
        let [planted, found] = [planted, found].map(|case| {
            let names =
                |cause: Vec<_>| cause.into_iter().map(|test| case.name(test).to_owned()).collect();
            case.causes().into_iter().map(names).collect::<BTreeSet<BTreeSet<_>>>()
        });
        // Any six of the seven leaks will do, and only one such set is planted by name.
        let agree = if condition == Condition::Leaks {
            planted.is_subset(&found)
        } else {
            planted == found
        };
        assert!(agree, "{condition}: {planted:?} and {found:?}");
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
