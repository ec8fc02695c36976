//! Patches for a task that is too early: the test is ready first, or holds the task back.

use super::{Proposal, Proposer};
use crate::{
    lab::diagnose::facts::{Flip, Shown},
    scenario::{TextEdit, analysis::Pause, tokens},
};

impl Proposer<'_> {
    pub(super) fn for_early_task(&self, shown: &Shown, is_missed: bool) -> Vec<Proposal> {
        let (outline, mut proposals) = (self.outline, Vec::new());
        let Some(Flip { first: late, second: early }) = shown.flip else {
            proposals.extend(self.case.check.and_then(|check| self.watch_instead_of_poll(check)));
            let ends = outline.spawns().into_iter().map(|spawn| outline.tree(spawn).end - 1);
            proposals.extend(ends.flat_map(|step| self.fake_timers(step, None)));
            return proposals;
        };
        proposals.extend(self.for_lost_signal(late, early));
        proposals.extend(self.watch_instead_of_poll(late));
        let moved = self.before_spawn(late, early);
        if is_missed || outline.does(late).sets.is_some() {
            proposals.extend(moved.clone());
        }
        proposals.extend(self.fake_timers(early, shown.flip));
        if outline.task(late).is_none()
            && outline.in_loop(early).is_none()
            && outline.in_loop(late).is_none()
        {
            proposals.extend(self.hold_task(late, early).into_iter().flatten());
        }
        proposals.extend(moved);
        proposals
    }

    /// For a `wait for` that begins after its `notify`: a listener that is there first, or a flag.
    pub(super) fn for_lost_signal(&self, wait: usize, notify: usize) -> Vec<Proposal> {
        let outline = self.outline;
        let Some(Pause::Signal(_)) = outline.does(wait).pause else {
            return Vec::new();
        };
        let text = &outline.step(wait).text;
        let limit =
            tokens(text, 0).find(|(_, word)| *word == "timeout").map_or(text.len(), |(at, _)| at);
        let ((flag, declaration), (listen, limit)) =
            (self.new_flag("signalled"), text.split_at(limit));
        let waits =
            TextEdit::Replace(outline.span(wait), format!("wait {flag} {limit}").trim_end().into());
        let with = |summary: &str, edit| {
            Proposal::new(summary, vec![declaration.clone(), waits.clone(), edit])
        };

        let start =
            outline.earlier(wait).into_iter().find(|&step| outline.tree(step).contains(&notify));
        let listener = format!("spawn {{ {}; write {flag} = true }}", listen.trim_end());
        let first = start.map(|start| {
            with(
                "Listen for the signal before starting what gives it.",
                TextEdit::Before(outline.span(start), listener),
            )
        });
        let kept = TextEdit::After(outline.span(notify), format!("write {flag} = true"));
        first
            .into_iter()
            .chain([with(
                "Keep the signal in a flag, which cannot be missed, and wait for that.",
                kept,
            )])
            .collect()
    }

    fn watch_instead_of_poll(&self, step: usize) -> Option<Proposal> {
        let text = &self.outline.step(step).text;
        matches!(self.outline.does(step).pause, Some(Pause::Poll(_))).then_some(())?;
        let mut rest = tokens(text, 0).skip_while(|(_, word)| *word != "every");
        let start = rest.next()?.0;
        let end = rest
            .find(|(_, word)| *word == "timeout" || word.starts_with(['"', '\'']))
            .map_or(text.len(), |(at, _)| at);
        let edit = TextEdit::Replace(
            self.outline.span(step),
            format!("{}{}", &text[..start], &text[end..]).trim_end().into(),
        );
        Some(Proposal::new("Wait for the change itself, as a poll can miss it.", vec![edit]))
    }

    /// The test takes step `late` before it starts the task that has step `early`.
    fn before_spawn(&self, late: usize, early: usize) -> Option<Proposal> {
        let (outline, late) = (self.outline, self.changeable(late)?);
        let spawn =
            outline.earlier(late).into_iter().find(|&step| outline.tree(step).contains(&early))?;
        if outline.has(late, |it| it.checks || it.waits()) {
            return None;
        }
        let edits = vec![
            TextEdit::Before(outline.span(spawn), self.document.whole_step(outline.span(late))?),
            TextEdit::Remove(outline.span(late)),
        ];
        Some(Proposal::new(
            format!("Run {} before the task is started.", outline.quote(late)),
            edits,
        ))
    }

    /// The task stops before step `early` until the test has taken step `late`.
    fn hold_task(&self, late: usize, early: usize) -> Option<Vec<Proposal>> {
        let (outline, (gate, declaration)) = (self.outline, self.new_flag("may_go_on"));
        let summary = format!(
            "Hold the task before {} until the test has run {}.",
            outline.quote(early),
            outline.quote(late)
        );
        let place = self.changeable(late)?;
        let open = TextEdit::After(outline.span(place), format!("write {gate} = true"));
        let held = Proposal::new(
            summary,
            vec![declaration, TextEdit::Before(outline.span(early), format!("wait {gate}")), open],
        );
        let waits = if self.checks_a_task(late) {
            self.waiting(place, self.operand(late))
        } else {
            Vec::new()
        };
        // What the task does after the gate, the test must then wait for.
        let check = self.case.check.filter(|&check| check != late && self.checks_a_task(check));
        let joins = check
            .and_then(|it| self.changeable(it))
            .map(|it| self.instead_of_guessing(it, "join", "Wait for it to end"));
        let more = waits.iter().chain(joins.iter().flatten()).map(|it| held.and(it));
        Some([held.clone()].into_iter().chain(more).collect())
    }
}
