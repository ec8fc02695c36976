//! The table of defaults in `docs/runners.md` is the code's.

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
