//! Patches that put a test on fake timers.

use super::{Proposal, Proposer};
use crate::{
    lab::diagnose::facts::Flip,
    scenario::{Action, Binary, Comparison, ExprKind, Owner, TextEdit, Type, analysis::Pause},
};

impl Proposer<'_> {
    /// The clock moves only where the test slept. None if the test checks how much time has passed,
    /// which would then check nothing.
    pub(super) fn frozen_clock(&self) -> Option<Proposal> {
        let (outline, test) = (self.outline, self.case.test);
        if self.scenario().fakes_timers(Owner::Test(test))
            || self.case.check.is_some_and(|it| self.compares_times(it))
        {
            return None;
        }
        let sleeps = outline.written().into_iter().filter(|&step| {
            let site = outline.sites[step];
            matches!(site.step.action, Action::Sleep(_))
                && site.id.owner == Owner::Test(test)
                && outline.task(step).is_none()
        });
        let advance =
            |step| TextEdit::Replace(outline.span(step), format!("advance {}", self.operand(step)));
        let fake = TextEdit::set_text(self.test_key(test, "timers")?, "fake");
        let summary = "Use fake timers, so that time passes only when the test says so.";
        Some(Proposal::new(summary, sleeps.map(advance).chain([fake]).collect()))
    }

    /// Whether `step` holds a time against a bound that is no state of the product.
    fn compares_times(&self, step: usize) -> bool {
        let mut found = false;
        for condition in self.outline.does(step).expressions() {
            condition.walk(&mut |expr| {
                if let ExprKind::Binary(Binary::CompareWhole(comparison), sides) = &expr.kind {
                    found |= !matches!(comparison, Comparison::Equal | Comparison::Unequal)
                        && sides[0].ty == Type::Duration
                        && (expr.resources().is_empty()
                            || sides.iter().any(|it| it.constant().is_some()));
                }
            });
        }
        found
    }

    /// For a task that takes step `early` when a timer fires. `flip` has what must come before that.
    pub(super) fn fake_timers(&self, early: usize, flip: Option<Flip>) -> Vec<Proposal> {
        let outline = self.outline;
        let (Some(timer), Some(fake)) = (self.timer_before(early), self.frozen_clock()) else {
            return Vec::new();
        };
        let in_body = outline.top(Owner::Test(self.case.test)).into_iter();
        let mut waits = in_body.filter(|&step| {
            outline.does(step).waits() || outline.does(step).pause == Some(Pause::Join)
        });
        let place = waits.next().or(self.case.check.and_then(|it| self.changeable(it)));

        // The test may need an earlier timer to fire, or this one once the other task is done.
        let earlier =
            self.timer_before(timer - 1).map(|it| format!("advance {}", self.operand(it)));
        let other = flip
            .filter(|it| outline.task(it.first).is_some())
            .and_then(|it| self.written_condition(it.first));
        let wait = other.map_or_else(String::new, |it| format!("{}; ", self.wait_for(&it)));
        let steps = earlier.into_iter().chain([format!("{wait}advance {}", self.operand(timer))]);
        let more = steps.filter_map(|steps| {
            Some(fake.and(&Proposal::new("", vec![TextEdit::Before(outline.span(place?), steps)])))
        });
        [fake.clone()].into_iter().chain(more).collect()
    }
}
