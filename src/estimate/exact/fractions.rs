//! Arithmetic on fractions.

use super::obstacle::Effort;
use crate::scenario::Outcome;
use indexmap::IndexSet;
use num_bigint::BigInt;
use num_rational::BigRational;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::{Hash, Hasher};

/// Gives equal values the same small number.
pub(super) type Interner<T> = IndexSet<T, FxBuildHasher>;

/// A fraction in a [`Fractions`]. Equal fractions have equal ids.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Fraction(u32);

impl Fraction {
    pub const ZERO: Self = Self(0);
    pub const ONE: Self = Self(1);
}

/// The chance of each [`Outcome`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Shares(pub [Fraction; 6]);

impl Shares {
    pub fn always(outcome: Outcome) -> Self {
        let mut shares = Self::default();
        shares.0[outcome as usize] = Fraction::ONE;
        shares
    }
}

/// A fraction in lowest terms, which `BigRational` itself hashes by long division.
#[derive(PartialEq, Eq)]
struct Reduced(BigRational);

impl Hash for Reduced {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.0.numer(), self.0.denom()).hash(state);
    }
}

/// Does each sum and product once, since the same few come up again and again.
pub(super) struct Fractions {
    values: Interner<Reduced>,
    sums: FxHashMap<[Fraction; 2], Fraction>,
    products: FxHashMap<[Fraction; 2], Fraction>,
    ratios: FxHashMap<[u128; 2], Fraction>,
    /// What the arithmetic, and all other work of the method, is counted against.
    pub effort: Effort,
}

impl Fractions {
    pub fn new(limit: u64) -> Self {
        let values = [0, 1].map(|whole| Reduced(BigInt::from(whole).into()));
        Self {
            values: values.into_iter().collect(),
            sums: FxHashMap::default(),
            products: FxHashMap::default(),
            ratios: FxHashMap::default(),
            effort: Effort { spent: 0, limit },
        }
    }

    pub fn intern(&mut self, value: BigRational) -> Fraction {
        // Reducing a fraction takes a pass over its words for each of its bits.
        let bits = value.numer().bits() + value.denom().bits();
        self.effort.spent += 60 + bits + bits * bits / 1500;
        Fraction(self.values.insert_full(Reduced(value)).0 as u32)
    }

    pub fn ratio(&mut self, numerator: impl Into<u128>, denominator: impl Into<u128>) -> Fraction {
        let key = [numerator.into(), denominator.into()];
        self.ratios.get(&key).copied().unwrap_or_else(|| {
            let ratio = self.intern(BigRational::new(key[0].into(), key[1].into()));
            *self.ratios.entry(key).or_insert(ratio)
        })
    }

    pub fn add(&mut self, a: Fraction, b: Fraction) -> Fraction {
        match [a.min(b), a.max(b)] {
            [Fraction::ZERO, other] => other,
            key => self.sums.get(&key).copied().unwrap_or_else(|| {
                let sum = self.intern(&self[a] + &self[b]);
                *self.sums.entry(key).or_insert(sum)
            }),
        }
    }

    pub fn multiply(&mut self, a: Fraction, b: Fraction) -> Fraction {
        match [a.min(b), a.max(b)] {
            [Fraction::ZERO, _] => Fraction::ZERO,
            [Fraction::ONE, other] => other,
            key => self.products.get(&key).copied().unwrap_or_else(|| {
                let product = self.intern(&self[a] * &self[b]);
                *self.products.entry(key).or_insert(product)
            }),
        }
    }

    /// Adds `weight` times `value` to `total`.
    pub fn add_product(&mut self, total: &mut Fraction, weight: Fraction, value: Fraction) {
        let product = self.multiply(weight, value);
        *total = self.add(*total, product);
    }

    /// The weighted sum of some shares.
    pub fn weighted_sum(&mut self, parts: impl IntoIterator<Item = (Fraction, Shares)>) -> Shares {
        let mut weighted_sum = Shares::default();
        for (weight, shares) in parts {
            for (total, share) in weighted_sum.0.iter_mut().zip(shares.0) {
                self.add_product(total, weight, share);
            }
        }
        weighted_sum
    }
}

impl std::ops::Index<Fraction> for Fractions {
    type Output = BigRational;

    fn index(&self, fraction: Fraction) -> &BigRational {
        &self.values[fraction.0 as usize].0
    }
}
