//! The tree of groups that the `::` in test names describes.

use crate::scenario::{
    Group, GroupId, Member, Span, Test, TestId,
    document::within_limit,
    error::{Checked, Problem, quote},
    limits,
};
use rustc_hash::FxHashMap;

/// Groups and tests in the order in which the file first names them.
pub struct GroupTree<'a> {
    pub groups: Vec<Group>,
    pub tests: Vec<Test>,
    /// The unnamed unit is here under the empty name.
    by_name: FxHashMap<&'a str, GroupId>,
    name_bytes: usize,
}

impl<'a> GroupTree<'a> {
    pub fn new() -> Self {
        Self {
            groups: vec![Group::default()],
            tests: Vec::new(),
            by_name: FxHashMap::default(),
            name_bytes: 0,
        }
    }

    pub fn group(&self, name: &str) -> Option<GroupId> {
        self.by_name.get(name).copied().filter(|_| !name.is_empty())
    }

    /// The innermost group and the unit of the test called `name`, which are made if they are new.
    pub fn place(&mut self, name: &'a str, span: Span) -> Checked<(GroupId, GroupId)> {
        let mut ends = separators(name);
        within_limit(ends.len(), limits::GROUP_DEPTH, "levels of groups", span)?;
        let starts = std::iter::once(0).chain(ends.iter().map(|end| end + 2));
        if starts.zip(ends.iter().chain([&name.len()])).any(|(start, &end)| start == end) {
            let message = format!("the test name {} is empty or has an empty part", quote(name));
            return Err(
                Problem::new(span, message).help("`::` stands between a group and its member")
            );
        }
        if ends.is_empty() {
            ends.push(0);
        }
        let unit = self.enter(&name[..ends[0]], GroupId::ROOT, span)?;
        let group = ends[1..]
            .iter()
            .try_fold(unit, |parent, &end| self.enter(&name[..end], parent, span))?;
        Ok((group, unit))
    }

    fn enter(&mut self, name: &'a str, parent: GroupId, span: Span) -> Checked<GroupId> {
        if let Some(&known) = self.by_name.get(name) {
            return Ok(known);
        }
        within_limit(self.groups.len(), limits::ITEMS, "groups", span)?;
        self.count_name_bytes(name.len(), span)?;
        let id = GroupId(self.groups.len() as u32);
        self.by_name.insert(name, id);
        self.groups[parent.index()].members.push(Member::Group(id));
        self.groups.push(Group { name: name.to_owned(), parent: Some(parent), ..Group::default() });
        Ok(id)
    }

    /// Checks that there is room for the test called `name`, or for its numbered `copies`.
    pub fn reserve(&mut self, name: &str, copies: Option<u32>, span: Span) -> Checked<()> {
        let count = copies.unwrap_or(1) as usize;
        within_limit(self.tests.len() + count, limits::ITEMS, "tests", span)?;
        let suffixes = (1..=copies.unwrap_or(0)).map(|copy| 2 + copy.ilog10() as usize).sum();
        self.count_name_bytes(name.len().saturating_mul(count).saturating_add(suffixes), span)
    }

    fn count_name_bytes(&mut self, bytes: usize, span: Span) -> Checked<()> {
        self.name_bytes = self.name_bytes.saturating_add(bytes);
        within_limit(self.name_bytes, limits::NAME_BYTES as u32, "bytes in all names", span)
    }

    pub fn add(&mut self, test: Test) {
        let id = TestId(self.tests.len() as u32);
        self.groups[test.group.index()].members.push(Member::Test(id));
        self.tests.push(test);
    }

    /// Renumbers the tests so that each group's stand together.
    pub fn finish(mut self) -> (Vec<Group>, Vec<Test>) {
        let mut unplaced: Vec<_> = self.tests.into_iter().map(Some).collect();
        let mut placed = Vec::with_capacity(unplaced.len());
        gather(&mut self.groups, GroupId::ROOT, &mut unplaced, &mut placed);
        (self.groups, placed)
    }
}

fn gather(
    groups: &mut [Group],
    group: GroupId,
    unplaced: &mut [Option<Test>],
    placed: &mut Vec<Test>,
) {
    let first = placed.len() as u32;
    let mut members = std::mem::take(&mut groups[group.index()].members);
    for member in &mut members {
        match member {
            Member::Group(inner) => gather(groups, *inner, unplaced, placed),
            Member::Test(id) => {
                let test = unplaced[id.index()].take();
                *id = TestId(placed.len() as u32);
                placed.extend(test);
            }
        }
    }
    let group = &mut groups[group.index()];
    (group.members, group.tests) = (members, first..placed.len() as u32);
}

/// Where each `::` of a name is. One between brackets, as in `test_host[::1]`, is only text.
pub(crate) fn separators(name: &str) -> Vec<usize> {
    let bytes = name.as_bytes();
    let last_closing = name.rfind(']').unwrap_or(0);
    let (mut found, mut at, mut in_brackets) = (Vec::new(), 0, false);
    while at < bytes.len() {
        match bytes[at] {
            b'[' => in_brackets = at < last_closing,
            b']' => in_brackets = false,
            b':' if !in_brackets && bytes.get(at + 1) == Some(&b':') => {
                found.push(at);
                at += 1;
            }
            _ => {}
        }
        at += 1;
    }
    found
}
