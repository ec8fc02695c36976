//! `[exercise]`

use super::{Loader, fields::Fields};
use crate::scenario::{
    Exercise,
    document::{Node, Table},
    error::{Checked, Problem},
    keys,
    load::Reader,
    suggest::unknown,
};

impl Loader<'_> {
    pub(super) fn exercise(&mut self, file: Fields, root: &Table) -> Option<Exercise> {
        let node = file.get("exercise")?;
        let fields = self.fields(Some(node), keys::EXERCISE);
        if node.as_table().is_some() && fields.get("task").is_none() {
            self.report(|| Problem::new(node.key, "an exercise needs a `task`"));
        }
        let code = root.get("code").and_then(Node::as_table);
        let hints = self.read(fields, "hints", Reader::strings);
        let may_change = self.read(fields, "may_change", |reader, node| {
            let entries = reader.list(node, "a list of strings")?;
            entries.iter().map(|entry| code_name(entry, code)).collect()
        });
        Some(Exercise {
            task: self.read(fields, "task", Reader::string)?,
            hints: hints.unwrap_or_default(),
            may_change: may_change.unwrap_or_default(),
        })
    }
}

/// The `NAME` of a `"code.NAME"`, which must be in `code`.
fn code_name(entry: &Node, code: Option<&Table>) -> Checked<String> {
    let Some(name) = entry.text()?.strip_prefix("code.") else {
        let problem = entry.expected("`code.` and a name from `[code]`");
        return Err(problem.help("a fix may always change what is outside `[code]`"));
    };
    if code.is_some_and(|code| code.contains_key(name)) {
        return Ok(name.to_owned());
    }
    let known = code.into_iter().flat_map(Table::keys).map(|name| &**name);
    Err(unknown("entry of `[code]`", name, known).at(entry.span))
}
