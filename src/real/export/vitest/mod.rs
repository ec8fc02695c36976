//! TypeScript files for Vitest.

mod assertions;
mod expression;
mod file;
mod hooks;
mod layout;
mod steps;
mod waiting;

pub(super) use layout::plan;

use super::File;
use crate::scenario::{GroupId, Scenario};
use std::collections::BTreeSet;

/// Each helper's name, its source, and the later helper that it imports.
const HELPERS: [(&str, &str, Option<&str>); 7] = [
    ("locks", include_str!("helpers/locks.ts"), Some("timing")),
    ("numbers", include_str!("helpers/numbers.ts"), None),
    ("queues", include_str!("helpers/queues.ts"), Some("timing")),
    ("signals", include_str!("helpers/signals.ts"), Some("timing")),
    ("tables", include_str!("helpers/tables.ts"), None),
    ("timing", include_str!("helpers/timing.ts"), Some("timers")),
    ("timers", include_str!("helpers/timers.ts"), None),
];

/// The source of a scenario that [`plan`] has arranged.
pub(super) fn files(scenario: &Scenario) -> Vec<File> {
    let mut files = vec![
        File::new("package.json", include_str!("helpers/package.json")),
        File::new("tsconfig.json", include_str!("helpers/tsconfig.json")),
        File::new("vitest.config.ts", config(scenario)),
    ];
    let mut used = BTreeSet::new();
    for unit in scenario[GroupId::ROOT].subgroups() {
        let file = file::TestFile::new(scenario, unit);
        used.extend(file.imports.keys().copied());
        files.push(File::new(&scenario[unit].name, file.text()));
    }
    for (name, text, import) in HELPERS {
        if used.contains(name) {
            used.extend(import);
            files.push(File::new(format!("helpers/{name}.ts"), text));
        }
    }
    files
}

fn config(scenario: &Scenario) -> String {
    let limit = expression::time_limit(scenario.runner.timeout);
    format!(
        "import {{ defineConfig }} from \"vitest/config\";\n\n\
         export default defineConfig({{\n  test: {{ testTimeout: {limit}, hookTimeout: {limit} }},\n}});\n"
    )
}
