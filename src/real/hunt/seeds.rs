//! Finding a `-shuffle` seed that runs some tests in a wanted order.

use crate::{detect::Test, runners::GoOrders};

/// One seed in `n!` gives an order of `n` tests, which is quick to find up to here.
const EXACT_UP_TO: usize = 8;

/// The seeds from 1 to this are tried for any order, since a hunt's own shuffles use them.
const ALWAYS_TRIED: i64 = 256;

/// A value of `-shuffle`; none is `off`.
pub(super) type Shuffle = Option<i64>;

pub(super) struct Seeds {
    tests: usize,
    orders: GoOrders,
    /// Those used so far. They come first, so a part of an earlier order keeps its seed.
    used: Vec<Shuffle>,
}

impl Seeds {
    pub fn new(tests: usize, given: Shuffle) -> Self {
        Self { tests, orders: GoOrders::new(), used: vec![given, None] }
    }

    /// All tests, as `shuffle` orders them.
    pub fn order(&mut self, shuffle: Shuffle) -> Vec<Test> {
        match shuffle {
            Some(seed) => self.orders.of(seed, self.tests).iter().copied().map(Test).collect(),
            None => Test::all(self.tests).collect(),
        }
    }

    /// A shuffle under which `wanted` run in that order. If they are too many to find one, it
    /// keeps at least their last test last.
    pub fn find(&mut self, wanted: &[Test]) -> Shuffle {
        let mut is_wanted = vec![false; self.tests];
        wanted.iter().for_each(|test| is_wanted[test.index()] = true);
        // Far more than are expected to be needed, for every order is about equally likely.
        let patience = if wanted.len() <= EXACT_UP_TO {
            30 * (1..=wanted.len() as i64).product::<i64>()
        } else {
            0
        };
        let used = self.used.clone();
        let mut first = |last_seed: i64, fits: &dyn Fn(&[Test]) -> bool| {
            used.iter().copied().chain((1..=last_seed).map(Some)).find(|&shuffle| {
                let mut order = self.order(shuffle);
                order.retain(|test| is_wanted[test.index()]);
                fits(&order)
            })
        };
        let found = first(patience.max(ALWAYS_TRIED), &|order| order == wanted)
            .or_else(|| first(i64::MAX, &|order| order.last() == wanted.last()))
            .flatten();
        if !self.used.contains(&found) {
            self.used.push(found);
        }
        found
    }
}
