//! The patch, and the tests that it cures and leaves.

use super::Fix;
use crate::{lab::diagnose::json::CureFields, render::json::serialize_as, scenario::TestId};
use serde::Serialize;

#[derive(Serialize)]
struct FixFields<'a> {
    cured: Vec<&'a str>,
    left: Vec<&'a str>,
    run_still_fails: bool,
    cure: Option<CureFields<'a>>,
    scenario: &'a str,
    written: Option<&'a str>,
}

serialize_as!(Fix, fields);

fn fields(fix: &Fix) -> FixFields<'_> {
    let input = &fix.diagnosis.input;
    let names = |tests: &[TestId]| tests.iter().map(|&test| &*input[test].name).collect();
    FixFields {
        cured: names(&fix.cured),
        left: names(&fix.left),
        run_still_fails: fix.run_still_fails,
        cure: fix.cure.as_ref().map(|cure| CureFields::new(input, cure)),
        scenario: &fix.text,
        written: fix.written.as_deref(),
    }
}
