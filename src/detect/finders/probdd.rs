//! Probabilistic delta debugging (Wang et al., 2021).

use super::Prober;
use crate::detect::{Answer, FindTask, Stop, Test};

/// The probability, at the start, that a test is needed.
const PRIOR: f64 = 0.1;
/// In a long order the prior is lower, so that it expects at most this many to be. Each probe can
/// drop only about 1 / prior tests, which would else make the work grow with the square of the order.
const MOST_EXPECTED: f64 = 12.8;

/// Leaves out the tests whose removal has the highest expected gain, until all are needed.
pub(super) fn probdd(task: &FindTask, prober: &mut Prober) -> Result<Answer, Stop> {
    let tests = |kept: &[(Test, f64)]| kept.iter().map(|&(test, _)| test).collect::<Vec<_>>();
    let prior = PRIOR.min(MOST_EXPECTED / task.order.len() as f64);
    let mut kept: Vec<_> = task.order.iter().map(|&test| (test, prior)).collect();
    while kept.iter().any(|&(_, needed)| needed < 1.0) {
        let mut ranked: Vec<usize> = (0..kept.len()).collect();
        ranked.sort_by(|&a, &b| kept[a].1.total_cmp(&kept[b].1));
        // The gain rises and then falls, so its first fall marks the maximum.
        let (mut count, mut still_fails) = (0, 1.0);
        for &position in &ranked {
            let next = still_fails * (1.0 - kept[position].1);
            if (count + 1) as f64 * next < count as f64 * still_fails {
                break;
            }
            (count, still_fails) = (count + 1, next);
        }
        let left_out = &mut ranked[..count];
        left_out.sort_unstable();
        let stays = |position: &usize| left_out.binary_search(position).is_err();
        let rest: Vec<_> = (0..kept.len()).filter(stays).map(|position| kept[position]).collect();
        if prober.fails(&tests(&rest))? {
            kept = rest;
            prober.suspect(&tests(&kept));
        } else if let [position] = *left_out {
            // Exactly 1, which the division would miss by rounding.
            kept[position].1 = 1.0;
        } else {
            left_out.iter().for_each(|&position| kept[position].1 /= 1.0 - still_fails);
        }
    }
    Ok(Answer::Polluters(tests(&kept)))
}
