//! Going through all the choices that a run can make.

use super::{
    fractions::{Fraction, Fractions},
    obstacle::{Reason, Result},
};
use crate::sim::{Choices, Sampled, Stream};
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{One, Signed, Zero};
use rustc_hash::FxHashMap;

/// The most choices in one run. A loop that ends by chance has no bound at all.
const DEEPEST: usize = 1024;

/// Choices that repeat the last run up to its last open fork, and there take the next branch.
#[derive(Default)]
pub(super) struct Paths {
    trail: Vec<Fork>,
    /// How many choices this run has made.
    depth: usize,
    /// For the bits of each probability, the weights of false and of true.
    chances: FxHashMap<u64, [Fraction; 2]>,
}

struct Fork {
    taken: u64,
    last: u64,
    /// The probability of branch 1, unless all have the same.
    chance: Option<f64>,
}

impl Paths {
    /// Calls `run` once for each path, and `record` with its result and its probability.
    pub fn explore<T>(
        &mut self,
        fractions: &mut Fractions,
        mut run: impl FnMut(&mut Self, &mut Fractions) -> Result<T>,
        mut record: impl FnMut(T, Fraction, &mut Fractions),
    ) -> Result<()> {
        self.trail.clear();
        let mut review = fractions.effort.share_spent() + 1.0 / 16.0;
        loop {
            self.depth = 0;
            let result = run(self, fractions)?;
            if self.depth > DEEPEST {
                return Err(Reason::Depth.into());
            }
            let weight = self.weight(fractions)?;
            record(result, weight, fractions);

            while self.trail.pop_if(|fork| fork.taken == fork.last).is_some() {}
            let Some(fork) = self.trail.last_mut() else {
                return Ok(());
            };
            fork.taken += 1;
            // A search that has got nowhere with a good part of its effort need not spend the rest.
            if fractions.effort.share_spent() > review {
                review = f64::INFINITY;
                if self.progress() < 1e-3 {
                    return Err(Reason::Paths.into());
                }
            }
        }
    }

    fn weight(&mut self, fractions: &mut Fractions) -> Result<Fraction> {
        let mut weight = Fraction::ONE;
        for fork in &self.trail {
            let factor = match fork.chance {
                None => fractions.ratio(1u8, u128::from(fork.last) + 1),
                Some(chance) => self.chances.entry(chance.to_bits()).or_insert_with(|| {
                    let chance = fraction_for(chance);
                    [BigRational::one() - &chance, chance].map(|value| fractions.intern(value))
                })[fork.taken as usize],
            };
            weight = fractions.multiply(weight, factor);
            fractions.effort.spend(1, Reason::Paths)?;
        }
        Ok(weight)
    }

    /// The share of the paths that are done, if all branches of a fork are of one size.
    fn progress(&self) -> f64 {
        self.trail
            .iter()
            .rev()
            .fold(0.0, |below, fork| (fork.taken as f64 + below) / (fork.last as f64 + 1.0))
    }

    /// The branch to take; none once the run is too deep, and need only come to an end.
    fn fork(&mut self, last: u64, chance: Option<f64>) -> Option<u64> {
        if self.depth == self.trail.len() && self.depth < DEEPEST {
            self.trail.push(Fork { taken: 0, last, chance });
        }
        self.depth += 1;
        Some(self.trail.get(self.depth - 1)?.taken)
    }
}

impl Choices for Paths {
    const CONTINUOUS: bool = false;

    fn up_to(&mut self, stream: &mut Stream, last: u64) -> u64 {
        if last == 0 {
            return 0;
        }
        self.fork(last, None).unwrap_or_else(|| Sampled.up_to(stream, last))
    }

    fn chance(&mut self, stream: &mut Stream, probability: f64) -> bool {
        if probability <= 0.0 || probability >= 1.0 {
            return probability >= 1.0;
        }
        match self.fork(1, Some(probability)) {
            Some(branch) => branch == 1,
            None => Sampled.chance(stream, probability),
        }
    }
}

/// The fraction that a float between 0 and 1 stands for: a short decimal as it is written, and
/// otherwise the simplest fraction within the rounding error of a short calculation.
fn fraction_for(number: f64) -> BigRational {
    let decimal = number.to_string();
    let decimals = decimal.trim_start_matches("0.");
    if decimals.trim_start_matches('0').len() <= 12 {
        let digits = decimals.parse().expect("a float is written in digits");
        return BigRational::new(digits, BigInt::from(10).pow(decimals.len() as u32));
    }
    let exactly = |float| BigRational::from_float(float).expect("a probability is finite");
    let (target, tolerance) = (exactly(number), exactly(f64::EPSILON.min(number * 1e-11)));
    // The convergents of its continued fraction, each as a numerator and a denominator.
    let [mut before, mut latest] = [[0, 1], [1, 0]].map(|pair| pair.map(BigInt::from));
    let mut rest = target.clone();
    loop {
        let whole = rest.to_integer();
        let next = [0, 1].map(|part| &whole * &latest[part] + &before[part]);
        let convergent = BigRational::new(next[0].clone(), next[1].clone());
        if (&convergent - &target).abs() <= tolerance || rest.fract().is_zero() {
            return convergent;
        }
        (before, latest, rest) = (latest, next, rest.fract().recip());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_probability_is_the_fraction_that_was_meant() {
        for (number, meant) in [
            (0.05, "1/20"),
            (1.0 / 3.0, "1/3"),
            (0.1 + 0.2, "3/10"),
            (1.0 - 0.9999, "1/10000"),
            (0.1 * 0.1 * 0.1, "1/1000"),
            (0.123_456_789, "123456789/1000000000"),
            (1e-20, "1/100000000000000000000"),
            (1e-6 / 3.0, "1/3000000"),
            (355.0 / 1131.0, "355/1131"),
            (1.0 / 1_048_576.0, "1/1048576"),
        ] {
            assert_eq!(fraction_for(number).to_string(), meant);
        }
    }
}
