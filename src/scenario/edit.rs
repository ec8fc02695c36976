//! Rewriting the steps of a checked scenario.

use super::{Action, Script, Step};

/// What surrounds a step.
#[derive(Clone, Copy, Default)]
pub struct Context {
    pub in_task: bool,
    /// In a `while`, or in an `if` within a `repeat`: how polling is written by hand.
    pub in_poll: bool,
    in_repeat: bool,
}

/// Lets `keep` change each step of `script`, and removes those for which it returns false.
pub fn retain(script: &mut Script, mut keep: impl FnMut(&mut Action, Context) -> bool) {
    retain_within(&mut script.steps, Context::default(), &mut keep);
}

fn retain_within(
    steps: &mut Vec<Step>,
    context: Context,
    keep: &mut dyn FnMut(&mut Action, Context) -> bool,
) {
    steps.retain_mut(|step| {
        let mut inner = context;
        let blocks = match &mut step.action {
            Action::If { then, otherwise, .. } => {
                inner.in_poll |= context.in_repeat;
                vec![then, otherwise]
            }
            Action::While { body, .. } => {
                inner.in_poll = true;
                vec![body]
            }
            Action::Repeat { body, .. } => {
                inner.in_repeat = true;
                vec![body]
            }
            Action::Spawn(body) => {
                inner.in_task = true;
                vec![body]
            }
            Action::Lock { body, .. } | Action::Defer(body) | Action::Cleanup(body) => vec![body],
            Action::Write { .. }
            | Action::Reset(_)
            | Action::Read { .. }
            | Action::Expect { .. }
            | Action::Work(_)
            | Action::Sleep(_)
            | Action::Wait { .. }
            | Action::Join
            | Action::Cancel
            | Action::Crash { .. } => Vec::new(),
        };
        blocks.into_iter().for_each(|block| retain_within(block, inner, keep));
        keep(&mut step.action, context)
    });
}
