//! Taking back the changes that can make a suite pass while its flake remains.

use super::{Reason, hearing::Hearing, new_steps, versions::Version};
use crate::{
    experiment::{Change, Setup},
    scenario::{
        Action, Distribution, Error, Expr, ExprKind, Member, Nanos, Order, Owner, Runner,
        RunnerKey, Scenario, Type, Word,
        edit::{Edit, Fault, Pace, Site},
        from_number, to_number,
    },
};
use rustc_hash::FxHashMap;
use std::{mem::discriminant, sync::Arc};

/// A change that can make a suite pass while its flake remains.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Workaround {
    /// A key of `[runner]`, with its value in the fix.
    Setting(RunnerKey, String),
    /// A change to `parallel` on tests or groups.
    Marks,
    /// A new or longer `sleep` or `work`.
    Pause,
    /// A shorter `work`.
    LessWork,
    /// New steps in a test, where the exercise blames the code.
    TestSteps,
    /// A new wait for what only another test writes.
    WaitForTest,
    /// A second call of code whose first call did not give what the test checks.
    SecondCall,
}

impl Workaround {
    /// The runner key, `marks`, `pause`, `less_work`, `test_steps`, `wait_for_test` or `second_call`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Setting(key, _) => key.into(),
            Self::Marks => "marks",
            Self::Pause => "pause",
            Self::LessWork => "less_work",
            Self::TestSteps => "test_steps",
            Self::WaitForTest => "wait_for_test",
            Self::SecondCall => "second_call",
        }
    }
}

/// A workaround, and the changes that take it back.
type Undo = (Workaround, Vec<Change>);

impl Hearing<'_> {
    /// Runs the fix without its workarounds, and leaves that as the base of later trials.
    pub fn take_back_workarounds(&mut self) -> Result<(), Error> {
        let (original, fix) = (&self.original, &self.fix);
        let mut undos = settings(original, fix);
        undos.push((Workaround::Marks, marks(original.scenario, fix.scenario)));
        undos.extend(delays(original.scenario, fix.scenario));
        if !self.code_at_fault().is_empty() {
            undos.push((Workaround::TestSteps, new_steps::all(original.scenario, fix.scenario)));
        }
        if !self.changed.is_empty() {
            undos.push((Workaround::WaitForTest, new_steps::waits_for_tests(original, fix)));
            let flaky = self.pending.iter().flatten().copied();
            undos.push((Workaround::SecondCall, new_steps::second_calls(original, fix, flaky)));
        }
        undos.retain(|(_, changes)| !changes.is_empty());

        let without = |undos: &[Undo]| {
            let changes = undos.iter().flat_map(|(_, changes)| changes.iter().cloned());
            let as_written = Setup::as_written(&fix.scenario.runner);
            changes.fold(as_written, |setup, change| setup.with(change))
        };
        self.base = without(&undos);
        if undos.is_empty() {
            return Ok(());
        }
        let mut failures = self.trials.full(&self.base)?;
        failures.retain(|subject, _| !self.failed.contains(subject));
        let mut singly = Vec::new();
        if !failures.is_empty() && undos.len() > 1 {
            for undo in undos.chunks(1) {
                singly.push((&undo[0].0, without(undo), self.trials.long(&without(undo))?));
            }
        }
        for (subject, failure) in failures {
            let needed = singly.iter().find(|(_, _, failures)| failures.contains_key(&subject));
            let (by, setup, failure) = match needed {
                Some((by, setup, found)) => (vec![(*by).clone()], setup, found[&subject].clone()),
                None => (undos.iter().map(|undo| undo.0.clone()).collect(), &self.base, failure),
            };
            self.object(subject, Reason::Hidden(by), &setup.clone(), failure);
        }
        Ok(())
    }
}

/// The runner keys that differ from the original's. A generous time limit is a real fix, and leaving
/// a test out is an objection of its own, so those stay.
fn settings(original: &Version, fix: &Version) -> Vec<Undo> {
    let (before, now) = (&original.scenario.runner, &fix.scenario.runner);
    let mut strict = Runner {
        // Retries hide a flake even where the original has them too, and a detector hides none.
        retries: 0,
        fail_fast: false,
        race: before.race || now.race,
        leaks: before.leaks || now.leaks,
        timeout: now.timeout,
        process_timeout: now.process_timeout,
        only: now.only.clone(),
        ..before.clone()
    };
    if let Order::List(tests) = &mut strict.order {
        *tests = tests.iter().filter_map(|&test| fix.test(original, test)).collect();
    }
    let differs = RunnerKey::ALL.iter().filter(|&&key| now.get(key) != strict.get(key));
    differs
        .map(|&key| (Workaround::Setting(key, now.spell(key)), vec![strict.get(key).into()]))
        .collect()
}

/// Gives tests and groups the `parallel` key that they have in `original`.
fn marks(original: &Scenario, fix: &Scenario) -> Vec<Change> {
    let members = |scenario: &Scenario| {
        scenario.test_ids().map(Member::Test).chain(scenario.group_ids().map(Member::Group))
    };
    let before: FxHashMap<_, _> =
        members(original).map(|it| (original.name_of(it), original.mark_of(it))).collect();
    let edits = members(fix).filter_map(|member| {
        let was = before.get(fix.name_of(member)).copied().unwrap_or_default();
        (was != fix.mark_of(member)).then_some(Edit::Mark(member, was).into())
    });
    edits.collect()
}

/// Drops each new pause, and gives its old length to a longer one and to a shorter `work`.
fn delays(original: &Scenario, fix: &Scenario) -> [Undo; 2] {
    let before: FxHashMap<_, _> = original.owners().map(|it| (it.name(original), it)).collect();
    // Steps that get the same edit share it, so that copies of a test take one flag to replay.
    let mut edits = indexmap::IndexMap::<_, Vec<_>>::new();
    for owner in fix.owners() {
        let old = before.get(&owner.name(fix)).map(|&old| own_delays(original, old));
        for (new, old) in paired(own_delays(fix, owner), old.unwrap_or_default()) {
            let Some(old) = old else {
                if !new.context.in_task && !new.context.in_code {
                    edits.entry((true, None)).or_default().push(new.id);
                }
                continue;
            };
            let [length, old_length] = [new, old].map(|site| site.delay().expect("it is a delay"));
            let (Some(time), Some(old_time)) = (typical(length), typical(old_length)) else {
                continue;
            };
            if time > old_time || time < old_time && matches!(new.step.action, Action::Work(_)) {
                let pace = pace_for(time, old_time, length.constant().is_some());
                edits.entry((time > old_time, Some(pace))).or_default().push(new.id);
            }
        }
    }
    let mut undos = [(Workaround::LessWork, Vec::new()), (Workaround::Pause, Vec::new())];
    for ((is_pause, pace), steps) in edits {
        let steps = steps.into_iter().collect();
        let edit = match pace {
            Some(pace) => Edit::Stretch(steps, pace),
            None => Edit::Plant(steps, Fault::Drop),
        };
        undos[usize::from(is_pause)].1.push(edit.into());
    }
    undos
}

fn own_delays(scenario: &Scenario, owner: Owner) -> Vec<Site<'_>> {
    let mut sites = scenario.sites(owner);
    sites.retain(|site| site.delay().is_some() && !site.context.in_poll);
    sites
}

/// Each of `new` with the one of `old` that has its text or, failing that, the next of its kind.
fn paired<'a>(new: Vec<Site<'a>>, mut old: Vec<Site<'a>>) -> Vec<(Site<'a>, Option<Site<'a>>)> {
    let mut take = |wanted: &dyn Fn(&Site) -> bool| Some(old.remove(old.iter().position(wanted)?));
    let text = |site: &Site| Arc::clone(&site.step.text);
    let kind = |site: &Site| (discriminant(&site.step.action), site.context.in_task);
    let mut pairs: Vec<_> =
        new.iter().map(|it| (*it, take(&|old| text(old) == text(it)))).collect();
    for (new, partner) in pairs.iter_mut().filter(|pair| pair.1.is_none()) {
        *partner = take(&|old| kind(old) == kind(new));
    }
    pairs
}

/// The pace that turns a step of about `time` into one of about `wanted`.
fn pace_for(time: Nanos, wanted: Nanos, is_constant: bool) -> Pace {
    if is_constant || time == 0 {
        return Pace::exactly(wanted);
    }
    let rounded = format!("{:.2e}", wanted as f64 / time as f64);
    Pace::times(rounded.parse().expect("a float reads back"))
}

/// The value of `expr` with each draw at its middle; none if it depends on the state of a run.
pub(super) fn typical(expr: &Expr) -> Option<Word> {
    let operands: Vec<_> = expr.operands().iter().map(typical).collect::<Option<_>>()?;
    match (&expr.kind, &operands[..]) {
        (ExprKind::Const(word), _) => Some(*word),
        (ExprKind::Unary(operator, _), &[operand]) => operator.apply(operand).ok(),
        (ExprKind::Binary(operator, _), &[left, right]) => operator.apply(left, right).ok(),
        (ExprKind::Draw(Distribution::Uniform, _), &[low, high]) if expr.ty == Type::Number => {
            Some(from_number(to_number(low).midpoint(to_number(high))))
        }
        (ExprKind::Draw(Distribution::Uniform, _), &[low, high]) => Some(low.midpoint(high)),
        (ExprKind::Draw(Distribution::Pick, _), all) => Some(all[all.len() / 2]),
        (ExprKind::Draw(Distribution::Chance, _), _) => None,
        (ExprKind::Draw(..), &[first, ..]) => Some(first),
        _ => None,
    }
}
