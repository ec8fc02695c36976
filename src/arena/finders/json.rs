//! The finders' leaderboard as JSON: a row for each algorithm and source.

use super::{Leaderboard, Source};
use crate::{arena::Mean, estimate::Rate, render::json::serialize_as};
use serde_json::{Value, json};

serialize_as!(Leaderboard, fields);

fn fields(board: &Leaderboard) -> Value {
    let rate = |rate: Rate| [rate.low(), rate.high()];
    let mean =
        |Mean { value, margin }| margin.map(|margin| [(value - margin).max(0.0), value + margin]);
    let results = board.rows().map(|(source, name, score)| {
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
            "mean_cost_seconds": score.cost.value,
            "intervals": {
                "correct": rate(score.correct()),
                "wrong": rate(score.wrong()),
                "undecided": rate(score.undecided()),
                "mean_probes": mean(score.probes),
                "mean_test_executions": mean(score.test_executions),
                "mean_seconds": mean(score.seconds),
                "mean_cost_seconds": mean(score.cost),
            },
            "setting": match source {
                Source::Generated(flake, tests) => json!({"tests": tests, "culprits": flake.culprits, "takes": flake.takes, "background": flake.background}),
                Source::Scenarios(victims, files) => json!({"files": files, "victims": victims.count()}),
            },
            "lost": lost.collect::<Vec<_>>(),
        })
    });
    json!({"seed": board.seed, "budget": board.budget, "launch": board.launch, "results": results.collect::<Vec<_>>()})
}
