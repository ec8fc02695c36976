//! Playwright Test. A suite is one file under one project, which stands in its `hostname`.

use super::{Lists, Reporter};
use crate::{real::import::names::path, runners::Profile};

pub(super) static REPORTER: Reporter = Reporter {
    profile: Profile::Playwright,
    wrote: |report, suite| {
        let file = suite.attributes.get("name").trim_end_matches('x');
        report.root.find("id").is_some() && (file.ends_with("js") || file.ends_with("ts"))
    },
    correct: |report, _| {
        for suite in &mut report.suites {
            let project = suite.attributes.get("hostname");
            for case in suite.cases.iter_mut().filter(|_| !project.is_empty()) {
                case.class = format!("{} [{project}]", case.class);
                // An option repeats the project before each name.
                if let Some(title) = case.name.strip_prefix(&format!("[{project}] ")) {
                    case.name = title.into();
                }
            }
        }
    },
    name: |case| path([&*case.class].into_iter().chain(case.name.split(" › "))),
    lists: Lists::AsDeclared,
    ..Reporter::PLAIN
};
