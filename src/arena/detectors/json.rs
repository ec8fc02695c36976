//! The detectors' leaderboard as JSON.

use super::Leaderboard;
use crate::render::json::serialize_as;
use serde_json::{Value, json};

serialize_as!(Leaderboard, fields);

fn fields(board: &Leaderboard) -> Value {
    let results = board.scores.iter().map(|(name, score)| {
        let curve = score.curve.iter().map(|(runs, share)| json!({"suite_runs": runs, "detected": share.value, "low": share.low, "high": share.high}));
        json!({
            "algorithm": name,
            "detected": score.detected.value,
            "low": score.detected.low,
            "high": score.detected.high,
            "mean_over_files": score.by_suite,
            "correct": score.correct(),
            "exact": score.trials.exact,
            "trials": score.trials.count,
            "order_dependent": score.dependent,
            "false_alarms": score.false_alarms,
            "mean_orders": score.orders,
            "mean_test_executions": score.test_executions,
            "mean_seconds": score.seconds,
            "mean_cost_seconds": score.cost,
            "mean_suite_runs": score.suite_runs,
            "curve": curve.collect::<Vec<_>>(),
        })
    });
    json!({"seed": board.trials.seed, "launch": board.trials.launch, "files": board.suites, "tests": board.tests, "results": results.collect::<Vec<_>>(), "notes": board.left_out})
}
