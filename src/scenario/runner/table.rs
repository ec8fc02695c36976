//! The keys of `[runner]`. A row here gives a key its field, its default, its parser, its entry in the
//! schema, its place in a result's conditions and its spelling for `--set`.

use super::{
    DEFAULT_TIMEOUT, Distribute, Isolate, Order, Parallelism, RealOrder, Setting, StrayFailure,
    Ties,
    syntax::{
        Choice, Cores, Count, Flag, Load, Offset, OrderList, Shard, Slice, Syntax, TestNames,
        Texts, TimeLimit,
    },
};
use crate::{
    runners::Profile,
    scenario::{
        Nanos,
        document::Node,
        error::Checked,
        format_duration,
        keys::Key,
        limits::{ITEMS, RETRIES, WIDTH},
        load::Reader,
        plural,
    },
};
use serde::{Serialize, Serializer, ser::SerializeMap};

/// Each row is: what the key means; `Name field: Type = default`; its [`Syntax`]; and its phrase among
/// a result's conditions, given the runner and its profile's defaults.
macro_rules! runner_keys {
    ($(#[doc = $about:literal] $key:ident $field:ident: $type:ty = $default:expr, $syntax:ty, $phrase:expr;)*) => {
        /// How tests are scheduled; `docs/scenarios.md` describes each key.
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        pub struct Runner {
            $(#[doc = $about] pub $field: $type,)*
        }

        /// A key of `[runner]`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::IntoStaticStr)]
        #[strum(serialize_all = "snake_case")]
        pub enum RunnerKey {
            $(#[doc = $about] $key,)*
        }

        /// A key of `[runner]` with a value.
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub enum RunnerValue {
            $(#[doc = $about] $key($type),)*
        }

        impl RunnerValue {
            /// Its key.
            pub fn key(&self) -> RunnerKey {
                match self {
                    $(Self::$key(_) => RunnerKey::$key,)*
                }
            }
        }

        pub(in crate::scenario) const KEYS: &[Key] = &[$(Key {
            name: stringify!($field),
            shape: <$syntax as Syntax<$type>>::SHAPE,
            about: $about.trim_ascii(),
        }),*];

        impl RunnerKey {
            /// Every key, in the order in which conditions are stated.
            pub const ALL: &[Self] = &[$(Self::$key),*];
        }

        impl Runner {
            /// What each profile's defaults start from.
            pub(crate) const BASE: Self = Self { $($field: $default),* };

            /// The value of `key`.
            pub fn get(&self, key: RunnerKey) -> RunnerValue {
                match key {
                    $(RunnerKey::$key => RunnerValue::$key(Clone::clone(&self.$field)),)*
                }
            }

            pub(crate) fn set(&mut self, value: RunnerValue) {
                match value {
                    $(RunnerValue::$key(value) => self.$field = value,)*
                }
            }

            pub(in crate::scenario) fn read(&mut self, key: RunnerKey, reader: &mut Reader, node: &Node) -> Checked<()> {
                match key {
                    $(RunnerKey::$key => <$syntax>::read(&mut self.$field, reader, node),)*
                }
            }

            /// The value of `key` as `--set` takes it. A listed order, which needs the tests' names,
            /// is just `listed`.
            pub fn spell(&self, key: RunnerKey) -> String {
                match key {
                    $(RunnerKey::$key => <$syntax>::spell(&self.$field),)*
                }
            }

            /// How a result states `key` among its conditions, unless it goes without saying.
            pub(crate) fn phrase(&self, key: RunnerKey, usual: &Self) -> Option<String> {
                let phrase: fn(&Self, &Self) -> Option<String> = match key {
                    $(RunnerKey::$key => $phrase,)*
                };
                phrase(self, usual)
            }
        }

        impl Serialize for Runner {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let mut map = serializer.serialize_map(None)?;
                $(map.serialize_entry(stringify!($field), &<$syntax>::json(&self.$field))?;)*
                map.end()
            }
        }
    };
}

runner_keys! {
    /// The test runner whose defaults and shuffle apply.
    Profile profile: Profile = Profile::Generic, Choice, |it, _| {
        let is_named = it.profile != Profile::Generic && it.order != Order::Shuffle;
        is_named.then(|| format!("{} profile", it.profile))
    };

    /// The order of the tests, or a list of exactly those to run.
    Order order: Order = Order::Declared, TestNames, |it, _| Some(match &it.order {
        Order::Shuffle if it.profile == Profile::Generic => "shuffled".into(),
        Order::Shuffle => format!("shuffled as {} does", it.profile),
        Order::Flat => "shuffled across groups".into(),
        order => format!("{order} order"),
    });

    /// Tests at once in a process.
    Threads threads: u32 = 1, Count<1, WIDTH>, |it, _| Some(plural(it.threads.into(), "thread"));

    /// Which tests may overlap.
    Parallel parallel: Parallelism = Parallelism::All, Choice, |it, usual| {
        (it.parallel != usual.parallel).then(|| match it.parallel {
            Parallelism::Marked => "only marked tests overlap".into(),
            Parallelism::All => "unmarked tests overlap too".into(),
        })
    };

    /// Processes at once.
    Processes processes: u32 = 1, Count<1, WIDTH>, |it, usual| {
        (it.processes > 1 || usual.processes > 1).then(|| plural(it.processes.into(), "process"))
    };

    /// What a free worker takes next.
    Distribute distribute: Distribute = Distribute::Unit, Choice, |it, usual| match it.distribute {
        Distribute::Test => (it.processes > 1).then(|| "tests handed out singly".into()),
        Distribute::Unit => (usual.distribute != Distribute::Unit).then(|| "units handed out whole".into()),
    };

    /// What gets a fresh process.
    Isolate isolate: Isolate = Isolate::None, Choice, |it, usual| match it.isolate {
        Isolate::None => (usual.isolate != Isolate::None).then(|| "no fresh processes".into()),
        isolate => Some(format!("a process per {isolate}")),
    };

    /// Tasks that can work at once.
    Cores cores: Option<u32> = None, Cores, |it, _| it.cores.map(|cores| plural(cores.into(), "core"));

    /// A factor on `work`, drawn once per run.
    Load load: Option<Setting> = None, Load, |it, _| Some(format!("load {}", it.load.as_ref()?.text));

    /// The value of `now` at the start of a run.
    Clock clock: Option<Setting> = None, Offset, |it, _| Some(format!("clock {}", it.clock.as_ref()?.text));

    /// How late each timer fires, drawn anew for each.
    TimerDelay timer_delay: Option<Setting> = None, Offset, |it, _| {
        Some(format!("timers late by {}", it.timer_delay.as_ref()?.text))
    };

    /// How long a task may keep a core that another is waiting for, drawn anew for each turn.
    TimeSlice time_slice: Option<Setting> = None, Slice, |it, _| {
        Some(format!("time slices of {}", it.time_slice.as_ref()?.text))
    };

    /// Times that each process goes through its list.
    Count count: u32 = 1, Count<1, ITEMS>, |it, _| (it.count > 1).then(|| plural(it.count.into(), "pass"));

    /// Further attempts at a failed test.
    Retries retries: u32 = 0, Count<0, RETRIES>, |it, _| {
        (it.retries > 0).then(|| format!("{} at most", plural(u64::from(it.retries) + 1, "attempt")))
    };

    /// The limit for one attempt, or "none".
    Timeout timeout: Option<Nanos> = None, TimeLimit, |it, usual| limit("timeout", it.timeout, usual.timeout);

    /// Whether a body that timed out stops running.
    TimeoutStops timeout_stops: bool = true, Flag, |it, usual| {
        let then = if it.timeout_stops { "stops" } else { "runs on" };
        (it.timeout_stops != usual.timeout_stops).then(|| format!("a timed-out test {then}"))
    };

    /// The limit for a process, or "none".
    ProcessTimeout process_timeout: Option<Nanos> = None, TimeLimit, |it, usual| {
        limit("process timeout", it.process_timeout, usual.process_timeout)
    };

    /// Whether a crash first runs defers and cleanups.
    CrashUnwinds crash_unwinds: bool = false, Flag, |it, usual| {
        let verb = if it.crash_unwinds { "runs" } else { "skips" };
        (it.crash_unwinds != usual.crash_unwinds).then(|| format!("a crash {verb} teardown"))
    };

    /// What the failure of a task does once its test has ended.
    StrayFailure stray_failure: StrayFailure = StrayFailure::Crashes, Choice, |it, usual| {
        (it.stray_failure != usual.stray_failure).then(|| format!("a stray failure {}", it.stray_failure.effect()))
    };

    /// Whether a fresh process takes over after each failed attempt.
    RestartOnFailure restart_on_failure: bool = false, Flag, |it, usual| {
        let which = if it.restart_on_failure { "a" } else { "no" };
        (it.restart_on_failure != usual.restart_on_failure).then(|| format!("{which} fresh process after a failure"))
    };

    /// Which of the tasks due at one instant runs first.
    Ties ties: Ties = Ties::Random, Choice, |it, _| {
        (it.ties != Ties::Random).then(|| format!("{} armed wins ties", it.ties))
    };

    /// Whether no test starts after a failure.
    FailFast fail_fast: bool = false, Flag, |it, _| it.fail_fast.then(|| "fail fast".into());

    /// Whether an unordered conflicting access fails a test.
    Race race: bool = false, Flag, |it, _| it.race.then(|| "race detector".into());

    /// Whether a test that ends with live tasks fails.
    Leaks leaks: bool = false, Flag, |it, _| it.leaks.then(|| "leak detector".into());

    /// One share of the units, such as "2/4".
    Shard shard: Option<(u32, u32)> = None, Shard, |it, _| {
        it.shard.map(|(share, shares)| format!("shard {share}/{shares}"))
    };

    /// The tests or groups to keep, by name or glob.
    Only only: Vec<String> = Vec::new(), TestNames, |it, _| {
        (!it.only.is_empty()).then(|| format!("only {}", it.only.join(" and ")))
    };

    /// What the real tool needs to know of packages: Python's folders, or Go's modules.
    Packages packages: Vec<String> = Vec::new(), Texts, |_, _| None;

    /// The orders that the real tool is known to take too: "all", or a list of seeds, "declared" and "listed".
    RealOrders real_orders: Option<Vec<RealOrder>> = None, OrderList, |_, _| None;
}

fn limit(name: &str, limit: Option<Nanos>, usual: Option<Nanos>) -> Option<String> {
    match limit {
        Some(DEFAULT_TIMEOUT) if limit == usual => None,
        Some(limit) => Some(format!("{name} {}", format_duration(limit))),
        None => usual.map(|_| format!("no {name}")),
    }
}
