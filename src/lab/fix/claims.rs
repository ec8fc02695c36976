//! Rewriting the claims that a patch has made false, in the file and in each of its variants.

use crate::{
    estimate::{Rate, Rates, Sampling, TestRates},
    lab::{Result, check::agrees},
    program::Program,
    render::format,
    scenario::{Claim, Document, KeyPath, Scenario, TextEdit},
};

/// The effort that an exact method gets, for each run of a sample.
const EFFORT_PER_RUN: u64 = 5;
/// The executions that a sample may take.
const WORK: u64 = 5_000_000;
/// A stated range reaches this many standard deviations to each side.
const DEVIATIONS: f64 = 5.0;

pub struct Restated {
    pub text: String,
    /// Whether any run of the file itself failed.
    pub run_fails: bool,
}

/// `patched` with claims that hold. One stays as it is if its rate is the same as in `original`.
pub fn made_true(patched: &str, original: &str, sampling: Sampling) -> Result<Restated> {
    let parse = |text: &str| Document::parse("the patched scenario", text);
    let (original, mut document) = (parse(original)?, parse(patched)?);
    let variants = Vec::from_iter(document.variants().map(|name| Some(name.to_owned())));
    let mut run_fails = false;
    // A variant inherits the file's claims, so those come first.
    for variant in [None].into_iter().chain(variants) {
        let load = |file: &Document| {
            let mut file = file.clone();
            variant.iter().try_for_each(|name| file.apply_variant(name)).ok()?;
            file.check().ok()
        };
        let Some(scenario) =
            load(&document).filter(|it| variant.is_none() || !it.claims.is_empty())
        else {
            continue;
        };
        let Some(new) = rates(&scenario, sampling) else { continue };
        run_fails |= variant.is_none() && new.suite.rate.as_ref().is_some_and(|it| !it.is_zero());
        let old = std::cell::LazyCell::new(|| {
            load(&original).and_then(|it| Some((rates(&it, sampling)?, it)))
        });
        let mut edits = Vec::new();
        for claim in &scenario.claims {
            let (name, rate) =
                (&scenario[claim.test].name, rate_of(claim, &new.tests[claim.test.index()]));
            let is_as_before = || {
                let (rates, before) = old.as_ref()?;
                let is_same = |it: &&Claim| {
                    before[it.test].name == *name
                        && (it.outcome, &it.text) == (claim.outcome, &claim.text)
                };
                Some(
                    rate_of(claim, &rates.tests[before.claims.iter().find(is_same)?.test.index()])
                        == rate,
                )
            };
            let is_sure = matches!(rate, Rate::Exact(_)) || rate.is_zero() && claim.text == "0";
            if !(agrees(claim, &rate) && (is_sure || is_as_before() == Some(true))) {
                edits
                    .push(TextEdit::set_text(key(variant.as_deref(), name, claim), &stated(&rate)));
            }
        }
        if let Some(text) = document.rewritten(&edits).filter(|_| !edits.is_empty()) {
            document = parse(&text)?;
        }
    }
    Ok(Restated { text: document.text().to_owned(), run_fails })
}

fn rates(scenario: &Scenario, sampling: Sampling) -> Option<Rates> {
    let runs = sampling.runs.min((WORK / scenario.tests.len() as u64).max(100));
    let program = Program::compile(scenario.clone());
    let may_be_exact = !scenario.claims.is_empty() && !scenario.runner.uses_own_shuffle();
    let exact =
        may_be_exact.then(|| Rates::exact_within(&program, EFFORT_PER_RUN * runs)).flatten();
    exact.or_else(|| Sampling { runs, ..sampling }.estimate(&program).ok())
}

fn rate_of(claim: &Claim, test: &TestRates) -> Rate {
    claim.outcome.map_or_else(|| test.failures(), |outcome| test.rate_of(outcome))
}

fn key(variant: Option<&str>, test: &str, claim: &Claim) -> KeyPath {
    let table = variant.into_iter().flat_map(|name| ["variants", name]);
    let path = table.chain(["claims", test]).map(str::to_owned);
    path.chain(claim.outcome.map(|outcome| outcome.to_string())).collect()
}

/// A claim that says no more than `rate` backs.
fn stated(rate: &Rate) -> String {
    let share = rate.value();
    let reach = match *rate {
        Rate::Exact(_) if rate.is_zero() || rate.is_one() => return share.to_string(),
        Rate::Exact(_) => match format::fraction(rate) {
            Some(fraction) => return fraction,
            None => 1e-6,
        },
        // The second term is for a sample with next to no failures, or no passes.
        Rate::Sampled { runs, .. } => {
            DEVIATIONS * libm::sqrt(share * (1.0 - share) / runs as f64) + 10.0 / runs as f64
        }
    };
    let low = libm::floor((share - reach) * 1000.0) / 10.0;
    let high = libm::ceil((share + reach) * 1000.0) / 10.0;
    match (low > 0.0, high < 100.0) {
        (false, true) => format!("<{high}%"),
        (true, false) => format!(">{low}%"),
        _ => format!("{}%..{}%", low.max(0.0), high.min(100.0)),
    }
}
