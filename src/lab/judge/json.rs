//! The verdict on a fix.

use super::{Judgement, Objection, Workaround, text::sentence};
use crate::render::json::{RateFields, serialize_as};
use serde_json::{Value, json};

serialize_as!(Judgement, fields);

fn fields(Judgement { review, fix, .. }: &Judgement) -> Value {
    let objections: Vec<_> = review.objections.iter().map(objection).collect();
    json!({ "ok": objections.is_empty(), "fix": fix, "runs": review.runs, "objections": objections })
}

fn objection(objection: &Objection) -> Value {
    let mut fields = match objection {
        Objection::Lost { test, loss } => json!({ "kind": <&str>::from(loss), "test": test }),
        Objection::StillFails(_) => json!({ "kind": "still_fails" }),
        Objection::Hidden(workarounds, _) => {
            json!({ "kind": "hidden", "by": workarounds.iter().map(Workaround::name).collect::<Vec<_>>() })
        }
        Objection::Fragile(stress, _) => json!({ "kind": "fragile", "under": stress.to_string() }),
    };
    if let Some(failure) = objection.failure() {
        fields["test"] = json!(failure.test);
        fields["found"] = json!(RateFields::new(Some(&failure.rate)));
        fields["replay"] = json!(failure.replay);
    }
    fields["message"] = sentence(objection).into();
    fields
}
