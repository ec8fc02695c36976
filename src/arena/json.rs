//! Hunts, leaderboards, and the answers to generated scenarios.

use super::{Bisection, DetectorBoard, FinderBoard, Grade, Mean, Mystery, Source};
use crate::{detect::Test, estimate::Rate, render::json::to_text, scenario::to_seconds};
use serde_json::{Value, json};

/// One hunt with all its probes. `replay` holds the arguments that show the run it began with.
pub fn bisection(
    Bisection { algorithm, case, hunt, probes }: &Bisection,
    replay: Option<&[String]>,
) -> String {
    let names = |tests: &[Test]| tests.iter().map(|&test| case.name(test)).collect::<Vec<_>>();
    let suspects = hunt
        .finding
        .suspects
        .iter()
        .map(|suspect| json!({"name": case.name(suspect.test), "blame": suspect.blame}));
    let transcript =
        probes.iter().map(|probe| json!({"run": names(&probe.order), "victim": probe.verdict}));
    to_text(&json!({
        "victim": case.name(case.victim()),
        "algorithm": algorithm,
        "culprits": hunt.finding.answer.culprits().map(names),
        "probes": hunt.probes,
        "test_executions": hunt.test_executions,
        "seconds": to_seconds(hunt.nanos),
        "correct": hunt.grade == Grade::Correct,
        "grade": hunt.grade,
        "truth": case.causes().iter().map(|cause| names(cause)).collect::<Vec<_>>(),
        "confidence": hunt.finding.confidence,
        "ruled_out": hunt.finding.ruled_out,
        "suspects": suspects.collect::<Vec<_>>(),
        "replay": replay,
        "order": names(&Test::all(case.tests()).collect::<Vec<_>>()),
        "transcript": transcript.collect::<Vec<_>>(),
    }))
}

/// A row for each algorithm and condition.
pub fn finders(board: &FinderBoard) -> String {
    let rate = |rate: Rate| [rate.low(), rate.high()];
    let mean =
        |Mean { value, margin }| margin.map(|margin| [(value - margin).max(0.0), value + margin]);
    let rows = board
        .rounds
        .iter()
        .flat_map(|round| round.scores.iter().map(move |row| (round.source, row)));
    let results = rows.map(|(source, (name, score))| {
        let lost = score.lost.iter().map(|(seed, grade)| json!({"seed": seed.to_string(), "grade": grade}));
        json!({
            "algorithm": name,
            "condition": source.name(),
            "cases": score.cases,
            "correct": score.correct().value(),
            "wrong": score.wrong().value(),
            "undecided": score.undecided().value(),
            "mean_probes": score.probes.value,
            "mean_test_executions": score.test_executions.value,
            "mean_seconds": score.seconds.value,
            "intervals": {
                "correct": rate(score.correct()),
                "wrong": rate(score.wrong()),
                "undecided": rate(score.undecided()),
                "mean_probes": mean(score.probes),
                "mean_test_executions": mean(score.test_executions),
                "mean_seconds": mean(score.seconds),
            },
            "setting": match source {
                Source::Generated(flake, tests) => json!({"tests": tests, "culprits": flake.culprits, "takes": flake.takes, "background": flake.background}),
                Source::Scenarios { files, victims } => json!({"files": files, "victims": victims}),
            },
            "lost": lost.collect::<Vec<_>>(),
        })
    });
    to_text(
        &json!({"seed": board.seed, "budget": board.budget, "results": results.collect::<Vec<_>>()}),
    )
}

/// A row for each detector, with `notes` on those that were left out.
pub fn detectors(board: &DetectorBoard, notes: &[String]) -> String {
    let results = board.scores.iter().map(|(name, score)| {
        let curve = score.curve.iter().map(|(orders, share)| json!({"orders": orders, "detected": share.value, "low": share.low, "high": share.high}));
        json!({
            "algorithm": name,
            "detected": score.detected.value,
            "low": score.detected.low,
            "high": score.detected.high,
            "exact": score.trials.exact,
            "trials": score.trials.count,
            "order_dependent": score.dependent,
            "false_alarms": score.false_alarms,
            "mean_orders": score.orders,
            "mean_test_executions": score.test_executions,
            "mean_seconds": score.seconds,
            "curve": curve.collect::<Vec<_>>(),
        })
    });
    to_text(
        &json!({"seed": board.seed, "files": board.suites, "tests": board.tests, "results": results.collect::<Vec<_>>(), "notes": notes}),
    )
}

/// What was planted in a generated scenario.
pub fn answer(mystery: &Mystery) -> String {
    let flakes = mystery.planted.iter().map(|planted| {
        json!({
            "kind": planted.flake.condition,
            "victim": planted.victim,
            "culprits": planted.culprits,
            "cleaners": planted.cleaners,
            "resource": planted.resource,
            "takes": planted.flake.takes,
            "background": planted.flake.background,
        })
    });
    to_text(&json!({"flakes": flakes.collect::<Value>()}))
}
