//! The tables of defaults and abilities in `docs/runners.md` are the code's.

use flakesim::{
    runners::Profile,
    scenario::{Nanos, SECOND},
};
use strum::IntoEnumIterator;

#[test]
fn the_manual_has_each_profiles_defaults() {
    let manual = std::fs::read_to_string("docs/runners.md").unwrap();
    let limit = |nanos: Option<Nanos>| match nanos.map(|nanos| nanos / SECOND) {
        None => "none".into(),
        Some(seconds @ ..60) => format!("{seconds}s"),
        Some(seconds) => format!("{}m", seconds / 60),
    };
    for profile in Profile::iter() {
        let runner = profile.defaults();
        let cells = [
            format!("`{profile}`"),
            runner.order.to_string(),
            runner.processes.to_string(),
            runner.isolate.to_string(),
            runner.distribute.to_string(),
            runner.threads.to_string(),
            runner.parallel.to_string(),
            limit(runner.timeout),
            runner.timeout_stops.to_string(),
            limit(runner.process_timeout),
            runner.crash_unwinds.to_string(),
        ];
        let row = format!("| {} |", cells.join(" | "));
        assert!(manual.lines().any(|line| line == row), "missing: {row}");
    }
}

#[test]
fn the_manual_has_each_profiles_abilities() {
    let manual = std::fs::read_to_string("docs/runners.md").unwrap();
    for profile in Profile::iter() {
        let runner = profile.defaults();
        let abilities = [
            runner.can_use_threads(),
            runner.can_use_processes(),
            runner.can_repeat(),
            runner.can_shuffle(),
            runner.can_detect_races(),
        ];
        let cells = abilities.map(|can| if can { "yes" } else { "no" }).join(" | ");
        let row = format!("| `{profile}` | {cells} | {} |", runner.stray_failure);
        assert!(manual.lines().any(|line| line == row), "missing: {row}");
    }
}
