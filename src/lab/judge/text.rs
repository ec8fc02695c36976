//! The verdict on a fix, in words.

use super::{
    Bug, Condition, Evidence, Judgement, Lapse, Note, Objection, Reason, Review, Verdict,
    Workaround,
};
use crate::{
    estimate::Rate,
    render::{
        format::{self, inert},
        text::{BAD, GOOD, say},
    },
    scenario::{Loaded, RunnerKey, edit::Fault},
};

/// The most objections that are spelt out, and the most notes.
const MOST_SHOWN: usize = 10;

pub(super) fn judgement(Judgement { review, fix, original }: &Judgement) -> String {
    let (mut out, original) = (String::new(), inert(original));
    if review.verdict == Verdict::Fixes {
        let runs = format::plural(review.runs, "run");
        let bound = format::interval(&Rate::sampled(0, review.runs));
        say!(out, "{GOOD}ok{GOOD:#}    this fixes {original}");
        say!(out, "      Nothing failed in {runs}, so the failure rate is {bound}.");
        say!(out, "      The flake did not come back in other orders or at other speeds.");
        let is_exception = |it: &Note| {
            matches!(it, Note::HiddenByCopy { .. } | Note::KeptApart { .. } | Note::Unexamined(_))
        };
        let tests = if review.notes.iter().any(is_exception) {
            "Except as noted below, the tests"
        } else {
            "The tests"
        };
        say!(out, "      {tests} still catch every planted bug that they caught before.");
    } else {
        say!(out, "{BAD}FAIL{BAD:#}  this does not fix {original}: {}", headline(review));
    }
    out + &grounds(review, fix, "      ", MOST_SHOWN)
}

fn headline(review: &Review) -> String {
    match review.verdict {
        Verdict::Breaks => "it breaks another test".into(),
        Verdict::FixesSome => "it fixes only some tests".into(),
        Verdict::Hides => "it only hides the flake".into(),
        Verdict::ChangesCode => "it changes the code under test".into(),
        Verdict::Unknown => "the runs cannot tell".into(),
        verdict => format!("it {verdict}"),
    }
}

/// What is fixed if not all is, and then up to `most` objections and notes, each with its command.
pub(in crate::lab) fn grounds(review: &Review, fix: &Loaded, indent: &str, most: usize) -> String {
    let mut out = String::new();
    if review.verdict == Verdict::FixesSome {
        let fixed = review.tests.iter().filter(|test| test.1 == Verdict::Fixes);
        let fixed: Vec<_> = fixed.map(|test| test.0.clone()).collect();
        if !fixed.is_empty() {
            say!(out, "{indent}It fixes {}.", format::list(fixed.into_iter(), "and"));
        }
    }
    let objections = review.objections.iter().map(|it| (it.sentence(), it.evidence.as_ref()));
    let notes = review.notes.iter().map(|it| (format!("Note: {}", it.sentence()), it.evidence()));
    for (items, noun) in
        [(Vec::from_iter(objections), "more objection"), (notes.collect(), "more note")]
    {
        for (sentence, evidence) in items.iter().take(most) {
            say!(out, "{indent}{}", inert(sentence));
            if let Some(Evidence { setup, seed, .. }) = evidence {
                say!(out, "{indent}  {}", setup.command(fix, *seed));
            }
        }
        if items.len() > most {
            let more = format::plural((items.len() - most) as u64, noun);
            say!(out, "{indent}({more}; --json lists all)");
        }
    }
    out
}

impl Objection {
    /// What is wrong, in a sentence or two. It may hold users' text as it is.
    pub fn sentence(&self) -> String {
        let test = self.test.as_deref().unwrap_or("the run");
        let rate = self.evidence.as_ref().and_then(|evidence| evidence.rate.as_ref());
        let often = rate.map(format::share_of_runs).unwrap_or_default();
        match &self.reason {
            Reason::ChangedCode { key, has_exercise } => format!(
                "It changes {key}, which is code under test. {}",
                way_forward(key, *has_exercise)
            ),
            Reason::Removed => format!("The test {test} was removed or renamed."),
            Reason::Skipped => format!("The test {test} is skipped."),
            Reason::Idle(lapse) => format!("{test} {}.", lapse.words()),
            Reason::Misses { bug, .. } => {
                let advice = match bug {
                    Bug::StrayWrite { is_overwritten: true, .. } => {
                        " A reset belongs in before_each, not just before the check."
                    }
                    _ => "",
                };
                format!(
                    "{test} now passes even if {}. The original caught that bug.{advice}",
                    bug.words()
                )
            }
            Reason::CannotFail(bug) => format!(
                "{test} now passes with every bug that was planted in it. The original failed if {}.",
                bug.words()
            ),
            Reason::Broken(None) => format!("It breaks {test}, which now fails in {often}."),
            Reason::Broken(Some(condition)) => {
                format!("It breaks {test}, which now fails in {often} {}.", condition.words())
            }
            Reason::StillFails => format!("{test} still fails in {often}."),
            Reason::Hidden(workarounds) => {
                let by =
                    workarounds.iter().map(Workaround::words).collect::<Vec<_>>().join(" and ");
                let without = match workarounds[..] {
                    [Workaround::Pause] => "With the original timing",
                    [Workaround::LessWork] => "With the original work",
                    [Workaround::TestSteps] => "Without that, as in real use",
                    _ => "Without that",
                };
                format!("The flake is only hidden by {by}. {without}, {test} fails in {often}.")
            }
            Reason::Fragile(condition @ Condition::Draw(..)) => {
                format!("The flake is only rarer: {}, {test} fails in {often}.", condition.words())
            }
            Reason::Fragile(condition) => {
                format!("The flake comes back {}: {test} then fails in {often}.", condition.words())
            }
            Reason::Rarer { failure, is_as_written } => {
                let how =
                    if *is_as_written { "" } else { "with the changes in the command below, " };
                format!("The flake is only rarer: {how}{test} {}.", failure.words())
            }
            Reason::CodeAtFault(names) => {
                let names = format::list(names.iter().map(|name| format!("code.{name}")), "or");
                format!("{test} is right to fail: the bug is in {names}, and users still meet it.")
            }
            Reason::Untried(condition, error) => {
                format!(
                    "{test} could not be judged {}: {error}. Does it loop until it is lucky?",
                    condition.words()
                )
            }
            Reason::TooRare(rate) => format!(
                "{test} did not fail, but the original fails in only {}. That is too rare for these runs to show a fix.",
                format::share_of_runs(rate)
            ),
        }
    }

    /// The command that replays it, given the scenario that was judged.
    pub fn command(&self, fix: &Loaded) -> Option<String> {
        self.evidence.as_ref().map(|evidence| evidence.setup.command(fix, evidence.seed))
    }
}

/// What to do about a refused change to the product's entry at `key`.
fn way_forward(key: &str, has_exercise: bool) -> String {
    if !key.starts_with("code.") {
        return "Leave it as it is, and change the test or its set-up.".into();
    }
    let how = if has_exercise {
        format!("add \"{key}\" to `may_change` in the original's [exercise]")
    } else {
        format!(
            "start the original with the line `exercise = {{ task = \"Fix the flake.\", may_change = [\"{key}\"] }}`"
        )
    };
    format!(
        "A fix may change that only if the original says that the bug is there. If you know that it is, {how} and check again."
    )
}

impl Note {
    /// What was seen, in a sentence or two. It may hold users' text as it is.
    pub fn sentence(&self) -> String {
        match self {
            Self::Weakness { test, condition, evidence } => {
                let test = test.as_deref().unwrap_or("the run");
                let often = evidence.rate.as_ref().map(format::share_of_runs).unwrap_or_default();
                let why = match condition {
                    Condition::Threads | Condition::Processes | Condition::Repeats => {
                        "The original did not run that way."
                    }
                    Condition::Draw(..) => "Such a run takes luck of under one in a billion.",
                    _ => "That is not the flake that was to be fixed.",
                };
                format!("{}, {test} fails in {often}. {why}", condition.words())
            }
            Self::GenerousLimit { test, failure, .. } => {
                format!("{test} {}. That only exceeds a generous limit.", failure.words())
            }
            Self::Unexamined(tests) => {
                let tests = format::plural(*tests as u64, "further test");
                format!("the change reaches {tests}, in which no bugs were planted.")
            }
            Self::HiddenByCopy { test, bug, owner, copy, .. } => {
                let place = if owner == test { "its own steps".into() } else { owner.clone() };
                format!(
                    "{test} passes even if, in {place}, {}. The original caught that bug, but {copy} now has a copy of the step.",
                    bug.words()
                )
            }
            Self::KeptApart { test, resource, .. } => format!(
                "{test} no longer tests what happens when two tasks that use {resource} overlap. If they can overlap in real use, another test should cover that."
            ),
            Self::Untried(condition, error) => {
                format!("it is not known what happens {}: {error}.", condition.words())
            }
        }
    }

    /// The run that shows it.
    pub fn evidence(&self) -> Option<&Evidence> {
        match self {
            Self::Weakness { evidence, .. }
            | Self::HiddenByCopy { evidence, .. }
            | Self::KeptApart { evidence, .. } => Some(evidence),
            Self::GenerousLimit { evidence, .. } => evidence.as_ref(),
            Self::Untried(..) | Self::Unexamined(_) => None,
        }
    }
}

impl Lapse {
    fn words(&self) -> String {
        match self {
            Self::Everything => "has no steps left".into(),
            Self::Check(step) => format!("no longer checks anything: `{step}` is gone"),
            Self::CheckInCode(step) => {
                format!("calls code that no longer makes the check `{step}`")
            }
            Self::CheckNow(step) => {
                format!("no longer checks `{step}`, and waits for another test to make it true")
            }
            Self::Work(step) => format!("leaves out work that it did: `{step}`"),
            Self::Write(resource) => format!("no longer does its job: it never changes {resource}"),
            Self::Call(name) => format!("no longer calls {name}, or not as often"),
            Self::Lock(resource) => format!("no longer takes the lock on {resource}"),
            Self::Repeat(step) => format!("runs `{step}` fewer times than it did"),
            Self::Overlap => {
                "now runs its tasks one at a time, so it no longer tests them together".into()
            }
            Self::Race(resource) => format!(
                "no longer starts a task while an earlier one has yet to write {resource}, so it no longer tests them together"
            ),
        }
    }
}

impl Bug {
    fn words(&self) -> String {
        match self {
            Self::InStep(step, Fault::Drop) => format!("`{step}` never happens"),
            Self::InStep(step, Fault::Double) => format!("`{step}` happens twice"),
            Self::InStep(step, Fault::ChangeTo(value)) => {
                format!("`{step}` stores {value} instead")
            }
            Self::InStep(step, _) => format!("`{step}` stores a wrong value"),
            Self::WrongStart(resource, value) => format!("{resource} starts as {value}"),
            Self::StrayWrite { cell, value, .. } => {
                format!("a bug sets {cell} to {value} after set-up")
            }
            Self::Draw(step, value) => format!("the draw in `{step}` gives {value}"),
            Self::Slow => "every step takes a minute longer".into(),
        }
    }
}

impl Workaround {
    fn words(&self) -> String {
        match self {
            Self::Pause => "a new or longer pause".into(),
            Self::TestSteps => "new steps in the test, while the bug is in the code".into(),
            Self::WaitForTest => "waiting for what another test writes".into(),
            Self::SecondCall => "calling the code again".into(),
            Self::LessWork => "doing less work".into(),
            Self::Marks => "a change to which tests run in parallel".into(),
            Self::Setting(key, value) => match (key, &**value) {
                (RunnerKey::Retries, _) => "retries".into(),
                (RunnerKey::Threads, "1") => "one thread".into(),
                (RunnerKey::Count, "1") => "a single pass".into(),
                (RunnerKey::Processes, "1") => "one process".into(),
                (RunnerKey::Order, order) if !matches!(order, "shuffle" | "flat") => {
                    "a fixed order".into()
                }
                _ => format!("the runner's `{key} = {value}`"),
            },
        }
    }
}

impl Condition {
    fn words(&self) -> String {
        match self {
            Self::Shuffle => "when the tests are shuffled".into(),
            Self::Alone => "when it runs alone".into(),
            Self::After(test) => format!("when it runs with just {test}"),
            Self::Draw(step, value) => format!("when `{step}` draws {value}"),
            Self::OldDraw(step, value) => format!("when the original's `{step}` draws {value}"),
            Self::Faster(step) => format!("when `{step}` is much faster"),
            Self::Slower(step) => format!("when `{step}` is much slower"),
            Self::Late(step) => format!("when `{step}` comes as late as it could before"),
            Self::UnevenLoad => "when some steps are faster and others slower".into(),
            Self::Load => "on a machine ten times slower".into(),
            Self::RaceDetector => "under the race detector".into(),
            Self::Threads => "on 4 threads".into(),
            Self::Processes => "in 4 processes".into(),
            Self::Repeats => "with 3 passes in one process".into(),
        }
    }
}
