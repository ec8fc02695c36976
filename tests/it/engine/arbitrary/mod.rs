//! Valid scenarios that mix every step, built-in name and key, most of which make no sense.

mod messages;

use flakesim::scenario::Scenario;
use rand_chacha::{
    ChaCha8Rng,
    rand_core::{Rng, SeedableRng},
};
use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

const RESOURCES: &str = "\
[resources]
a = 0
b = { initial = 0, scope = 'machine' }
c = { initial = 0, scope = 'test' }
d = { initial = 'uniform(0, 1)', atomic = true }
e = { initial = 1, scope = 'test' }
rows = { initial = 0, keyed = true }
own = { initial = 'pick(0, 1)', keyed = true, scope = 'test' }
";

/// `|` separates the values of a runner key. `ONLY` and `LIST` stand for some tests' names.
const RUNNER: [(&str, &str); 28] = [
    (
        "profile",
        "'go'|'go'|'nextest'|'jest'|'pytest'|'rspec'|'libtest'|'vitest'|'minitest'|'junit'|'generic'|'playwright'",
    ),
    ("order", "'shuffle'|'shuffle'|'flat'|'reverse'|'declared'|LIST"),
    ("processes", "2|3"),
    ("isolate", "'unit'|'unit'|'test'|'test'|'none'"),
    ("distribute", "'test'|'test'|'unit'"),
    ("threads", "2|4"),
    ("parallel", "'marked'|'marked'|'all'"),
    ("cores", "1|2"),
    ("load", "2|'lognormal(1, 0.5)'"),
    ("clock", "'2ms'|'uniform(0, 5) * 1ms'"),
    ("timer_delay", "'1ms'|'pick(0s, 1ms)'|'exponential(200us)'"),
    ("time_slice", "'1ms'|'pick(1ms, 20ms)'"),
    ("stray_failure", "'crashes'|'fails_run'|'fails_own_test'|'fails_running_test'|'ignored'"),
    ("restart_on_failure", "true|true|false"),
    ("count", "2|3"),
    ("retries", "1|2"),
    ("timeout", "'5ms'|'30ms'|'200ms'|'none'|'none'"),
    ("timeout_stops", "false"),
    ("crash_unwinds", "true"),
    ("process_timeout", "'12ms'|'1s'"),
    ("fail_fast", "true|false"),
    ("leaks", "true"),
    ("race", "true|false"),
    ("ties", "'first'|'first'|'last'|'last'|'random'"),
    ("shard", "'1/2'|'1/1'|'all'"),
    ("only", "ONLY"),
    ("packages", "[]|['tests']"),
    ("real_orders", "'all'|['declared', 7]"),
];

/// What most of a scenario's steps are about. Some short cuts need many steps of one kind.
#[derive(Clone, Copy, PartialEq)]
enum Focus {
    Anything,
    /// Constant writes and checks, which take no time.
    State,
    /// Several tasks that poll at once, through long quiet times.
    Polls,
    /// Queues, signals, named tasks, shared locks, calls, background actors and fake timers.
    Messages,
}

struct Writer {
    stream: ChaCha8Rng,
    /// How many times as rare runner keys and hooks are. The engine has short cuts for where they are absent.
    sparseness: usize,
    focus: Focus,
    /// Whether a poll may go on for ten minutes, which is too long to poll every millisecond.
    has_long_limit: bool,
    /// Whether the steps being written are in `[code]`, or in a test with fake timers.
    in_code: bool,
    may_advance: bool,
}

/// Checks each of the first `usual` scenarios, or as many as `SCENARIOS` in the environment says.
pub fn for_scenarios(usual: u64, check: impl Fn(Arc<Scenario>)) {
    let count = std::env::var("SCENARIOS").map_or(usual, |count| count.parse().unwrap());
    let fails = |text: &String| {
        catch_unwind(AssertUnwindSafe(|| check(Arc::new(text.parse().unwrap())))).is_err()
    };
    let failed: Vec<_> = (0..count).map(scenario).filter(fails).collect();
    if let Some(shortest) = failed.iter().min_by_key(|text| text.len()) {
        panic!(
            "{} of {count} scenarios failed, of which the shortest is:\n{shortest}",
            failed.len()
        );
    }
}

pub fn scenario(seed: u64) -> String {
    use Focus::*;
    let mut writer = Writer {
        stream: ChaCha8Rng::seed_from_u64(seed),
        sparseness: [1, 1, 5][seed as usize % 3],
        focus: [Anything, Anything, Anything, State, Polls, Messages, Messages][seed as usize % 7],
        has_long_limit: false,
        in_code: false,
        may_advance: false,
    };
    let names: Vec<_> = (0..1 + writer.below(7))
        .map(|index| format!("{}t{index}", writer.pick("|u::|u::|u::g::|u::g::h::|v::|v::g::")))
        .collect();
    let copied: Vec<_> = names.iter().map(|_| writer.below(7) == 0).collect();
    let mut text = writer.runner(&names, &copied) + RESOURCES;
    // With so many resources, a process starts only those that its tests can touch.
    if writer.below(8) == 0 {
        let scopes = ["process", "machine"].into_iter().cycle().take(80).enumerate();
        text.extend(scopes.map(|(n, scope)| {
            format!("unused{n} = {{ initial = 0, keyed = true, scope = '{scope}' }}\n")
        }));
    }
    if writer.focus == Messages {
        text += &writer.product();
    }
    let mut groups = Vec::new();
    for (name, copied) in names.iter().zip(copied) {
        let group = name.rsplit_once("::").map(|(group, _)| group);
        groups.extend(group.filter(|group| !groups.contains(group)));
        writer.may_advance = writer.focus == Messages && writer.below(4) == 0;
        text += &format!("[tests.'{name}']\nsteps = '{}'\n{}", writer.block(2), writer.marks());
        if std::mem::take(&mut writer.may_advance) {
            text += "timers = 'fake'\n";
        }
        if copied {
            text += "copies = 2\n";
        } else if writer.below(15) == 0 {
            text += "skip = true\n";
        }
    }
    text += &format!("[hooks]\n{}", writer.hooks());
    for group in groups {
        text += &format!("[groups.'{group}']\n{}{}", writer.hooks(), writer.marks());
        if writer.focus == Messages && writer.below(8) == 0 {
            text += "timers = 'fake'\n";
        }
    }
    text
}

impl Writer {
    fn below(&mut self, count: usize) -> usize {
        self.stream.next_u32() as usize % count
    }

    fn pick<'a>(&mut self, choices: &'a str) -> &'a str {
        let choices: Vec<_> = choices.split('|').collect();
        choices[self.below(choices.len())]
    }

    fn runner(&mut self, names: &[String], copied: &[bool]) -> String {
        let full = |(name, &copied)| format!("'{name}{}'", if copied { "_2" } else { "" });
        let mut some: Vec<_> = names.iter().zip(copied).map(full).collect();
        some.sort_by_cached_key(|_| self.stream.next_u32());
        some.truncate((some.len() - self.below(2)).max(1));
        let mut text = String::from("[runner]\n");
        for (key, values) in RUNNER {
            let helps_polls = ["threads", "ties", "timeout", "race"].contains(&key);
            let rarity =
                if self.focus == Focus::Polls && helps_polls { 2 } else { 4 * self.sparseness };
            if self.below(rarity) == 0 {
                text += &format!("{key} = {}\n", self.pick(values));
            }
        }
        self.has_long_limit = !text.contains("process_timeout")
            && (!text.contains("\ntimeout =") || text.contains("'go'"));
        let some = format!("[{}]", some.join(", "));
        text.replace("LIST", &some).replace("ONLY", &some)
    }

    /// The keys that tests and groups share.
    fn marks(&mut self) -> String {
        let parallel = self.pick("|||parallel = true\n|parallel = true\n|parallel = false\n");
        let timeout = if self.below(12) == 0 {
            self.pick("timeout = '8ms'\n|timeout = 'none'\n")
        } else {
            ""
        };
        [parallel, timeout].concat()
    }

    fn hooks(&mut self) -> String {
        let hook = |name| {
            if self.below(6 * self.sparseness) == 0 {
                format!("{name} = '{}'\n", self.block(1))
            } else {
                String::new()
            }
        };
        ["before_all", "after_all", "before_each", "after_each"].map(hook).concat()
    }

    fn block(&mut self, depth: u32) -> String {
        (0..self.below(5)).map(|_| self.step(depth) + "; ").collect()
    }

    fn step(&mut self, depth: u32) -> String {
        let focus = if self.below(6) == 0 { Focus::Anything } else { self.focus };
        let (kinds, with_blocks) = match focus {
            Focus::Messages => return self.message_step(depth),
            Focus::Anything => (
                "set|set|set|add|reset|expect|expect|expect|read|work|work|sleep|wait|tasks|rare",
                "|spawn|spawn|spawn|lock|defer|cleanup|if|repeat|while",
            ),
            Focus::State => ("set|set|set|add|reset|expect|expect|expect", ""),
            Focus::Polls => ("poll|poll|poll|doze|doze|set|add|expect|tasks", "|spawn|spawn|spawn"),
        };
        let place = match focus {
            Focus::Anything => self.pick("a|a|a|a|b|b|c|d|e|rows[1]|rows[a]|rows[copy]|own[0]"),
            Focus::State | Focus::Polls | Focus::Messages => self.pick("a|a|a|b"),
        };
        let value = self.pick("0|1|1|2");
        let condition = format!("{place} {} {value}", self.pick("==|!=|!=|<=|<|>="));
        let time = self.pick(
            "0s|0s|1ms|1ms|1ms|2ms|2ms|25ms|25ms|uniform(0ms, 4ms)|pick(0s, 2ms)|pick(1ms, 2ms)|\
             lognormal(1ms, 1)|normal(1ms, 1ms)|exponential(1ms)|min(pareto(1ms, 2), 9ms)|max(a, 0) * 1ms",
        );
        let kinds = [kinds, if depth > 0 { with_blocks } else { "" }].concat();
        match self.pick(&kinds) {
            "set" => format!("write {place} = {value}"),
            "add" => format!("write {place} {} 1", self.pick("+=|-=")),
            "reset" => format!("reset {}", self.pick("a|c|d|rows|own|rows[1]")),
            "expect" => format!("expect {condition}"),
            "read" => {
                format!("read x = {place}; work {time}; write {place} = floor(x / 1) + count(rows)")
            }
            kind @ ("work" | "sleep") => format!("{kind} {time}"),
            "doze" => format!("sleep {}", self.pick("20ms|21ms|uniform(5, 60) * 1ms")),
            "wait" => self.wait(&condition, "|every 1ms|every 3ms"),
            "poll" => self.wait(&condition, "every 1ms|every 1ms|every 2ms|every 3ms"),
            "tasks" => self.pick("join|join|cancel").into(),
            // On a fake clock that nothing moves, this would otherwise poll until the step limit.
            "rare" if self.focus == Focus::Messages => {
                "wait now > 4ms every 1ms timeout 9ms".into()
            }
            "rare" => self
                .pick(
                    "if chance(30%) { crash }|if chance(30%) { crash }|expect chance(70%)|\
                     expect not failed|expect attempt + worker > 1|expect parallel or a == 0|\
                     expect now < 6ms and b == 0 \"late\"|wait now > 4ms every 1ms",
                )
                .into(),
            "defer" if self.in_code => "return".into(),
            kind @ ("spawn" | "defer" | "cleanup") => {
                format!("{kind} {{ {} }}", self.block(depth - 1))
            }
            "lock" => format!("lock {place} {{ {} }}", self.block(depth - 1)),
            "if" => format!(
                "if {condition} {{ {} }} else {{ {} }}",
                self.block(depth - 1),
                self.block(depth - 1)
            ),
            "repeat" => {
                format!("repeat {} {{ {} }}", self.pick("2|2|uniform(0, 2)"), self.block(depth - 1))
            }
            "while" => {
                let (i, body) = (format!("i{depth}"), self.block(depth - 1));
                format!(
                    "read {i} = 0; while {i} < 3 and {condition} {{ read {i} = {i} + 1; {body} }}"
                )
            }
            kind => unreachable!("{kind}"),
        }
    }

    fn wait(&mut self, condition: &str, intervals: &str) -> String {
        let (every, timeout) = (self.pick(intervals), self.pick("||timeout 4ms|timeout 150ms"));
        let is_endless = timeout.is_empty() && self.has_long_limit;
        let every = if is_endless { every.replace("ms", "0s") } else { every.into() };
        format!("wait {condition} {every} {timeout}")
    }
}
