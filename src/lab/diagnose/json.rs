//! The diagnosis of each test that can fail.

use super::{Cause, Cure, Diagnosis, Evidence, Experiment, Finding, Tool, text};
use crate::{
    estimate::Rate,
    lab::graph::json::{SearchFields, resources, sources},
    render::{
        json::{RateFields, serialize_as},
        text::MOST_ROWS,
    },
    scenario::{Loaded, TestId},
    sim::Seed,
};
use serde::Serialize;

#[derive(Serialize)]
struct DiagnosisFields<'a> {
    #[serde(flatten)]
    search: SearchFields,
    tests: Vec<FindingFields<'a>>,
    stray_seed: Option<Seed>,
}

#[derive(Serialize)]
struct FindingFields<'a> {
    name: &'a str,
    facts: Vec<String>,
    kinds: Vec<String>,
    resources: Vec<&'a str>,
    reproduce: Vec<String>,
    experiments: Vec<ExperimentFields>,
    causes: Vec<CauseFields<'a>>,
    cure: Option<CureFields<'a>>,
    rejected: Vec<RejectedFields<'a>>,
}

#[derive(Serialize)]
pub(crate) struct CureFields<'a> {
    summary: &'a str,
    diff: Option<&'a str>,
    cures: Vec<&'a str>,
    same_as: Option<&'a str>,
    suite_runs: Option<u64>,
    seconds_before: Option<f64>,
    seconds_after: Option<f64>,
    notes: &'a [String],
}

impl<'a> CureFields<'a> {
    pub fn new(input: &'a Loaded, cure: &'a Cure) -> Self {
        Self::for_tests(input, cure, &cure.cured)
    }

    fn for_tests(input: &'a Loaded, cure: &'a Cure, tests: &[TestId]) -> Self {
        let (seconds_before, seconds_after) = cure.seconds.unzip();
        let cures = tests.iter().map(|&test| &*input[test].name).collect();
        let (Cure { summary, notes, .. }, diff, suite_runs) =
            (cure, Some(&*cure.diff), cure.suite_runs);
        Self {
            summary,
            diff,
            cures,
            same_as: None,
            suite_runs,
            seconds_before,
            seconds_after,
            notes,
        }
    }

    /// The cure of `test`. One that many tests of a large suite share is in full only for the first,
    /// since the output would otherwise grow with the square of their number.
    fn of_test(input: &'a Loaded, test: TestId, cure: &'a Cure) -> Self {
        if cure.suite_runs.is_none() || cure.cured.len() <= MOST_ROWS || test == cure.cured[0] {
            return Self::new(input, cure);
        }
        let diff = Some(&*cure.diff).filter(|diff| diff.lines().nth(text::LONG_DIFF).is_none());
        let same_as = Some(&*input[cure.cured[0]].name);
        Self { diff, same_as, ..Self::for_tests(input, cure, &[test]) }
    }
}

#[derive(Serialize)]
struct RejectedFields<'a> {
    summary: &'a str,
    reason: String,
}

#[derive(Serialize)]
struct EvidenceFields<'a> {
    fact: String,
    explanation: &'a str,
    change: &'a str,
    ended: Option<usize>,
    tried: Option<usize>,
    control: Option<Vec<String>>,
}

#[derive(Serialize)]
struct CauseFields<'a> {
    kinds: Vec<String>,
    mechanism: String,
    culprits: Vec<Vec<String>>,
    resources: Vec<&'a str>,
    reproduce: Vec<String>,
    command: Option<&'a [String]>,
    experiments: Vec<ExperimentFields>,
    masked_by: Vec<String>,
    hidden_by: Vec<String>,
    cure: String,
    explanation: &'a str,
    code: Option<&'a str>,
    evidence: Vec<EvidenceFields<'a>>,
}

#[derive(Serialize)]
struct ExperimentFields {
    name: String,
    runs: Option<u64>,
    #[serde(flatten)]
    rate: RateFields,
}

serialize_as!(Diagnosis, fields);

fn fields(diagnosis: &Diagnosis) -> DiagnosisFields<'_> {
    let input = &diagnosis.input;
    let scenario = &**input;
    let tests = diagnosis.findings.iter().map(|finding| FindingFields {
        name: &scenario[finding.test].name,
        facts: words(finding.facts()),
        kinds: words(finding.kinds()),
        resources: resources(scenario, &finding.resources()),
        reproduce: finding.causes[0].reproduce.arguments(input),
        experiments: experiments(&finding.experiments),
        causes: finding.causes.iter().map(|one| cause(input, finding, one)).collect(),
        cure: finding.cure.as_ref().map(|cure| CureFields::of_test(input, finding.test, cure)),
        rejected: (finding.rejected.iter())
            .map(|it| RejectedFields { summary: &it.summary, reason: it.reason.to_string() })
            .collect(),
    });
    DiagnosisFields {
        search: SearchFields::new(scenario, &diagnosis.graph),
        tests: tests.collect(),
        stray_seed: diagnosis.stray.as_ref().map(|(seed, _)| *seed),
    }
}

fn cause<'a>(input: &'a Loaded, finding: &Finding, cause: &'a Cause) -> CauseFields<'a> {
    let scenario = &**input;
    CauseFields {
        kinds: words(&cause.kinds),
        mechanism: cause.mechanism.to_string(),
        culprits: cause.culprits.iter().map(|set| sources(scenario, set)).collect(),
        resources: resources(scenario, &cause.resources),
        reproduce: cause.reproduce.arguments(input),
        command: match &cause.tool {
            Tool::Command(words) => Some(words),
            _ => None,
        },
        experiments: experiments(&cause.experiments),
        masked_by: words(&cause.masked_by),
        hidden_by: words(&cause.hidden_by),
        cure: finding.cure.as_ref().map_or_else(|| text::no_cure(finding), |it| it.summary.clone()),
        explanation: &cause.explanation,
        code: cause.code.as_deref(),
        evidence: cause.evidence.iter().map(|one| evidence(input, one)).collect(),
    }
}

fn evidence<'a>(input: &Loaded, evidence: &'a Evidence) -> EvidenceFields<'a> {
    let (ended, tried) = evidence.ended.unzip();
    let Evidence { fact, explanation, change, control, .. } = evidence;
    let control = control.as_ref().map(|plan| plan.arguments(input));
    EvidenceFields { fact: fact.to_string(), explanation, change, ended, tried, control }
}

fn experiments(experiments: &[Experiment]) -> Vec<ExperimentFields> {
    let fields = |Experiment { condition, rate }: &Experiment| ExperimentFields {
        name: condition.to_string(),
        runs: match *rate {
            Rate::Sampled { runs, .. } => Some(runs),
            Rate::Exact(_) => None,
        },
        rate: RateFields::new(Some(rate)),
    };
    experiments.iter().map(fields).collect()
}

fn words(items: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
    items.into_iter().map(|item| item.to_string()).collect()
}
