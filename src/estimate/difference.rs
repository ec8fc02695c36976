//! Whether two rates differ beyond chance. Each test takes the chance of a false alarm that it may
//! have, and holds a log-likelihood ratio against that.

use super::Rate;
use std::cmp::Ordering;

/// How the true rate behind `one` compares with that behind `other`, for independent samples of
/// fixed sizes. `Equal` means that no difference is shown.
pub fn compare(one: &Rate, other: &Rate, false_alarm: f64) -> Ordering {
    let (a, b) = (one.value(), other.value());
    let is_shown = match (one, other) {
        (Rate::Exact(one), Rate::Exact(other)) => return one.cmp(other),
        (Rate::Sampled { .. }, Rate::Exact(_)) => !is_consistent(one, b, false_alarm),
        (Rate::Exact(_), Rate::Sampled { .. }) => !is_consistent(other, a, false_alarm),
        (&Rate::Sampled { runs: m, .. }, &Rate::Sampled { runs: n, .. }) => {
            let (m, n) = (m as f64, n as f64);
            let pooled = (a * m + b * n) / (m + n);
            m * divergence(a, pooled) + n * divergence(b, pooled) >= threshold(false_alarm)
        }
    };
    if is_shown { a.total_cmp(&b) } else { Ordering::Equal }
}

/// Whether `seen` could come from the rate `expected`. One counterexample refutes 0 or 1.
pub fn is_consistent(seen: &Rate, expected: f64, false_alarm: f64) -> bool {
    match *seen {
        Rate::Exact(_) => seen.value() == expected,
        Rate::Sampled { runs, .. } => {
            runs as f64 * divergence(seen.value(), expected) < threshold(false_alarm)
        }
    }
}

/// Chernoff's bound, on each of two tails.
fn threshold(false_alarm: f64) -> f64 {
    libm::log(2.0 / false_alarm)
}

/// The Kullback–Leibler divergence of a share that was `seen` from the one `expected`.
fn divergence(seen: f64, expected: f64) -> f64 {
    let term = |p: f64, q: f64| if p == 0.0 { 0.0 } else { p * libm::log(p / q) };
    term(seen, expected) + term(1.0 - seen, 1.0 - expected)
}

/// Pairs of runs that share a seed, counted where something happened in only one of the two.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pairs {
    pub only_first: u64,
    pub only_second: u64,
}

impl Pairs {
    /// Counts a pair, and returns whether its runs disagree.
    pub fn add(&mut self, first: bool, second: bool) -> bool {
        self.only_first += u64::from(first && !second);
        self.only_second += u64::from(second && !first);
        first != second
    }

    /// How the rate in the first runs compares with that in the second.
    ///
    /// With equal rates, a disagreement falls to either side like a fair coin. The likelihood ratio
    /// of a coin with unknown bias is a martingale, so this may be asked after every pair (Ville).
    pub fn compare(self, false_alarm: f64) -> Ordering {
        let (heads, tails) = (self.only_first as f64, self.only_second as f64);
        let log_ratio = (heads + tails) * std::f64::consts::LN_2
            + libm::lgamma(heads + 1.0)
            + libm::lgamma(tails + 1.0)
            - libm::lgamma(heads + tails + 2.0);
        if log_ratio >= -libm::log(false_alarm) { heads.total_cmp(&tails) } else { Ordering::Equal }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Ordering::*;

    /// With no tails the ratio is 2^n / (n + 1), which first passes 10^12 at n = 46.
    #[test]
    fn a_streak_convinces_at_its_closed_form() {
        let pairs = |only_first, only_second| Pairs { only_first, only_second }.compare(1e-12);
        assert_eq!([pairs(45, 0), pairs(46, 0), pairs(0, 46)], [Equal, Greater, Less]);
        assert_eq!(pairs(50_500, 49_500), Equal);
    }

    /// k rare hits against none give a ratio of about 2^k, which passes 2 / 10^-6 at k = 21.
    #[test]
    fn rare_hits_convince_at_their_closed_form() {
        let of = |hits| Rate::sampled(hits, 1_000_000);
        assert_eq!([20, 21].map(|hits| compare(&of(hits), &of(0), 1e-6)), [Equal, Greater]);
        assert_eq!(compare(&Rate::certain(false), &of(1), 1e-6), Less);
    }

    /// Sums the binomial chances of every pair of counts that would raise an alarm.
    #[test]
    fn equal_rates_raise_no_more_alarms_than_allowed() {
        use statrs::distribution::{Binomial, Discrete};
        for (false_alarm, m, n) in
            [(1e-6, 30, 30), (1e-6, 400, 400), (1e-6, 1000, 100), (0.05, 200, 200)]
        {
            for truth in [0.002, 0.03, 0.2, 0.5, 0.97] {
                let chances = |runs| {
                    let law = Binomial::new(truth, runs).unwrap();
                    Vec::from_iter(
                        (0..=runs).map(|hits| (Rate::sampled(hits, runs), law.pmf(hits))),
                    )
                };
                let (mut alarms, second) = (0.0, chances(n));
                for (a, p) in chances(m) {
                    let alarming =
                        second.iter().filter(|(b, _)| compare(&a, b, false_alarm).is_ne());
                    alarms += p * alarming.map(|(_, q)| q).sum::<f64>();
                }
                assert!(alarms < false_alarm, "{truth} in {m} and {n} runs: {alarms}");
            }
        }
    }
}
