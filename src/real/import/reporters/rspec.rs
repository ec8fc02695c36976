//! rspec_junit_formatter. Groups and example are one name, and cannot be told apart again.

use super::{Lists, Reporter};
use crate::{
    real::import::{names::path, order},
    runners::Profile,
};

pub(super) static REPORTER: Reporter = Reporter {
    profile: Profile::Rspec,
    // parallel_tests adds the number of its process.
    wrote: |_, suite| suite.attributes.get("name").trim_end_matches(char::is_numeric) == "rspec",
    name: |case| {
        let file = if case.file.is_empty() { &case.class } else { &case.file };
        path([file.trim_start_matches("./"), &case.name])
    },
    lists: Lists::AsEnded,
    arrange: |logs| {
        // RSpec reports a seed even when it does not shuffle.
        let seeds_vary = logs.runs.iter().any(|run| run.seed != logs.runs[0].seed);
        if seeds_vary && !order::disagree(logs.executed()) {
            logs.runs.iter_mut().for_each(|run| run.seed = None);
        }
        order::as_listed(logs)
    },
    ..Reporter::PLAIN
};
