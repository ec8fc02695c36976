//! Go packages for `go test`.

mod control;
mod expression;
mod format;
mod function;
mod layout;
mod package;
mod queues;
mod steps;
mod timing;

pub(super) use layout::{fits_test_main, plan};

use super::File;
use crate::scenario::{GroupId, Scenario};

/// The source of a scenario that [`plan`] has arranged.
pub(super) fn files(scenario: &Scenario) -> Vec<File> {
    let mut files = vec![File::new("go.mod", "module example.test/flake\n\ngo 1.22\n")];
    for unit in scenario[GroupId::ROOT].subgroups() {
        let folder = format!("{}/", scenario[unit].name);
        let sources = package::files(scenario, unit).into_iter();
        files.extend(sources.map(|file| File { path: folder.clone() + &file.path, ..file }));
    }
    files
}
