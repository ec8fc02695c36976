//! A search as JSON.

use super::Bisection;
use crate::{
    arena::Grade,
    detect::{Answer, Test},
    render::json::serialize_as,
    scenario::to_seconds,
};
use serde_json::{Value, json};

serialize_as!(Bisection, fields);

fn fields(
    Bisection { algorithm, case, played, probes, alternatives, replay, .. }: &Bisection,
) -> Value {
    let names = |tests: &[Test]| tests.iter().map(|&test| case.name(test)).collect::<Vec<_>>();
    let suspects = played
        .finding
        .suspects
        .iter()
        .map(|suspect| json!({"name": case.name(suspect.test), "blame": suspect.blame}));
    let transcript =
        probes.iter().map(|(order, verdict)| json!({"run": names(order), "victim": verdict}));
    json!({
        "victim": case.name(case.victim()),
        "algorithm": algorithm,
        "culprits": played.finding.answer.culprits().map(names),
        "add_up": matches!(played.finding.answer, Answer::AddUp(_)),
        "alternatives": alternatives.as_ref().map(|(found, probes)| {
            json!({"sets": found.sets.iter().map(|set| names(set)).collect::<Vec<_>>(), "more": found.more, "probes": probes})
        }),
        "probes": played.probes,
        "test_executions": played.test_executions,
        "seconds": to_seconds(played.nanos),
        "cost_seconds": played.cost,
        "correct": played.grade == Grade::Correct,
        "grade": played.grade,
        "truth": case.causes().iter().map(|cause| names(cause)).collect::<Vec<_>>(),
        "confidence": played.finding.confidence,
        "ruled_out": played.finding.ruled_out,
        "suspects": suspects.collect::<Vec<_>>(),
        "replay": replay,
        "order": names(&Test::all(case.tests()).collect::<Vec<_>>()),
        "transcript": transcript.collect::<Vec<_>>(),
    })
}
