//! The verdict on a fix.

use super::{Evidence, Judgement, Lapse, Note, Objection, Reason, Review, Verdict, Workaround};
use crate::{
    render::json::{RateFields, serialize_as},
    scenario::Loaded,
};
use serde_json::{Value, json};

serialize_as!(Judgement, |it: &Judgement| it.review.fields(&it.fix));

impl Review {
    /// Its JSON, where each `replay` follows the words of `fix`.
    pub(in crate::lab) fn fields(&self, fix: &Loaded) -> Value {
        let tests =
            self.tests.iter().map(|(name, it)| json!({ "name": name, "verdict": verdict(*it) }));
        json!({
            "ok": self.verdict == Verdict::Fixes,
            "verdict": verdict(self.verdict),
            "fix": fix.words(),
            "runs": self.runs,
            "tests": Value::from_iter(tests),
            "objections": Value::from_iter(self.objections.iter().map(|it| objection(it, fix))),
            "notes": Value::from_iter(self.notes.iter().map(|it| note(it, fix))),
        })
    }
}

fn verdict(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::ChangesCode => "changes_code",
        Verdict::ChecksLess => "checks_less",
        Verdict::Breaks => "breaks",
        Verdict::FixesSome => "fixes_some",
        Verdict::StillFails => "still_fails",
        Verdict::Hides => "hides",
        Verdict::Unknown => "unknown",
        Verdict::Fixes => "fixes",
    }
}

fn kind(reason: &Reason) -> &'static str {
    match reason {
        Reason::ChangedCode { .. } => "changed_code",
        Reason::Removed => "removed",
        Reason::Skipped => "skipped",
        Reason::Idle(Lapse::Everything) => "emptied",
        Reason::Idle(Lapse::Check(_)) => "dropped",
        Reason::Idle(Lapse::Repeat(_) | Lapse::CheckInCode(_) | Lapse::CheckNow(_))
        | Reason::Misses { catches_others: true, .. } => "weakened",
        Reason::Idle(_) => "idle",
        Reason::Misses { .. } | Reason::CannotFail(_) => "blind",
        Reason::Broken(_) => "broken",
        Reason::StillFails => "still_fails",
        Reason::Hidden(_) => "hidden",
        Reason::Fragile(_) => "fragile",
        Reason::Rarer { .. } => "rare",
        Reason::CodeAtFault(_) => "code_at_fault",
        Reason::TooRare(_) => "too_rare",
        Reason::Untried(..) => "untried",
    }
}

fn objection(objection: &Objection, fix: &Loaded) -> Value {
    let Objection { test, reason, evidence } = objection;
    let mut fields = json!({ "kind": kind(reason), "test": test, "message": objection.sentence() });
    match reason {
        Reason::Hidden(by) => fields["by"] = by.iter().map(Workaround::name).collect(),
        Reason::Fragile(under) | Reason::Untried(under, _) | Reason::Broken(Some(under)) => {
            fields["under"] = <&str>::from(under).into()
        }
        Reason::Rarer { failure, .. } => fields["at_least"] = failure.at_least.into(),
        _ => {}
    }
    with_evidence(fields, evidence.as_ref(), fix)
}

fn note(note: &Note, fix: &Loaded) -> Value {
    let (test, under): (_, Option<&str>) = match note {
        Note::Weakness { test, condition, .. } => (test.as_ref(), Some(condition.into())),
        Note::GenerousLimit { test, .. } => (Some(test), Some("rare")),
        Note::Untried(condition, _) => (None, Some(condition.into())),
        Note::Unexamined(_) => (None, None),
        Note::HiddenByCopy { test, .. } => (Some(test), Some("copied_step")),
        Note::KeptApart { test, .. } => (Some(test), Some("kept_apart")),
    };
    let mut fields = json!({ "test": test, "under": under, "message": note.sentence() });
    if let Note::GenerousLimit { failure, .. } = note {
        fields["at_least"] = failure.at_least.into();
    }
    with_evidence(fields, note.evidence(), fix)
}

fn with_evidence(mut fields: Value, evidence: Option<&Evidence>, fix: &Loaded) -> Value {
    if let Some(rate) = evidence.and_then(|evidence| evidence.rate.as_ref()) {
        fields["found"] = json!(RateFields::new(Some(rate)));
    }
    fields["replay"] = json!(evidence.map(|it| it.setup.arguments(fix, it.seed)));
    fields
}
