//! Real names of tests and groups, as levels of a scenario's `::` path and back again.

use crate::scenario::{Member, Scenario, separators};
use std::borrow::Cow;

/// The characters that shape a path, each with the look-alike that stands in for it.
const STAND_INS: [(&str, &str); 2] = [(":", "∶"), ("[", "［")];

/// A real name, changed if need be so that it is one level of a path.
#[cfg(feature = "real")]
pub(crate) fn as_one_level(title: &str) -> Cow<'_, str> {
    if separators(&format!("]::{title}::]")) == [1, title.len() + 3] {
        return title.into();
    }
    STAND_INS.iter().fold(title.into(), |text, (real, other)| text.replace(real, other).into())
}

/// The levels of a path.
pub(crate) fn levels(name: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    let ends = separators(name).into_iter().chain([name.len()]);
    ends.map(move |end| &name[std::mem::replace(&mut start, end + 2)..end])
}

/// The real names from below a member's unit down to itself, with `separator` between them.
pub(super) fn titles(scenario: &Scenario, member: Member, separator: &str) -> String {
    let all: Vec<_> = levels(scenario.name_of(member)).map(real_name).collect();
    all[usize::from(all.len() > 1)..].join(separator)
}

fn real_name(level: &str) -> Cow<'_, str> {
    STAND_INS.iter().fold(level.into(), |text, (real, other)| text.replace(other, real).into())
}
