//! From a fact to patches that might cure it, and from those to one that does.
//!
//! The proposals are only those that an engineer would write. Many others would pass the judge, such
//! as pinning a draw or running a task inline, and cure nothing.

mod clocks;
mod early;
mod limits;
mod locks;
mod shared;
mod suite;
mod trial;
mod waits;

pub(crate) use suite::SuiteTrials;
pub(crate) use trial::Trials;

use super::{Fact, case::Case, facts::Shown, outline::Outline};
use crate::render::format::plural;
use crate::scenario::{
    Action, Document, GroupId, Hook, KeyPath, Nanos, Owner, ResourceId, SECOND, Scenario, Span,
    TestId, TextEdit, format_duration, tokens,
};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

/// The instructions that the summary of a joined patch spells out.
const MOST_SUMMARIES: usize = 6;

/// A patch that has not been tried.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Proposal {
    /// What it does, as an instruction.
    pub summary: String,
    pub edits: Vec<TextEdit>,
    /// For a higher limit, the edits for a tenth of it. A limit that has no such room is no cure.
    pub tighter: Option<Vec<TextEdit>>,
}

impl Proposal {
    fn new(summary: impl Into<String>, edits: Vec<TextEdit>) -> Self {
        Self { summary: summary.into(), edits, ..Self::default() }
    }

    /// This patch and `other` together.
    pub fn and(&self, other: &Self) -> Self {
        let mut both = self.clone();
        both.edits.extend(other.edits.iter().filter(|it| !self.edits.contains(it)).cloned());
        if !self.summary.contains(&other.summary) {
            both.summary = format!("{} {}", self.summary, other.summary).trim_start().into();
        }
        both
    }

    /// All `parts` together, however many.
    pub fn all<'a>(parts: impl Iterator<Item = &'a Self> + Clone) -> Self {
        let distinct = |edits: fn(&Self) -> &Vec<TextEdit>| {
            let all: IndexSet<_, FxBuildHasher> = parts.clone().flat_map(edits).collect();
            Vec::from_iter(all.into_iter().cloned())
        };
        let summaries: IndexSet<_, FxBuildHasher> = parts.clone().map(|it| &it.summary).collect();
        let spelled = summaries.iter().take(MOST_SUMMARIES).map(|it| Self::new(*it, Vec::new()));
        let mut summary = spelled.fold(Self::default(), |all, it| all.and(&it)).summary;
        if let more @ 1.. = summaries.len().saturating_sub(MOST_SUMMARIES) {
            summary += &format!(" The patch has {}.", plural(more as u64, "more such change"));
        }
        let has_limit = parts.clone().any(|it| it.tighter.is_some());
        let tighter = has_limit.then(|| distinct(|it| it.tighter.as_ref().unwrap_or(&it.edits)));
        Self { summary, edits: distinct(|it| &it.edits), tighter }
    }

    /// Whether it is the same kind of patch as `other`, for another test: its summary differs only in
    /// what it quotes, and in how many things that is.
    fn is_like(&self, other: &Self) -> bool {
        fn wording(proposal: &Proposal) -> impl Iterator<Item = &str> {
            let unquoted = proposal.summary.split('`').step_by(2);
            let words = unquoted.flat_map(|text| text.split([' ', ',', '.']));
            words.filter(|word| !["", "and"].contains(word))
        }
        wording(self).eq(wording(other))
    }
}

/// Makes the proposals for one case.
pub(super) struct Proposer<'a> {
    pub case: &'a Case<'a>,
    pub document: &'a Document,
    /// The tests and hooks that do the harm or, for a missing set-up, that avert it.
    pub culprits: Vec<Vec<Owner>>,
    pub resources: &'a [ResourceId],
    /// The steps of the case, and of all culprits.
    pub outline: &'a Outline<'a>,
}

impl Proposer<'_> {
    /// The proposals for each of `facts`, best first.
    pub fn proposals(&self, facts: &[Shown]) -> Vec<Proposal> {
        let is_missed = facts.iter().any(|it| it.evidence.fact == Fact::Missed);
        let mut all = Vec::new();
        let is_code_at_fault = self.blamed_code(facts).is_some();
        // Where a random value decides, timing only gives it the chance, and to change that hides it.
        let is_chance = facts[0].evidence.fact == Fact::Draw;
        for shown in if is_chance { &facts[..1] } else { facts } {
            let proposals = match shown.evidence.fact {
                Fact::Order => self.for_pollution(),
                Fact::Setup => self.for_setup(shown),
                Fact::Leak => self.for_leak(),
                Fact::Overlap if let Some(actor) = shown.step => {
                    self.turn_off(actor).into_iter().collect()
                }
                Fact::Overlap => self.for_overlap(),
                Fact::Hang => self.one_order_of_locks(),
                Fact::TooSlow => self.for_limit(shown),
                Fact::TooLate => {
                    self.later_after().into_iter().chain(self.for_late_task(shown)).collect()
                }
                Fact::TooEarly => self.for_early_task(shown, is_missed),
                Fact::Clock => self.frozen_clock().into_iter().collect(),
                Fact::Draw => self.sequence(shown),
                Fact::Missed | Fact::Never | Fact::AlwaysFails | Fact::Unknown => Vec::new(),
            };
            for proposal in proposals {
                let steps = proposal.edits.iter().filter_map(TextEdit::step);
                let code: Vec<_> = steps.filter_map(|step| self.code_at(step)).collect();
                if code.is_empty() && is_code_at_fault {
                    continue;
                }
                let is_new = all.iter().all(|known: &Proposal| known.edits != proposal.edits);
                if is_new && !proposal.edits.is_empty() && code.iter().all(|it| self.may_change(it))
                {
                    all.push(proposal);
                }
            }
        }
        all
    }

    /// The key of the code that the test runs and that the exercise says is at fault. Of several, the
    /// one with a step that decides the best of `facts`.
    pub fn blamed_code(&self, facts: &[Shown]) -> Option<KeyPath> {
        self.scenario().exercise.as_ref().filter(|it| !it.may_change.is_empty())?;
        let steps = facts.iter().filter_map(|it| it.step).chain(self.outline.written());
        steps
            .filter_map(|step| self.code_at(self.outline.span(step)))
            .find(|it| self.may_change(it))
    }

    /// The key that holds `step`, if that is part of the product and not of its tests.
    pub fn code_at(&self, step: Span) -> Option<KeyPath> {
        let mut key = self.document.key_of(step)?;
        key.truncate(2);
        ["code", "background"].contains(&key[0].as_str()).then_some(key)
    }

    fn may_change(&self, code: &KeyPath) -> bool {
        let exercise = self.scenario().exercise.as_ref();
        code[0] == "code" && exercise.is_some_and(|it| it.may_change.contains(&code[1]))
    }

    /// The step or, if it is in code that must stay, the call that leads to it.
    fn changeable(&self, step: usize) -> Option<usize> {
        let is_free = |&step: &usize| {
            self.code_at(self.outline.span(step)).is_none_or(|it| self.may_change(&it))
        };
        self.outline.lineage(step).find(is_free)
    }

    fn scenario(&self) -> &Scenario {
        self.case.scenario()
    }

    fn name(&self, resource: ResourceId) -> &str {
        &self.scenario()[resource].name
    }

    /// `wanted`, with a number if the file already has that word.
    fn new_name(&self, wanted: &str) -> String {
        let is_free = |name: &String| !self.document.has_word(name);
        let numbered = (2..).map(|number| format!("{wanted}_{number}"));
        [wanted.to_owned()].into_iter().chain(numbered).find(is_free).expect("a file is finite")
    }

    /// A new flag for each attempt at a test, and the edit that declares it.
    fn new_flag(&self, wanted: &str) -> (String, TextEdit) {
        let name = self.new_name(wanted);
        let atomic = if self.case.plan.setup.runner.race { ", atomic = true" } else { "" };
        let value = format!("{{ initial = false, scope = \"test\"{atomic} }}");
        (name.clone(), TextEdit::Set(path(["resources", &name]), value))
    }

    /// The key of a test's `setting`.
    fn test_key(&self, test: TestId, setting: &str) -> Option<KeyPath> {
        let key = self.document.key_of(self.scenario()[test].script.steps.first()?.span)?;
        Some(path(["tests", &key[1], setting]))
    }

    /// The table of the hooks of `group`, or of all tests if it has no name.
    fn hooks_key(&self, group: GroupId) -> KeyPath {
        match self.scenario()[group].name.as_str() {
            "" => path(["hooks"]),
            name => path(["groups", name]),
        }
    }

    fn hook_key(&self, group: GroupId, hook: Hook) -> KeyPath {
        [self.hooks_key(group), vec![hook.to_string()]].concat()
    }

    /// A step that waits for `condition`, far longer than a healthy run needs.
    fn wait_for(&self, condition: &str) -> String {
        let round = [30, 60, 120, 300, 600, 3600].map(|seconds| seconds * SECOND);
        let needed: Nanos = self.case.longest.saturating_mul(30);
        let patience = round.into_iter().find(|&it| it >= needed).unwrap_or(30 * self.case.ample);
        format!("wait {condition} timeout {}", format_duration(patience))
    }

    /// The text of a step after its first word, without any message.
    fn operand(&self, step: usize) -> &str {
        let step = self.outline.step(step);
        let mut words = tokens(&step.text, 0).skip(1);
        let start = words.next().map_or(step.text.len(), |(at, _)| at);
        let has_message = matches!(step.action, Action::Expect { message: Some(_), .. });
        let end = words.last().filter(|_| has_message).map_or(step.text.len(), |(at, _)| at);
        step.text[start..end].trim()
    }
}

fn path<const N: usize>(names: [&str; N]) -> KeyPath {
    names.map(str::to_owned).into()
}
