//! Go's `math/rand` source: an additive lagged Fibonacci generator, `y[k] = y[k-607] + y[k-273]`.

use std::{array, sync::LazyLock};

const LAG: usize = 607;
const TAP: usize = 273;
/// The modulus and multiplier of the small generator that fills the state from a seed.
const PRIME: u64 = (1 << 31) - 1;
const MULTIPLIER: u64 = 48_271;

/// Go fills all 607 words of state when it is seeded, but a shuffle of n tests reads about 2n.
/// So each word is computed when it is read, by jumping the small generator to it.
pub(super) struct Rand {
    tables: &'static Tables,
    seed: u64,
    /// The outputs so far, `y[607..]`, kept so that a restart costs nothing.
    outputs: Vec<u64>,
    position: usize,
}

impl Rand {
    pub(super) fn new() -> Self {
        static TABLES: LazyLock<Tables> = LazyLock::new(Tables::new);
        Self { tables: &TABLES, seed: 1, outputs: Vec::new(), position: 0 }
    }

    pub(super) fn seed(&mut self, seed: i64) {
        self.seed = match seed.rem_euclid(PRIME as i64) {
            0 => 89_482_311,
            reduced => reduced as u64,
        };
        self.outputs.clear();
        self.restart();
    }

    /// Goes back to the seed's first output.
    pub(super) fn restart(&mut self) {
        self.position = 0;
    }

    /// A number below `bound`, as `Shuffle` draws it.
    #[inline]
    pub(super) fn below(&mut self, bound: u32) -> u32 {
        loop {
            let product = u64::from((self.next() >> 31) as u32) * u64::from(bound);
            let low = product as u32;
            if low >= bound || low >= bound.wrapping_neg() % bound {
                return (product >> 32) as u32;
            }
        }
    }

    #[inline]
    fn next(&mut self) -> u64 {
        let k = self.position;
        self.position += 1;
        if k == self.outputs.len() {
            self.outputs.push(self.term(k).wrapping_add(self.term(k + LAG - TAP)));
        }
        self.outputs[k]
    }

    #[inline]
    fn term(&self, k: usize) -> u64 {
        match k.checked_sub(LAG) {
            Some(output) => self.outputs[output],
            None => word(self.seed, self.tables.jumps[k], 20) ^ self.tables.mix[k],
        }
    }
}

/// What every seed shares, by position in the sequence.
struct Tables {
    /// The powers of the multiplier that take a seed to the three parts of each word.
    jumps: [[u32; 3]; LAG],
    /// The table that Go mixes into the state.
    mix: [u64; LAG],
}

impl Tables {
    fn new() -> Self {
        let mut power = 1;
        let mut step = || {
            power = power * MULTIPLIER % PRIME;
            power as u32
        };
        for _ in 0..20 {
            step();
        }
        let by_slot: [[u32; 3]; LAG] = array::from_fn(|_| [step(), step(), step()]);
        let jumps = array::from_fn(|k| by_slot[slot(k)]);

        // Go's table is the generator's own state, this many steps on from a fixed start.
        const STEPS: u64 = 7_800_000_000_000;
        let mut terms: Vec<u64> = jumps.iter().map(|&jumps| word(1, jumps, 10)).collect();
        for k in 0..LAG {
            terms.push(terms[k].wrapping_add(terms[k + LAG - TAP]));
        }
        let leap = power_of_x(STEPS);
        let mut mix = [0; LAG];
        for k in 0..LAG {
            mix[((STEPS + k as u64) % LAG as u64) as usize] = dot(&leap, &terms[k..]);
        }
        Self { jumps, mix }
    }
}

/// Where Go's state array holds term `k`.
fn slot(k: usize) -> usize {
    (2 * LAG - TAP - 1 - k) % LAG
}

/// A word of state: three outputs of the small generator, overlaid `shift` bits apart.
#[inline]
fn word(seed: u64, jumps: [u32; 3], shift: u32) -> u64 {
    let part = |i: usize| seed * u64::from(jumps[i]) % PRIME;
    part(0) << (2 * shift) ^ part(1) << shift ^ part(2)
}

/// `x` to the power `exponent`, modulo the recurrence's polynomial: the weights of the first 607
/// terms in term number `exponent`.
fn power_of_x(exponent: u64) -> Vec<u64> {
    let mut power = vec![1];
    for bit in (0..=exponent.ilog2()).rev() {
        power = square(&power);
        if exponent >> bit & 1 == 1 {
            power.insert(0, 0);
        }
        for degree in (LAG..power.len()).rev() {
            for lower in [degree - TAP, degree - LAG] {
                power[lower] = power[lower].wrapping_add(power[degree]);
            }
        }
        power.truncate(LAG);
    }
    power
}

/// Karatsuba's square of a polynomial, from three squares of half the length.
fn square(terms: &[u64]) -> Vec<u64> {
    let mut result = vec![0u64; 2 * terms.len() - 1];
    let mut add = |degree: usize, term: u64| result[degree] = result[degree].wrapping_add(term);
    if terms.len() <= 40 {
        for (i, &a) in terms.iter().enumerate() {
            add(2 * i, a.wrapping_mul(a));
            for (j, &b) in terms[..i].iter().enumerate() {
                add(i + j, a.wrapping_mul(b) << 1);
            }
        }
        return result;
    }
    let half = terms.len().div_ceil(2);
    let (low, high) = terms.split_at(half);
    let mut sum = low.to_vec();
    sum.iter_mut().zip(high).for_each(|(a, &b)| *a = a.wrapping_add(b));
    for (part, offset) in [(low, 0), (high, 2 * half)] {
        for (degree, term) in square(part).into_iter().enumerate() {
            add(offset + degree, term);
            add(half + degree, term.wrapping_neg());
        }
    }
    for (degree, term) in square(&sum).into_iter().enumerate() {
        add(half + degree, term);
    }
    result
}

fn dot(a: &[u64], b: &[u64]) -> u64 {
    a.iter().zip(b).fold(0, |sum, (&a, &b)| sum.wrapping_add(a.wrapping_mul(b)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_is_gos() {
        let mix = Tables::new().mix;
        let at_slot = |wanted| mix[(0..LAG).position(|k| slot(k) == wanted).unwrap()];
        assert_eq!(at_slot(0), 0xc5f7_4a33_eb98_ffea);
        assert_eq!(at_slot(606), 0x39a0_0a3a_31c0_25c6);
        assert_eq!(dot(&mix, &[1; LAG]), 0x6cfd_b5c1_5889_b293);
    }

    #[test]
    fn seed_one_gives_gos_first_numbers() {
        let mut rand = Rand::new();
        rand.seed(1);
        let int63 = [(); 2].map(|()| rand.next() << 1 >> 1);
        assert_eq!(int63, [5_577_006_791_947_779_410, 8_674_665_223_082_153_551]);
    }
}
