//! Finding a `-shuffle` seed that runs some tests in a wanted order.

use crate::{detect::Test, runners::GoOrders};
use rustc_hash::FxHashSet;

/// One seed in `n!` gives an order of `n` tests, which is quick to find up to here.
const EXACT_UP_TO: usize = 8;

/// A value of `-shuffle`; none is `off`.
pub(super) type Shuffle = Option<i64>;

pub(super) struct Seeds {
    /// The test in each place of the list that Go shuffles. Two functions of one name are one test.
    tests: Vec<Test>,
    orders: GoOrders,
    /// Those used so far. They come first, so a part of an earlier order keeps its seed.
    used: Vec<Shuffle>,
}

impl Seeds {
    pub fn new(tests: Vec<Test>, given: Shuffle) -> Self {
        Self { tests, orders: GoOrders::new(), used: vec![given, None] }
    }

    /// All tests, as `shuffle` orders them.
    pub fn order(&mut self, shuffle: Shuffle) -> Vec<Test> {
        match shuffle {
            Some(seed) => {
                let places = self.orders.of(seed, self.tests.len()).iter();
                places.map(|&place| self.tests[place as usize]).collect()
            }
            None => self.tests.clone(),
        }
    }

    /// A shuffle under which `wanted` run in that order. If they are too many to find one, it
    /// keeps at least their last test last.
    pub fn find(&mut self, wanted: &[Test]) -> Shuffle {
        let is_wanted: FxHashSet<_> = wanted.iter().collect();
        let places = self.tests.iter().filter(|test| is_wanted.contains(test)).count();
        // Far more than are expected to be needed, for every order is about equally likely.
        let patience =
            if places <= EXACT_UP_TO { 30 * (1..=places as i64).product::<i64>() } else { 0 };
        let used = self.used.clone();
        let mut first = |last_seed: i64, fits: &dyn Fn(&[Test]) -> bool| {
            used.iter().copied().chain((1..=last_seed).map(Some)).find(|&shuffle| {
                let mut order = self.order(shuffle);
                order.retain(|test| is_wanted.contains(test));
                order.dedup();
                fits(&order)
            })
        };
        let found = first(patience, &|order| order == wanted)
            .or_else(|| first(i64::MAX, &|order| order.last() == wanted.last()))
            .flatten();
        if !self.used.contains(&found) {
            self.used.push(found);
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seed_is_found_for_any_short_order_and_kept_for_a_part_of_its_own() {
        let mut seeds = Seeds::new(Test::all(200).collect(), Some(16));
        let part: Vec<_> = seeds.order(Some(16)).into_iter().step_by(3).collect();
        assert_eq!(seeds.find(&part), Some(16));

        let wanted = [150, 3, 77, 199, 0, 42].map(Test);
        let shuffle = seeds.find(&wanted);
        let mut order = seeds.order(shuffle);
        order.retain(|test| wanted.contains(test));
        assert_eq!(order, wanted);

        let backwards: Vec<_> = (0..200).rev().map(Test).collect();
        let shuffle = seeds.find(&backwards);
        assert_eq!(seeds.order(shuffle).last(), Some(&Test(0)));
    }
}
