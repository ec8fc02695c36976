//! Mocha, which hides its retries, so that a repeated case is never one.

use super::{Reporter, generic};

pub(super) static REPORTER: Reporter = Reporter {
    wrote: |report, suite| {
        [&report.root, &suite.attributes].iter().any(|it| it.get("name") == "Mocha Tests")
    },
    correct: generic::tell_namesakes_apart,
    ..Reporter::PLAIN
};
