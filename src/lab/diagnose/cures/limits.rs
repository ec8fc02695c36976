//! Patches for a test that is too slow for a limit, and for ids that collide.

use super::{Proposal, Proposer, path};
use crate::{
    lab::diagnose::{facts::Shown, outline::writes},
    scenario::{
        Action, DEFAULT_TIMEOUT, Distribution, ExprKind, Hook, Nanos, ResourceId, SECOND, Step,
        TextEdit, Type, format_duration, parse_duration, tokens,
    },
    sim::Cause,
};

/// How many times as long a raised limit is: at first, and as a last resort.
const RAISE: Nanos = 30;
const RAISE_MORE: Nanos = 300;

impl Proposer<'_> {
    pub(super) fn for_limit(&self, shown: &Shown) -> Vec<Proposal> {
        if !self.case.is_out_of_time() {
            return self.frozen_clock().into_iter().collect();
        }
        let proposals = [
            shown.step.and_then(|slow| self.warm_up(slow)),
            self.higher_limit(RAISE),
            shown.step.and_then(|slow| self.fake(slow)),
            self.higher_limit(RAISE_MORE),
        ];
        proposals.into_iter().flatten().collect()
    }

    /// Slow work that is done only if nobody has done it yet moves to a hook, which has no limit.
    fn warm_up(&self, slow: usize) -> Option<Proposal> {
        let outline = self.outline;
        let is_lazy = |&step: &usize| {
            let Action::If { condition, .. } = &outline.step(step).action else {
                return false;
            };
            let is_shared =
                |id: &ResourceId| self.scenario().runner.shares(self.scenario()[*id].scope);
            let mut flags = condition.resources().into_iter().filter(is_shared);
            flags.any(|id| outline.has(step, |it| writes(it, id)))
        };
        let steps = self.document.whole_step(outline.span(outline.lineage(slow).find(is_lazy)?))?;
        let edit = TextEdit::Append(
            self.hook_key(self.scenario()[self.case.test].group, Hook::BeforeAll),
            steps,
        );
        Some(Proposal::new(
            "Do the slow first-time work in a `before_all`, outside the time limit.",
            vec![edit],
        ))
    }

    fn higher_limit(&self, times: Nanos) -> Option<Proposal> {
        let (case, scenario) = (self.case, self.scenario());
        match case.cause()? {
            Cause::Timeout => {
                let key = self.test_key(case.test, "timeout")?;
                let edit = |limit: &str| TextEdit::set_text(key.clone(), limit);
                raised(times, scenario[case.test].timeout?, "the test's time limit", &edit)
            }
            Cause::ProcessTimeout => {
                let edit =
                    |limit: &str| TextEdit::set_text(path(["runner", "process_timeout"]), limit);
                raised(times, scenario.runner.process_timeout?, "the process's time limit", &edit)
            }
            _ => {
                let Step { text, span, .. } = self.outline.step(case.check?);
                let mut rest = tokens(text, 0).skip_while(|(_, word)| *word != "timeout").skip(1);
                let start = rest.next()?.0;
                let end = rest.find(|(_, word)| *word == "every" || word.starts_with(['"', '\'']));
                let end = text[..end.map_or(text.len(), |(at, _)| at)].trim_end().len();
                let old = parse_duration(&text[start..end]).unwrap_or(case.failure.event.time);
                let edit = |limit: &str| {
                    TextEdit::Replace(*span, format!("{}{limit}{}", &text[..start], &text[end..]))
                };
                raised(times, old, "the timeout", &edit)
            }
        }
    }

    /// For a test that fails in the `after` of a `select`, which is then its time limit.
    pub(super) fn later_after(&self) -> Option<Proposal> {
        let select = self.outline.after_of(self.case.check?)?;
        let (step, old) = (
            self.outline.span(select),
            self.outline.does(select).expressions().next()?.constant()?,
        );
        let text = self.document.whole_step(step)?;
        let (_, from) = tokens(&text, 0).skip_while(|(_, word)| *word != "after").nth(1)?;
        raised(RAISE, old, "the time of `after`", &|to| TextEdit::Rename {
            step,
            from: from.into(),
            to: to.into(),
        })
    }

    /// A pause that has no upper bound stands for a real service or a backoff.
    fn fake(&self, slow: usize) -> Option<Proposal> {
        let step = self.outline.step(slow);
        let varies = matches!(&step.action, Action::Sleep(time) if time.constant().is_none());
        let summary = format!(
            "Replace what {} waits for by a fake that answers at once.",
            self.outline.quote(slow)
        );
        varies
            .then(|| Proposal::new(summary, vec![TextEdit::Replace(step.span, "sleep 1ms".into())]))
    }

    /// Ids come from a counter, if what fails the test is that two draws are the same.
    pub(super) fn sequence(&self, shown: &Shown) -> Vec<Proposal> {
        let step = shown
            .step
            .filter(|_| shown.evidence.control.is_none())
            .map(|step| self.outline.step(step));
        let proposal = step.and_then(|step| {
            let (Action::Read { value, .. } | Action::Write { value, .. }) = &step.action else {
                return None;
            };
            let is_id = value.ty == Type::Integer
                && matches!(value.kind, ExprKind::Draw(Distribution::Uniform, _));
            let (equals, _) =
                tokens(&step.text, 0).find(|(_, word)| *word == "=").filter(|_| is_id)?;
            let counter = self.new_name("last_id");
            let steps = format!("write {counter} += 1; {}= {counter}", &step.text[..equals]);
            let edits = vec![
                TextEdit::Set(path(["resources", &counter]), "0".into()),
                TextEdit::Replace(step.span, steps),
            ];
            Some(Proposal::new(
                "Take the values from a counter, so that no two are the same.",
                edits,
            ))
        });
        proposal.into_iter().collect()
    }
}

/// A limit that is so many `times` as high as `old`, or as a second, and that `edit` writes.
fn raised(
    times: Nanos,
    old: Nanos,
    what: &str,
    edit: &dyn Fn(&str) -> TextEdit,
) -> Option<Proposal> {
    let new = old.max(SECOND).checked_mul(times)?;
    if times > RAISE && new > DEFAULT_TIMEOUT {
        return None;
    }
    let [new, tenth] = [new, new / 10].map(format_duration);
    let summary = format!(
        "Raise {what} to {new}: a limit is there to end a hang, and costs nothing in a run that passes."
    );
    Some(Proposal { tighter: Some(vec![edit(&tenth)]), ..Proposal::new(summary, vec![edit(&new)]) })
}
