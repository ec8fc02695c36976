//! The detectors' leaderboard as JSON.

use super::Leaderboard;
use crate::render::json::serialize_as;
use serde_json::{Value, json};

serialize_as!(Leaderboard, fields);

fn fields(board: &Leaderboard) -> Value {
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
    json!({"seed": board.seed, "files": board.suites, "tests": board.tests, "results": results.collect::<Vec<_>>(), "notes": board.left_out})
}
