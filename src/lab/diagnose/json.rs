//! The diagnosis of each test that can fail.

use super::{Cause, Diagnosis, Experiment, Tool};
use crate::{
    estimate::Rate,
    lab::graph::json::{SearchFields, resources, sources},
    render::json::{RateFields, serialize_as},
    scenario::Loaded,
};
use serde::Serialize;

#[derive(Serialize)]
struct DiagnosisFields<'a> {
    #[serde(flatten)]
    search: SearchFields,
    tests: Vec<FindingFields<'a>>,
}

#[derive(Serialize)]
struct FindingFields<'a> {
    name: &'a str,
    kinds: Vec<String>,
    resources: Vec<&'a str>,
    reproduce: Vec<String>,
    experiments: Vec<ExperimentFields>,
    causes: Vec<CauseFields<'a>>,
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
    cure: &'static str,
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
        kinds: words(finding.kinds()),
        resources: resources(scenario, &finding.resources()),
        reproduce: finding.causes[0].reproduce.arguments(input),
        experiments: experiments(&finding.experiments),
        causes: finding.causes.iter().map(|one| cause(input, one)).collect(),
    });
    DiagnosisFields {
        search: SearchFields::new(scenario, &diagnosis.graph),
        tests: tests.collect(),
    }
}

fn cause<'a>(input: &'a Loaded, cause: &'a Cause) -> CauseFields<'a> {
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
        cure: crate::lab::diagnose::text::cure(cause),
    }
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
