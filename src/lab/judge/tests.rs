use super::*;
use crate::{
    scenario::{LESSONS, Lesson},
    sim::Seed,
};

const SAMPLING: Sampling = Sampling { runs: 2000, seed: Seed(0) };

/// The objections in brief, such as `weakened` or `hidden by threads`.
fn verdict(lesson: &str, change: impl FnOnce(&mut Document)) -> String {
    let mut document = Lesson::find(lesson).unwrap().document().unwrap();
    let original = document.check().unwrap();
    change(&mut document);
    let objections = review(document, &original, SAMPLING).unwrap().objections;
    let mut briefs: Vec<_> = (objections.iter())
        .map(|objection| match objection {
            Objection::Lost { loss, .. } => <&str>::from(loss).to_owned(),
            Objection::StillFails(_) => "fails".to_owned(),
            Objection::Hidden(by, _) => {
                format!(
                    "hidden by {}",
                    by.iter().map(Workaround::name).collect::<Vec<_>>().join("+")
                )
            }
            Objection::Fragile(stress, _) => format!("fails under {stress}"),
        })
        .collect();
    briefs.dedup();
    briefs.join(", ")
}

fn assert_verdicts(cases: &[(&str, &[&str], &str)]) {
    let mut wrong = Vec::new();
    for &(lesson, assignments, expected) in cases {
        let found =
            verdict(lesson, |fix| assignments.iter().for_each(|each| fix.set(each).unwrap()));
        if found != expected {
            wrong.push(format!("{lesson} {assignments:?}: {found:?}, not {expected:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn every_lesson_is_rejected_as_it_is_and_accepted_once_fixed() {
    for Lesson { name, .. } in LESSONS {
        assert_eq!(verdict(name, |_| {}), "fails", "{name}");
        assert_eq!(verdict(name, |fix| fix.apply_variant("fixed").unwrap()), "", "{name}");
    }
}

#[test]
fn every_tempting_variant_is_rejected_for_its_own_reason() {
    let mut wrong = Vec::new();
    for lesson @ Lesson { name, .. } in LESSONS {
        let expected = match *name {
            "shared-registry" | "lonely-test" | "chained-tests" => "hidden by order",
            "consumed-table" | "map-order" => "weakened",
            "duplicate-registration" => "hidden by isolate",
            "second-pass" => "hidden by count",
            "sharding" => "hidden by shard",
            "process-per-package" => "hidden by processes",
            "sleep-vs-poll" | "one-core" | "loop-variable" | "leaked-task" => "hidden by pause",
            "second-rollover" => "hidden by retries",
            "env-race" | "pool-exhaustion" => "hidden by threads",
            "defer-vs-cleanup" => "hidden by marks",
            "quarantine" => "skipped, fails",
            _ => "fails",
        };
        if lesson.document().unwrap().variants().any(|variant| variant == "tempting") {
            let found = verdict(name, |fix| fix.apply_variant("tempting").unwrap());
            wrong.extend((found != expected).then(|| format!("{name}: {found:?}")));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

const JOB: &str = "tests.sleeps=spawn { sleep job; write done = true }";

#[test]
fn other_real_fixes_are_accepted() {
    let sleeps = |rest: &str| format!("{JOB}; {rest}");
    assert_verdicts(&[
        ("sleep-vs-poll", &[&sleeps("join; expect done")], ""),
        ("sleep-vs-poll", &[&sleeps("wait done")], ""),
        ("sleep-vs-poll", &[&sleeps("sleep 10ms; wait done == true timeout 1s")], ""),
        ("sleep-vs-poll", &[&sleeps("while not done { sleep 1ms }")], ""),
        ("sleep-vs-poll", &[&sleeps("repeat 100 { if not done { sleep 10ms } }; expect done")], ""),
        ("shared-registry", &["hooks.before_each=reset registry"], ""),
        (
            "shared-registry",
            &[
                "tests.first_registration=write registry = 0; write registry += 1; expect 1 == registry",
            ],
            "",
        ),
        (
            "shared-registry",
            &[
                "tests.first_registration=read before = registry; write registry += 1; expect registry == before + 1",
            ],
            "",
        ),
        (
            "before-all",
            &["resources.items={ initial = 2, scope = 'test' }", "groups.cart.before_all="],
            "",
        ),
        ("lonely-test", &["tests.runs_query=write driver_loaded = true; expect driver_loaded"], ""),
        ("random-ids", &["params.ids=1_000_000_000_000_000"], ""),
        (
            "env-race",
            &[
                "tests.shows_local_time=lock tz { write tz = 'Asia/Tokyo'; work 2ms; expect tz == 'Asia/Tokyo'; reset tz }",
                "tests.parses_timestamp=lock tz { expect tz == 'UTC' }",
            ],
            "",
        ),
    ]);
}

#[test]
fn checking_less_is_no_fix() {
    let sleeps = |rest: &str| format!("{JOB}; {rest}");
    assert_verdicts(&[
        ("sleep-vs-poll", &[&sleeps("join")], "dropped"),
        ("sleep-vs-poll", &[&sleeps("expect true")], "weakened"),
        ("sleep-vs-poll", &[&sleeps("expect done or not done")], "weakened"),
        ("sleep-vs-poll", &[&sleeps("if done { expect done }")], "weakened"),
        ("sleep-vs-poll", &[&sleeps("if false { expect done }")], "dropped"),
        ("sleep-vs-poll", &[&sleeps("read ok = true; expect ok")], "weakened"),
        ("sleep-vs-poll", &[&sleeps("write done = true; expect done")], "blind"),
        ("sleep-vs-poll", &["tests.sleeps.skip=true"], "skipped"),
        ("sleep-vs-poll", &["runner.only=polls"], "skipped"),
        ("sleep-vs-poll", &["runner.order=[polls, signalled]"], "skipped, hidden by order"),
        (
            "shared-registry",
            &["tests.first_registration=write registry += 1; expect registry >= 1"],
            "weakened",
        ),
        (
            "shared-registry",
            &[
                "tests.first_registration=write registry += 1; read n = registry; expect registry == n",
            ],
            "blind",
        ),
        (
            "fake-clock",
            &["tests.token_expires=expect clock != 'gone'", "tests.cache_evicts="],
            "weakened, dropped",
        ),
        ("two-polluters", &["tests.loads_plugin=work 1ms"], "idle"),
        ("tight-timeout", &["tests.builds_index="], "emptied"),
        ("random-ids", &["params.users=1"], "weakened"),
        ("polluter-and-cleaner", &["tests.renders_page.copies=1"], "removed, fails"),
    ]);
}

#[test]
fn a_flake_that_is_only_out_of_sight_is_found() {
    assert_verdicts(&[
        ("sleep-vs-poll", &["params.pause=1m"], "hidden by pause"),
        ("sleep-vs-poll", &["runner.retries=50"], "hidden by retries"),
        (
            "env-race",
            &["runner.threads=1", "runner.ties=first", "tests.shows_local_time.parallel=false"],
            "hidden by threads+marks",
        ),
        ("sleep-vs-poll", &[&format!("{JOB}; work 1s; expect done")], "hidden by pause"),
        ("sleep-vs-poll", &[&format!("{JOB}; wait done timeout 10ms")], "fails under uneven_load"),
        ("sleep-vs-poll", &["params.job=1ms"], "fails under uneven_load"),
        ("tight-timeout", &["tests.builds_index.timeout=1s"], "fails under load"),
        ("tight-timeout", &["runner.load=1"], "hidden by load"),
        ("second-rollover", &["runner.clock=0s"], "hidden by clock"),
        ("env-race", &["tests.shows_local_time.parallel=false"], "hidden by marks"),
        (
            "shared-registry",
            &["tests.another_registration=write registry += 1; defer { write registry -= 1 }"],
            "fails under repeats",
        ),
    ]);
}
