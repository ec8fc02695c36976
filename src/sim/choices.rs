//! Where a run's randomness comes from.

use super::Steering;

/// A small generator (SplitMix64). Every task has its own, as have the order and the ties, so that
/// removing a test leaves the others' draws alone.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Stream(u64);

impl Stream {
    const STEP: u64 = 0x9e37_79b9_7f4a_7c15;
    const SCATTER: u64 = 0xd134_2543_de82_ef95;

    /// The stream for the `ordinal`-th use of `key` in the run with `run_key`.
    #[inline]
    pub fn new(run_key: u64, key: u64, ordinal: u64) -> Self {
        Self((run_key ^ key).wrapping_add(ordinal.wrapping_mul(Self::SCATTER)))
    }

    #[inline]
    pub fn word(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(Self::STEP);
        let word = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let word = (word ^ (word >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        word ^ (word >> 31)
    }

    /// Another stream, which starts at an unrelated place in the same cycle of 2^64.
    #[inline]
    pub fn fork(&mut self) -> Self {
        self.0 = self.0.wrapping_add(Self::STEP);
        Self(self.0.rotate_left(32).wrapping_mul(Self::SCATTER))
    }

    /// Uniform between 0 and 1, and never either.
    #[inline]
    pub fn fraction(&mut self) -> f64 {
        ((self.word() >> 12) as i64 as f64 + 0.5) / (1u64 << 52) as f64
    }
}

/// Makes a run's discrete choices: by sampling them, or by going through all of them in turn.
pub(crate) trait Choices {
    /// Whether continuous draws are allowed. If not, the first one stops the run.
    const CONTINUOUS: bool;

    /// One of `0..=last`, with equal chances.
    fn up_to(&mut self, stream: &mut Stream, last: u64) -> u64;

    /// True with this probability.
    fn chance(&mut self, stream: &mut Stream, probability: f64) -> bool;

    /// Puts `items` in a uniformly chosen order.
    #[inline]
    fn shuffle<T>(&mut self, stream: &mut Stream, items: &mut [T]) {
        shuffle_from(self, stream, items, 1);
    }

    /// What may overrule the steps of the run.
    #[inline(always)]
    fn steering(&mut self) -> Option<&mut dyn Steering> {
        None
    }
}

/// Fisher and Yates's shuffle, of `items` whose first `placed` are shuffled already.
#[inline(always)]
fn shuffle_from<T>(
    choices: &mut (impl Choices + ?Sized),
    stream: &mut Stream,
    items: &mut [T],
    placed: usize,
) {
    for last in placed..items.len() {
        items.swap(last, choices.up_to(stream, last as u64) as usize);
    }
}

/// Whether a word multiplied by `count`, with `remainder` as the low half, gave a fair high half.
#[inline(always)]
fn is_unbiased(remainder: u64, count: u64) -> bool {
    /// Out of line, or the compiler divides before it knows that it has to.
    #[cold]
    #[inline(never)]
    fn threshold(count: u64) -> u64 {
        count.wrapping_neg() % count
    }
    remainder >= count || remainder >= threshold(count)
}

/// Takes every choice from the stream.
pub(crate) struct Sampled;

/// WebAssembly has no 128-bit product, and the library call for one is slow. Nearly every count
/// has only 32 bits, and then two short products make it.
#[inline(always)]
fn widening_product(word: u64, count: u64) -> u128 {
    if cfg!(target_family = "wasm") && count >> 32 == 0 {
        let high = ((word >> 32) * count + (((word & 0xFFFF_FFFF) * count) >> 32)) >> 32;
        return (u128::from(high) << 64) | u128::from(word.wrapping_mul(count));
    }
    u128::from(word) * u128::from(count)
}

impl Choices for Sampled {
    const CONTINUOUS: bool = true;

    /// Lemire's multiply-and-reject method, which has no bias.
    #[inline]
    fn up_to(&mut self, stream: &mut Stream, last: u64) -> u64 {
        let Some(count) = last.checked_add(1) else {
            return stream.word();
        };
        loop {
            let wide = widening_product(stream.word(), count);
            if is_unbiased(wide as u64, count) {
                return (wide >> 64) as u64;
            }
        }
    }

    #[inline]
    fn chance(&mut self, stream: &mut Stream, probability: f64) -> bool {
        stream.fraction() < probability
    }

    /// Takes four places from each word while their product stays far below 2^64 (Brackett-Rozinsky
    /// and Lemire, "Batched ranged random integer generation").
    #[inline]
    fn shuffle<T>(&mut self, stream: &mut Stream, items: &mut [T]) {
        let (mut local, mut placed) = (*stream, 1);
        while placed + 4 <= items.len().min(1 << 14) {
            let counts = [1, 2, 3, 4].map(|step| placed as u64 + step);
            let mut word = local.word();
            let places = counts.map(|count| {
                let wide = widening_product(word, count);
                word = wide as u64;
                (wide >> 64) as usize
            });
            if word >= 1 << 56 || is_unbiased(word, counts.iter().product()) {
                let items = &mut items[..placed + 4];
                (placed..).zip(places).for_each(|(last, place)| items.swap(last, place));
                placed += 4;
            }
        }
        shuffle_from(self, &mut local, items, placed);
        *stream = local;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Six items use both the batch and a single draw. Chi-squared has mean 719 and deviation 38.
    #[test]
    fn every_order_is_equally_likely() {
        let (mut stream, mut counts) = (Stream::new(0, 0, 0), std::collections::BTreeMap::new());
        for _ in 0..720 * 200 {
            let mut items = [0, 1, 2, 3, 4, 5];
            Sampled.shuffle(&mut stream, &mut items);
            *counts.entry(items).or_insert(0.0) += 1.0;
        }
        let chi_squared: f64 =
            counts.values().map(|count| (count - 200.0) * (count - 200.0) / 200.0).sum();
        assert!(counts.len() == 720 && chi_squared < 910.0, "{chi_squared}");
    }
}
