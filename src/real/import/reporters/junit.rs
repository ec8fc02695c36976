//! JUnit's console launcher, and Maven's Surefire, which lists attempts inside a case.

use super::{Reporter, generic};
use crate::runners::Profile;

pub(super) static REPORTER: Reporter = Reporter {
    profile: Profile::Junit,
    wrote: |_, suite| {
        suite.attributes.get("name") == "JUnit Jupiter"
            || suite.attributes.values().any(|value| value.contains("/surefire-test-report"))
            || suite.attributes.values().any(|value| value.contains("/failsafe-test-report"))
    },
    correct: generic::tell_namesakes_apart,
    ..Reporter::PLAIN
};
