//! Identifiers made from users' names.

use crate::scenario::{GroupId, Member, Scenario};
use rustc_hash::FxHashMap;

/// Hands out names that differ from each other and from some reserved words.
#[derive(Clone, Debug, Default)]
pub(super) struct Namer {
    /// Each name in use, and the last number appended to it.
    taken: FxHashMap<String, u32>,
}

impl Namer {
    /// `reserved` holds words separated by spaces.
    pub fn avoiding(reserved: &str) -> Self {
        let taken = reserved.split_whitespace().map(|word| (word.into(), 1));
        Self { taken: taken.collect() }
    }

    pub fn reserve(&mut self, name: String) {
        self.taken.entry(name).or_insert(1);
    }

    /// `wanted`, with a number after it if it is taken.
    pub fn unique(&mut self, wanted: &str) -> String {
        self.unique_among(wanted, &Self::default())
    }

    /// The same, and different from the names of an outer scope too.
    pub fn unique_among(&mut self, wanted: &str, outer: &Self) -> String {
        let mut name = wanted.to_owned();
        let mut number = self.taken.get(wanted).copied().unwrap_or(1);
        while self.taken.contains_key(&name) || outer.taken.contains_key(&name) {
            number += 1;
            name = format!("{wanted}_{number}");
        }
        self.taken.insert(wanted.into(), number);
        self.reserve(name.clone());
        name
    }
}

/// Letters and digits that every target accepts in a name, and that Python does not normalise.
fn is_portable(c: char) -> bool {
    c.is_ascii_alphanumeric()
        || matches!(c, 'À'..='Ö' | 'Ø'..='ö' | 'ø'..='į' | 'Α'..='Ρ' | 'Σ'..='ώ' | 'Ѐ'..='џ')
        || matches!(c, 'ぁ'..='ゖ' | 'ァ'..='ヺ' | 'ー' | '一'..='鿕' | '가'..='힣')
}

/// Whether `name` can stand unchanged after a letter in an identifier.
pub(super) fn is_plain(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c == '_' || is_portable(c))
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    let mut words = name.split(|c| !is_portable(c)).filter(|word| !word.is_empty()).peekable();
    let stand_in = words.peek().is_none().then_some("unnamed");
    words.chain(stand_in)
}

/// `reads the file` becomes `reads_the_file`.
pub(super) fn snake(name: &str) -> String {
    words(name).collect::<Vec<_>>().join("_")
}

/// `reads_the_file` becomes `ReadsTheFile`.
pub(super) fn pascal(name: &str) -> String {
    let capitalise = |word: &str| {
        let mut letters = word.chars();
        let first = letters.next().into_iter().flat_map(char::to_uppercase);
        first.filter(|&c| is_portable(c)).chain(letters).collect::<String>()
    };
    words(name).map(capitalise).collect()
}

/// `reads_the_file` becomes `readsTheFile`.
pub(super) fn camel(name: &str) -> String {
    let mut words = words(name);
    let first = words.next().unwrap_or_default().to_owned();
    variable(words.fold(first, |name, word| name + &pascal(word)))
}

/// Keeps a name from beginning with a digit.
pub(super) fn variable(name: String) -> String {
    if name.starts_with(|c: char| c.is_ascii_digit()) { format!("n{name}") } else { name }
}

/// A name for a folder or a file that any file system keeps distinct: lower-case ASCII, and short.
pub(super) fn file_stem(name: &str) -> String {
    let ascii: String = name.chars().filter(char::is_ascii).take(60).collect();
    variable(snake(&ascii).to_ascii_lowercase())
}

/// The last level of a `::` path.
pub(super) fn leaf(name: &str) -> &str {
    name.rsplit("::").next().unwrap_or(name)
}

/// A member's name without that of its group.
pub(super) fn own(scenario: &Scenario, group: GroupId, member: Member) -> &str {
    let name = scenario.name_of(member);
    name.strip_prefix(&format!("{}::", scenario[group].name)).unwrap_or(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_never_collide() {
        let mut namer = Namer::avoiding("type");
        let names = ["a", "a_2", "a", "type", "a_3"].map(|name| namer.unique(name));
        assert_eq!(names, ["a", "a_2", "a_3", "type_2", "a_3_2"]);
    }

    #[test]
    fn only_letters_and_digits_survive() {
        assert_eq!(pascal("say \"hi\"); drop()"), "SayHiDrop");
        assert_eq!(camel("2nd_größe"), "n2ndGröße");
        assert_eq!(snake("</>"), "unnamed");
        assert_eq!(file_stem("../Ünit Tests"), "nit_tests");
    }
}
