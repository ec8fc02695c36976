//! Serial suites of up to seven tests that depend on each other in every way, and all their orders.

use flakesim::scenario::{GroupId, Scenario, TestId};
use rand_chacha::{
    ChaCha8Rng,
    rand_core::{Rng, SeedableRng},
};

/// How much a suite may hold. Each has all of the one before.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Mix {
    /// Nested groups, hooks, counters, keys, failing writers, crashes and isolation.
    State,
    /// Every order, retries, `count`, `skip`, `only`, idle threads and processes, harmless time,
    /// queues and calls.
    Runner,
    /// Discrete draws, without which the order of a run decides its outcomes.
    Chance,
}

const RESOURCES: &str = "\
[resources]
a = 0
b = 0
n = 0
disk = { initial = 0, scope = 'machine' }
own = { initial = 0, scope = 'test' }
rows = { initial = 0, keyed = true }
q = []
slot = { initial = [1], capacity = 1, scope = 'machine' }
[code]
refill = 'if len(q) > 0 { return }; send a to q; write b = 1'
";

/// `|` separates the values of a key.
const RUNNER: [(Mix, &str, &str); 11] = [
    (Mix::State, "isolate", "'unit'|'unit'|'test'"),
    (Mix::State, "distribute", "'test'"),
    (Mix::State, "crash_unwinds", "true"),
    (Mix::Runner, "retries", "1|2"),
    (Mix::Runner, "count", "1|2|3"),
    (Mix::Runner, "only", "['*0', '*1']|['*']"),
    (Mix::Runner, "threads", "1|1|3"),
    (Mix::Runner, "processes", "1|1|2"),
    (Mix::Runner, "parallel", "'marked'"),
    (Mix::Runner, "race", "false|true"),
    (Mix::Runner, "fail_fast", "false|false|false|true"),
];

struct Writer {
    random: ChaCha8Rng,
    mix: Mix,
    crashes: bool,
    takes_time: bool,
    /// Whether it has queues, calls and `return`.
    has_queues: bool,
}

/// The text of the suite with this number.
pub fn suite(number: u64, mix: Mix) -> String {
    let mut writer = Writer {
        random: ChaCha8Rng::seed_from_u64(number),
        mix,
        crashes: number.is_multiple_of(3),
        takes_time: mix >= Mix::Runner && number.is_multiple_of(4),
        has_queues: mix >= Mix::Runner && number % 5 >= 3,
    };
    let (mut tests, mut names, mut groups) = (String::new(), Vec::new(), vec![""]);
    for index in 0..2 + writer.below(6) {
        let group = writer.pick("|u::|u::|u::g::|u::g::|u::g::h::|v::|v::|v::g::|w::");
        let around = group.match_indices("::").map(|(end, _)| &group[..end]);
        groups.extend(around);
        names.push(format!("'{group}t{index}'"));
        tests += &format!("[tests.'{group}t{index}']\nsteps = '{}'\n", writer.steps(3, true));
        if mix >= Mix::Runner && writer.below(8) == 0 {
            tests += writer.pick("skip = true\n|parallel = true\n|parallel = false\n");
        }
    }
    groups.sort_unstable();
    groups.dedup();
    let hooks: String = groups.iter().map(|group| writer.hooks(group)).collect();
    let drawn = match mix {
        Mix::Chance => writer.pick("0|0|'uniform(0, 1)'"),
        _ => "0",
    };
    let resources = RESOURCES.replace("b = 0", &format!("b = {drawn}"));
    format!("{}{resources}{tests}{hooks}", writer.runner(names))
}

impl Writer {
    fn below(&mut self, bound: usize) -> usize {
        self.random.next_u32() as usize % bound
    }

    fn pick(&mut self, choices: &'static str) -> &'static str {
        let index = self.below(choices.split('|').count());
        choices.split('|').nth(index).unwrap()
    }

    fn runner(&mut self, mut names: Vec<String>) -> String {
        names.sort_by_cached_key(|_| self.random.next_u32());
        let order = match self.below(if self.mix == Mix::State { 6 } else { 9 }) {
            0..4 => "'shuffle'".into(),
            4..6 => "'flat'".into(),
            6 => "'declared'".into(),
            7 => "'reverse'".into(),
            _ => format!("[{}]", names[self.below(2)..].join(", ")),
        };
        let mut text = format!("[runner]\norder = {order}\n");
        for (mix, key, values) in RUNNER {
            if mix <= self.mix && self.below(4) == 0 {
                text += &format!("{key} = {}\n", self.pick(values));
            }
        }
        text
    }

    fn hooks(&mut self, group: &str) -> String {
        let mut text = match group {
            "" => "[hooks]\n".into(),
            _ => format!("[groups.'{group}']\n"),
        };
        for hook in ["before_all", "after_all", "before_each", "after_each"] {
            if self.below(8) == 0 {
                let wild = self.below(if hook == "after_all" { 6 } else { 2 }) == 0;
                let mut steps = self.steps(2, wild);
                while hook == "before_all" && self.below(3) == 0 {
                    steps += &format!("; {} {{ {} }}", self.pick("defer|cleanup"), self.write());
                }
                text += &format!("{hook} = '{steps}'\n");
            }
        }
        text
    }

    /// Up to `most` steps, which only write unless they are `wild`.
    fn steps(&mut self, most: usize, wild: bool) -> String {
        let steps: Vec<_> = (0..=self.below(most))
            .map(|_| if wild { self.step() } else { self.write().into() })
            .collect();
        steps.join("; ")
    }

    fn step(&mut self) -> String {
        if self.has_queues && self.below(3) == 0 {
            let steps = "send 1 to q|send 2 to q|reset q|call refill|if a == 1 { return }|\
                expect q != [1]|expect q != [1, 2] in any order|expect len(slot) == 1|\
                if len(q) > 0 { receive x from q; write a = x % 2 }|receive from slot timeout 0s|\
                select { send a to slot; after 0s { write n += 1 } }|\
                repeat 2 { if b == 1 { break }; write n += 1 }";
            return self.pick(steps).into();
        }
        match self.below(16) {
            0..5 => format!("expect {}", self.condition()),
            5 => format!("if {} {{ {} }}", self.condition(), self.steps(1, true)),
            6 => format!("{} {{ {} }}", self.pick("defer|cleanup|lock a"), self.steps(2, true)),
            7 if self.crashes => format!("if {} {{ crash }}", self.condition()),
            8 | 9 if self.takes_time => {
                let timed = "work lognormal(5ms, 0.4)|sleep 2ms|sleep uniform(0s, 1s)|wait a == 1 timeout 1s|wait b == 0";
                self.pick(timed).into()
            }
            _ => self.write().into(),
        }
    }

    fn write(&mut self) -> &'static str {
        self.pick(
            "write a = 1|write a = 1|write a = 0|reset a|write b = 1|write b = 0|write b = a|\
             write n += 1|write n += 1|write n -= 1|reset n|write disk = 1|reset disk|write disk += 1|\
             write own = a|write rows[1] = 1|write rows[a] = 2|reset rows",
        )
    }

    fn condition(&mut self) -> &'static str {
        if self.mix == Mix::Chance && self.below(4) == 0 {
            return self.pick("chance(1/3)|uniform(0, 2) > n");
        }
        self.pick(
            "a == 0|a == 0|a == 1|b == 0|b == 1|a + b < 2|n < 2|n == 1|n % 2 == 0|disk == 0|\
             disk < 2|own == 0|count(rows) < 2|rows[1] == 0|attempt > 1|not failed",
        )
    }
}

/// Every order of `tests`.
pub fn permutations(tests: &[TestId]) -> Vec<Vec<TestId>> {
    tests.iter().fold(vec![Vec::new()], |orders, &test| {
        let longer = orders.iter().flat_map(|order: &Vec<TestId>| {
            (0..=order.len()).map(move |place| [&order[..place], &[test], &order[place..]].concat())
        });
        longer.collect()
    })
}

/// Whether the tests of each group stand together in `order`.
pub fn keeps_groups(scenario: &Scenario, order: &[TestId]) -> bool {
    (0..scenario.groups.len() as u32).map(GroupId).all(|group| {
        let inside = |test: &&TestId| scenario[group].tests.contains(&test.0);
        let rest = order.iter().skip_while(|test| !inside(test));
        !rest.skip_while(inside).any(|test| inside(&test))
    })
}
