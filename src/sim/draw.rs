//! Sampling from distributions, with the same bits on every machine.

use super::{Choices, Fault, Stream};
use crate::{
    program::ConstDistribution,
    scenario::{Type, Word, from_number},
};
use std::sync::LazyLock;

/// A value of type `ty` from a distribution. Draws too large for the type are cut to its largest
/// value.
#[inline(always)]
pub(super) fn draw<C: Choices>(
    known: &ConstDistribution,
    ty: Type,
    choices: &mut C,
    stream: &mut Stream,
) -> Result<Word, Fault> {
    let real = match *known {
        ConstDistribution::Between { low, span }
            if C::CONTINUOUS || ty == Type::Integer || span == 0 =>
        {
            return Ok(low.wrapping_add_unsigned(choices.up_to(stream, span)));
        }
        ConstDistribution::Chance(probability) => {
            return Ok(choices.chance(stream, probability).into());
        }
        ConstDistribution::Between { .. } => return Err(Fault::Continuous),
        _ if !C::CONTINUOUS => return Err(Fault::Continuous),
        ConstDistribution::Uniform { low, high } => low + (high - low) * stream.fraction(),
        ConstDistribution::Normal { mean, deviation } => {
            (mean + deviation * normal(stream)).max(0.0)
        }
        ConstDistribution::Lognormal { median, sigma } => scaled_exp(median, sigma, normal(stream)),
        ConstDistribution::Exponential { mean } => -mean * libm::log(stream.fraction()),
        ConstDistribution::Pareto { minimum, alpha } => {
            minimum * libm::exp(-libm::log(stream.fraction()) / alpha)
        }
    };
    Ok(to_word(real, ty))
}

#[inline(always)]
fn to_word(real: f64, ty: Type) -> Word {
    if ty == Type::Duration { (real + 0.5) as Word } else { from_number(real.min(f64::MAX)) }
}

/// A normal draw exceeds this about as often as a stream gives its smallest fraction.
pub(crate) const GREATEST_SCORE: f64 = 8.2;

/// The value that lies in its distribution where `score` lies in the standard normal one.
pub(crate) fn at_score(known: &ConstDistribution, ty: Type, score: f64) -> Word {
    let score = score.clamp(-GREATEST_SCORE, GREATEST_SCORE);
    // The nearer tail is computed directly, since one minus the other would lose its digits.
    let tail = || libm::erfc(score.abs() / std::f64::consts::SQRT_2) / 2.0;
    let exponential = || -if score > 0.0 { libm::log(tail()) } else { libm::log1p(-tail()) };
    let real = match *known {
        ConstDistribution::Between { low, span } => {
            let inwards = (tail() * (span as f64 + 1.0)) as u64;
            return low.wrapping_add_unsigned(if score > 0.0 { span - inwards } else { inwards });
        }
        ConstDistribution::Chance(chance) => {
            return (if score > 0.0 { tail() } else { 1.0 - tail() } < chance).into();
        }
        ConstDistribution::Uniform { low, high } if score > 0.0 => high - (high - low) * tail(),
        ConstDistribution::Uniform { low, high } => low + (high - low) * tail(),
        ConstDistribution::Normal { mean, deviation } => (mean + deviation * score).max(0.0),
        ConstDistribution::Lognormal { median, sigma } => scaled_exp(median, sigma, score),
        ConstDistribution::Exponential { mean } => mean * exponential(),
        ConstDistribution::Pareto { minimum, alpha } => minimum * libm::exp(exponential() / alpha),
    };
    to_word(real, ty)
}

/// A value that no draw from a distribution exceeds. Even the unbounded ones have one, as a
/// fraction from a stream is at least 2⁻⁵³.
pub(crate) fn greatest_draw(known: ConstDistribution) -> f64 {
    let exponential = 53.001 * std::f64::consts::LN_2;
    let normal = TAIL + libm::sqrt(2.0 * exponential);
    match known {
        ConstDistribution::Between { low, span } => low as f64 + span as f64,
        ConstDistribution::Chance(_) => 1.0,
        ConstDistribution::Uniform { high, .. } => high,
        ConstDistribution::Normal { mean, deviation } => (mean + deviation * normal).max(0.0),
        ConstDistribution::Lognormal { median, sigma } => median * libm::exp(sigma * normal),
        ConstDistribution::Exponential { mean } => mean * exponential,
        ConstDistribution::Pareto { minimum, alpha } => minimum * libm::exp(exponential / alpha),
    }
}

/// The powers of two from 1 to 2, in even steps of the exponent.
static POWERS: LazyLock<[f64; 256]> =
    LazyLock::new(|| std::array::from_fn(|step| libm::exp2(step as f64 / 256.0)));

/// `scale * exp(rate * x)`, to twelve digits. The next event waits for this, and a table with a
/// short series is ready in half the time that the exact function takes.
#[inline(always)]
fn scaled_exp(scale: f64, rate: f64, x: f64) -> f64 {
    /// Adding this leaves the nearest integer in the low bits.
    const ROUNDER: f64 = (3u64 << 51) as f64;
    const STEP: f64 = std::f64::consts::LN_2 / 256.0;
    let steps = rate * (1.0 / STEP) * x;
    if steps.abs() > 100.0 * 256.0 {
        return scale * libm::exp(rate * x);
    }
    let rounded = steps + ROUNDER;
    let whole = rounded.to_bits() as i32;
    let octave = f64::from_bits(((1023 + (whole >> 8)) as u64) << 52);
    let rest = steps - (rounded - ROUNDER);
    let series =
        (1.0 + rest * STEP) + rest * rest * (STEP * STEP / 2.0 + rest * (STEP * STEP * STEP / 6.0));
    scale * octave * POWERS[whole as usize % 256] * series
}

const LAYERS: usize = 256;
/// Where the ziggurat's tail begins, and the area of each layer (Marsaglia and Tsang, 2000).
const TAIL: f64 = 3.654_152_885_361_009;
const AREA: f64 = 0.004_928_673_233_99;

/// The right edge of each layer, from the bottom one, which stands in for the tail, to the peak.
static EDGES: LazyLock<[f64; LAYERS + 1]> = LazyLock::new(|| {
    let mut edges = [0.0; LAYERS + 1];
    (edges[0], edges[1]) = (AREA / bell(TAIL), TAIL);
    for layer in 2..LAYERS {
        let below = edges[layer - 1];
        edges[layer] = libm::sqrt(-2.0 * libm::log(AREA / below + bell(below)));
    }
    edges
});

fn bell(x: f64) -> f64 {
    libm::exp(-0.5 * x * x)
}

/// A standard normal draw.
#[inline]
pub(crate) fn normal(stream: &mut Stream) -> f64 {
    let edges = &*EDGES;
    loop {
        let word = stream.word();
        let layer = word as usize % LAYERS;
        let x = (word as i64 >> 11) as f64 / (1u64 << 52) as f64 * edges[layer];
        if x.abs() < edges[layer + 1] {
            return x;
        }
        if let Some(x) = beyond_the_box(stream, layer, x) {
            return x;
        }
    }
}

#[cold]
fn beyond_the_box(stream: &mut Stream, layer: usize, x: f64) -> Option<f64> {
    if layer > 0 {
        let (low, high) = (bell(EDGES[layer]), bell(EDGES[layer + 1]));
        return (low + (high - low) * stream.fraction() < bell(x)).then_some(x);
    }
    loop {
        let excess = -libm::log(stream.fraction()) / TAIL;
        if -2.0 * libm::log(stream.fraction()) >= excess * excess {
            return Some((TAIL + excess).copysign(x));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{scenario::to_number, sim::Sampled};
    use statrs::distribution::{ContinuousCDF, Exp, LogNormal, Normal, Pareto, Uniform};

    fn sample(known: ConstDistribution, size: usize) -> Vec<f64> {
        let mut stream = Stream::new(1, 2, 3);
        (0..size)
            .map(|_| to_number(draw(&known, Type::Number, &mut Sampled, &mut stream).unwrap()))
            .collect()
    }

    /// Kolmogorov-Smirnov: a true sample exceeds 2.7 / sqrt(n) with probability 10⁻⁶.
    fn assert_follows(known: ConstDistribution, truth: impl ContinuousCDF<f64, f64>) {
        let mut values = sample(known, 200_000);
        values.sort_by(f64::total_cmp);
        let size = values.len() as f64;
        let gaps =
            values.iter().enumerate().map(|(rank, &x)| (truth.cdf(x) - rank as f64 / size).abs());
        let gap = gaps.fold(0.0, f64::max);
        assert!(gap < 2.7 / size.sqrt(), "{known:?} is off by {gap}");

        for score in [-5.0, -0.3, 0.0, 1.0, 5.0] {
            let value = to_number(at_score(&known, Type::Number, score));
            let (share, wanted) = (truth.cdf(value), Normal::standard().cdf(score));
            assert!(
                (share - wanted).abs() < 1e-4 * wanted.min(1.0 - wanted),
                "{known:?} at {score}"
            );
        }
    }

    #[test]
    fn draws_follow_their_distributions() {
        assert_follows(
            ConstDistribution::Uniform { low: 2.0, high: 5.0 },
            Uniform::new(2.0, 5.0).unwrap(),
        );
        assert_follows(
            ConstDistribution::Normal { mean: 50.0, deviation: 3.0 },
            Normal::new(50.0, 3.0).unwrap(),
        );
        assert_follows(
            ConstDistribution::Lognormal { median: 5.0, sigma: 0.4 },
            LogNormal::new(5f64.ln(), 0.4).unwrap(),
        );
        assert_follows(ConstDistribution::Exponential { mean: 4.0 }, Exp::new(0.25).unwrap());
        assert_follows(
            ConstDistribution::Pareto { minimum: 2.0, alpha: 1.5 },
            Pareto::new(2.0, 1.5).unwrap(),
        );
    }

    #[test]
    fn the_table_gives_twelve_digits() {
        let mut stream = Stream::new(0, 0, 0);
        for rate in [0.0, 1e-6, 0.5, 3.0, 40.0] {
            for _ in 0..10_000 {
                let x = 24.0 * stream.fraction() - 12.0;
                let error = scaled_exp(7.0, rate, x) / (7.0 * libm::exp(rate * x)) - 1.0;
                assert!(error.abs() < 1e-12, "{rate} * {x} is off by {error}");
            }
        }
    }

    /// Timeouts live in the tail, which the test above cannot see. 127 are expected, give or take
    /// 11.
    #[test]
    fn the_normal_tail_has_its_weight() {
        let values = sample(ConstDistribution::Normal { mean: 0.0, deviation: 1.0 }, 4_000_000);
        let beyond = values.iter().filter(|&&x| x > 4.0).count();
        assert!((82..172).contains(&beyond), "{beyond}");
    }
}
