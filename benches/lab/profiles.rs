//! Each tool's shuffle, alone and in a whole run beside the generic one.

use divan::{Bencher, black_box, counter::ItemsCount};
use flakesim::{
    program::Program,
    runners::{self, Profile},
    scenario::Scenario,
    sim::{Seed, Simulator},
};
use strum::IntoEnumIterator;

const SIZES: [usize; 3] = [10, 5000, 50_000];

/// Empty tests, all in one unit, which shares the least work between lists.
fn suite(tool: Profile, tests: usize) -> Scenario {
    let runner = format!("runner = {{ profile = '{tool}', order = 'shuffle', threads = 1 }}");
    let text = format!("{runner}\ntests.test_case = {{ copies = {tests}, steps = '' }}");
    text.parse().unwrap()
}

/// Seeds like those of a batch.
fn seeds(tool: Profile) -> impl FnMut() -> Seed {
    let mut word = 0u64;
    move || {
        word = word.wrapping_add(0x9e37_79b9_7f4a_7c15);
        tool.pick_seed(word)
    }
}

fn tools() -> impl Iterator<Item = Profile> {
    Profile::iter().filter(|&tool| suite(tool, 1).runner.uses_own_shuffle())
}

#[divan::bench(consts = SIZES, args = tools())]
fn shuffle<const TESTS: usize>(bencher: Bencher, tool: Profile) {
    let scenario = suite(tool, TESTS);
    let mut shuffle = runners::shuffle(&scenario).unwrap();
    let (mut seed, mut order) = (seeds(tool), Vec::new());
    bencher.counter(ItemsCount::new(TESTS)).bench_local(|| {
        order.clear();
        shuffle.arrange(seed(), &mut order);
        black_box(&order);
    });
}

#[divan::bench(consts = SIZES, args = Profile::iter())]
fn run<const TESTS: usize>(bencher: Bencher, tool: Profile) {
    let program = Program::compile(suite(tool, TESTS));
    let (mut seed, mut simulator) = (seeds(tool), Simulator::new(&program));
    bencher.counter(ItemsCount::new(TESTS)).bench_local(|| simulator.run(seed(), &mut ()).unwrap());
}
