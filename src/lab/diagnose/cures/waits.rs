//! Patches for a task that is too late: the test waits for it.

use super::{Proposal, Proposer};
use crate::{
    lab::diagnose::{
        facts::{Flip, Shown},
        outline::{read_by, reads, touches, writes},
    },
    scenario::{Action, Change, ResourceId, TextEdit, Type, analysis::sorted_set, edit::Edit},
};

impl Proposer<'_> {
    pub(super) fn for_late_task(&self, shown: &Shown) -> Vec<Proposal> {
        let (outline, mut proposals) = (self.outline, Vec::new());
        proposals.extend(shown.flip.and_then(|flip| self.capture(flip)));
        let needy = shown.flip.map(|flip| flip.second).or_else(|| self.last_step_that_needs_time());
        let Some(needy) = needy else {
            return proposals;
        };
        proposals.extend(
            shown.flip.into_iter().flat_map(|it| self.for_lost_signal(it.first, it.second)),
        );
        if let Some(task) = outline.task(needy) {
            // A task that sleeps and then looks is a timer, and to hold that back would defeat it.
            let is_timer = self.timer_before(needy).is_some();
            let flip = shown.flip.filter(|flip| !is_timer && self.is_read_after(*flip));
            let ready = flip.and_then(|flip| self.written_condition(flip.first));
            let place =
                if Some(needy) == self.case.check { Some(needy) } else { self.changeable(task) };
            if let Some((ready, place)) = ready.zip(place) {
                proposals.extend(self.waiting(place, &ready));
            }
            proposals.extend(self.fake_timers(needy, shown.flip));
            return proposals;
        }
        if self.ends_in_a_race(needy) {
            return proposals;
        }
        let Some(place) = self.changeable(needy) else {
            return proposals;
        };
        proposals.extend(shown.flip.and_then(|flip| self.wait_in_hook(flip)));
        let condition = self.operand(needy);
        match outline.step(needy).action {
            Action::Expect { .. } => {
                let own = self.waiting(place, condition);
                let later = outline
                    .siblings(place)
                    .into_iter()
                    .filter(|&step| step > place && self.checks_a_task(step));
                let wait =
                    |step| TextEdit::Before(outline.span(step), self.wait_for(self.operand(step)));
                let later = Proposal::new(
                    "Do the same for the checks that follow.",
                    later.map(wait).collect(),
                );
                proposals.extend(
                    own.iter().take(1).filter(|_| !later.edits.is_empty()).map(|it| it.and(&later)),
                );
                proposals.extend(own);
            }
            Action::If { .. } => {
                let opposite = condition
                    .strip_prefix("not ")
                    .map_or_else(|| format!("not ({condition})"), Into::into);
                proposals.extend(
                    // A sleep before a guarded action is seldom there only to wait for the guard.
                    [condition, &opposite].into_iter().flat_map(|it| self.waiting(place, it).pop()),
                );
            }
            Action::Advance(_) => {
                let before_timer =
                    shown.flip.and_then(|it| outline.earlier(it.first).first().copied());
                let started = before_timer.and_then(|step| self.written_condition(step));
                proposals.extend(started.into_iter().flat_map(|it| self.waiting(place, &it)));
            }
            _ => {}
        }
        let ready = shown.flip.and_then(|flip| {
            // A task that had to look first shows that it has by its next write.
            let is_next = outline.tree(flip.first).len() > 1;
            let write = if self.is_read_after(flip) {
                Some(flip.first)
            } else {
                is_next.then_some(flip.first + 1)
            };
            self.written_condition(write?)
        });
        proposals.extend(ready.into_iter().flat_map(|it| self.waiting(place, &it)));
        let name = shown.step.and_then(|step| outline.task_name(outline.task(step)?));
        let (join, who) =
            name.map_or(("join".into(), "the test's tasks"), |name| (format!("join {name}"), name));
        let summary = format!("Wait for {who} to end before {}", outline.quote(place));
        proposals.extend(self.instead_of_guessing(place, &join, &summary));
        proposals.extend(
            shown.flip.and_then(|flip| self.handshake(flip.first, place)).into_iter().flatten(),
        );
        proposals.extend(self.join_in_code(shown.step));
        proposals
    }

    /// Whether the test goes on failing in some runs, but not all, once every task has had its time
    /// before `step`. The tasks then race each other, and a wait would only catch a passing moment.
    fn ends_in_a_race(&self, step: usize) -> bool {
        let case = self.case;
        let setup = case.plan.setup.with(Edit::NoLimits).with(case.hold(&[step], case.ample));
        let seeds = case.failing.iter().chain(&case.passing);
        let gone = case.under(&setup, |prober| {
            seeds.map(|&seed| case.is_gone(prober, seed)).collect::<Result<Vec<_>, _>>()
        });
        Some(step) == case.check
            && gone.is_some_and(|gone| gone.contains(&true) && gone.contains(&false))
    }

    fn last_step_that_needs_time(&self) -> Option<usize> {
        let (case, outline) = (self.case, &self.case.outline);
        let uses_state = |&step: &usize| {
            outline.task(step).is_none()
                && self.task_state().iter().any(|&id| touches(&outline.does(step), id))
        };
        let mut steps = outline.written().into_iter().rev().filter(uses_state);
        steps.find(|&step| {
            case.is_ended_by(
                &case.plan.setup.with(Edit::NoLimits).with(case.hold(&[step], case.ample)),
            )
        })
    }

    /// The resources that tasks read or write.
    fn task_state(&self) -> Vec<ResourceId> {
        let outline = self.outline;
        let steps = outline
            .spawns()
            .into_iter()
            .flat_map(|spawn| outline.tree(spawn))
            .map(|step| outline.does(step));
        sorted_set(steps.flat_map(|it| {
            read_by(&it).into_iter().chain(it.writes.map(|(place, _)| place.resource))
        }))
    }

    pub(super) fn checks_a_task(&self, step: usize) -> bool {
        let outline = self.outline;
        let is_written =
            |id| outline.spawns().into_iter().any(|it| outline.has(it, |it| writes(it, id)));
        matches!(&outline.step(step).action, Action::Expect { condition, .. } if condition.resources().into_iter().any(is_written))
    }

    fn is_read_after(&self, Flip { first, second }: Flip) -> bool {
        let written = self.outline.does(first).writes;
        written.is_some_and(|(place, _)| reads(&self.outline.does(second), place.resource))
    }

    /// The `sleep` of a fixed length that a task takes before `step`.
    pub(super) fn timer_before(&self, step: usize) -> Option<usize> {
        let outline = self.outline;
        let task = outline.task(step)?;
        let is_timer = |&step: &usize| {
            matches!(&outline.step(step).action, Action::Sleep(time) if !time.is_volatile())
                && outline.task(step) == Some(task)
        };
        (task..=step).rfind(is_timer)
    }

    /// What holds once `step` has run, if it writes a constant.
    pub(super) fn written_condition(&self, step: usize) -> Option<String> {
        let Action::Write { place, change: Change::Set, value } = &self.outline.step(step).action
        else {
            return None;
        };
        let (name, word) =
            (self.name(place.resource), value.constant().filter(|_| place.key.is_none())?);
        Some(match (value.ty, word) {
            (Type::Bool, 0) => format!("not {name}"),
            (Type::Bool, _) => name.into(),
            _ => format!("{name} == {}", self.scenario().show_value(value.ty, word)),
        })
    }

    pub(super) fn waiting(&self, place: usize, condition: &str) -> Vec<Proposal> {
        self.instead_of_guessing(
            place,
            &self.wait_for(condition),
            &format!("Wait until `{condition}` holds"),
        )
    }

    /// Puts `steps` before `place`: in place of the sleeps that guess at a task's time, or after them.
    pub(super) fn instead_of_guessing(
        &self,
        place: usize,
        steps: &str,
        summary: &str,
    ) -> Vec<Proposal> {
        let outline = self.outline;
        let only_sleeps = |step: usize| {
            let does_more = |step: usize| {
                let step = outline.step(step);
                !matches!(
                    step.action,
                    Action::Sleep(_)
                        | Action::Read { .. }
                        | Action::If { .. }
                        | Action::While { .. }
                        | Action::Repeat { .. }
                )
            };
            // A sleep of a random length stands for something that the test does, and is no guess.
            let is_guess =
                |it| matches!(&outline.step(it).action, Action::Sleep(time) if !time.is_volatile());
            outline.tree(step).any(is_guess) && !outline.tree(step).any(does_more)
        };
        let passive = |&step: &usize| !outline.has(step, |it| it.spawns() || it.writes.is_some());
        let guesses = outline
            .earlier(place)
            .into_iter()
            .take_while(passive)
            .filter(|&step| only_sleeps(step));
        let wait = TextEdit::Before(outline.span(place), steps.into());
        let counter = |step: usize| {
            let before = *outline.earlier(step).first().filter(|_| outline.tree(step).len() > 1)?;
            matches!(&outline.step(before).action, Action::Read { value, .. } if value.constant().is_some()).then_some(before)
        };
        let removed = guesses.flat_map(|step| counter(step).into_iter().chain([step]));
        let mut edits: Vec<_> = removed.map(|step| TextEdit::Remove(outline.span(step))).collect();
        let kept = Proposal::new(format!("{summary}."), vec![wait.clone()]);
        if edits.is_empty() {
            return vec![kept];
        }
        edits.push(wait);
        vec![Proposal::new(format!("{summary}, instead of sleeping."), edits), kept]
    }

    /// A hook that starts the task and then sleeps waits instead, for all its tests.
    fn wait_in_hook(&self, flip: Flip) -> Option<Proposal> {
        let outline = self.outline;
        let [hook, needy] = [flip.first, flip.second].map(|step| outline.sites[step].id.owner);
        let last = *outline.top(hook).last().filter(|_| hook != needy && hook.test().is_none())?;
        let ready = self.written_condition(flip.first).filter(|_| self.is_read_after(flip))?;
        let summary = format!("Wait in the set-up until `{ready}` holds, instead of sleeping.");
        let edit = TextEdit::Replace(outline.span(last), self.wait_for(&ready));
        matches!(outline.step(last).action, Action::Sleep(_))
            .then(|| Proposal::new(summary, vec![edit]))
    }

    /// The code that starts the late task waits for it, where the exercise lets it change.
    fn join_in_code(&self, late: Option<usize>) -> Option<Proposal> {
        let spawn = self.outline.task(late?)?;
        let code = self.code_at(self.outline.span(spawn))?;
        let edit = TextEdit::After(
            self.outline.span(*self.outline.siblings(spawn).last()?),
            "join".into(),
        );
        Some(Proposal::new(
            format!("Make `{}` wait for its task before it returns.", code[1]),
            vec![edit],
        ))
    }

    /// The task says when it has got past `step`, and the test waits for that before `place`.
    fn handshake(&self, step: usize, place: usize) -> Option<Vec<Proposal>> {
        self.outline.task(step)?;
        let (flag, declaration) = self.new_flag("task_ready");
        let summary = format!(
            "Let the task say when it has run {}, and wait for that",
            self.outline.quote(step)
        );
        let mut proposals = self.instead_of_guessing(place, &self.wait_for(&flag), &summary);
        // The block of an `if` may itself wait for the test.
        let signal = if self.outline.has(step, |it| it.waits()) && self.outline.tree(step).len() > 1
        {
            TextEdit::Before(self.outline.span(step + 1), format!("write {flag} = true"))
        } else {
            TextEdit::After(self.outline.span(step), format!("write {flag} = true"))
        };
        proposals.iter_mut().for_each(|it| it.edits.extend([declaration.clone(), signal.clone()]));
        Some(proposals)
    }

    /// A task that is started in a loop gets its own copy of a value that the loop goes on to change.
    fn capture(&self, Flip { first: reader, second: writer }: Flip) -> Option<Proposal> {
        let outline = self.outline;
        let (spawn, (place, _)) = (outline.task(reader)?, outline.does(writer).writes?);
        let (id, the_loop) = (place.resource, outline.in_loop(spawn)?);
        let is_variable =
            outline.tree(the_loop).contains(&writer) && outline.task(writer) == outline.task(spawn);
        if !is_variable || place.key.is_some() || outline.has(spawn, |it| writes(it, id)) {
            return None;
        }
        let (name, step) = (self.name(id), outline.span(spawn));
        let own = self.new_name(&format!("own_{name}"));
        let edits = vec![
            TextEdit::Before(step, format!("read {own} = {name}")),
            TextEdit::Rename { step, from: name.into(), to: own },
        ];
        Some(Proposal::new(
            format!("Give each task its own copy of `{name}` when it is started."),
            edits,
        ))
    }
}
