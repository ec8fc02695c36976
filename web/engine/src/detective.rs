//! A generated suite whose source stays in the engine until its culprit is named.

use crate::{
    answer::Answer,
    question::{Result, parse},
};
use flakesim::{
    arena::{
        self, Algorithm, Launch, Noise,
        bisect::Bisection,
        generate::{self, GeneratedScenario},
    },
    detect::NamedFinder,
    lab::{Error, Options, replay::Replay, run::Run},
    scenario::{Document, Input},
    sim::Seed,
};
use serde::Deserialize;
use serde_json::json;
use std::collections::BTreeSet;

const FILE: &str = "mystery.toml";
/// The most probes that a finder may use, as in `flakesim bisect`.
const BUDGET: u64 = 1000;

/// The arguments of `flakesim generate` for one flake.
#[derive(Deserialize)]
pub struct Mystery {
    /// One kind, or several with commas between, of which the seed picks one.
    kind: String,
    tests: usize,
    seed: u64,
}

/// A mystery with its answer, and the failing run that the student and the finders all start from.
struct Case {
    generated: GeneratedScenario,
    input: Input,
    seed: Seed,
}

impl Mystery {
    /// The victim, and the run in which it failed.
    pub fn open(&self) -> Result<Answer> {
        let case = self.case()?;
        let tests = case.input.file.check()?.tests.into_iter().map(|test| test.name);
        Ok(outcomes(case.input.clone(), case.seed)?
            .with("victim", case.victim())
            .with("tests", tests.collect::<Vec<_>>()))
    }

    /// The outcomes of each of `orders`. Each run has a seed of its own, so chance differs.
    pub fn probe(&self, orders: &[Vec<String>]) -> Result<Answer> {
        let file = Document::parse(FILE, &self.generate()?.text)?;
        let run = |(order, seed): (&Vec<String>, i128)| {
            let mut input = Input::from(file.clone());
            input.overrides.set.push(format!("runner.order={}", json!(order)));
            Ok(outcomes(input, Seed(seed))?.into_fields())
        };
        let runs = orders.iter().zip(1..).map(run).collect::<Result<Vec<_>>>()?;
        Ok(Answer::new(json!({ "runs": runs })))
    }

    /// Whether `suspects` are a whole cause and no more, the truth, and each finder's search.
    pub fn accuse(&self, suspects: &[String]) -> Result<Answer> {
        let case = self.case()?;
        let causes = &case.generated.planted[0].culprits;
        let is_named = |cause: &Vec<_>| BTreeSet::from_iter(cause) == BTreeSet::from_iter(suspects);
        let correct = causes.iter().any(is_named) || causes.is_empty() && suspects.is_empty();
        let search = |finder: NamedFinder| {
            let (input, algorithm) = (case.input.clone(), Algorithm::BuiltIn(finder));
            let search = Bisection::of(
                input,
                case.victim(),
                case.seed,
                algorithm,
                BUDGET,
                Launch::default(),
            );
            let (victim, seed) = (case.victim(), case.seed);
            let words =
                format!("bisect {FILE} --victim {victim} --seed {seed} --algorithm {finder}");
            Ok(Answer::of(&search.map_err(refusal)?, &split(&words)).into_fields())
        };
        let Self { kind, tests, seed } = self;
        let words = format!(
            "generate --tests {tests} --groups 0 --kinds {kind} --flakes 1 --seed {seed} --out {FILE}"
        );
        Ok(Answer::of(&case.generated, &split(&words))
            .with("correct", correct)
            .with("causes", causes)
            .with("searches", NamedFinder::lineup().map(search).collect::<Result<Vec<_>>>()?))
    }

    fn generate(&self) -> Result<GeneratedScenario> {
        let Self { tests, seed, .. } = *self;
        let kinds = self.kind.split(',').map(|kind| parse("kind of flake", kind));
        let kinds = kinds.collect::<Result<Vec<_>>>()?;
        let flakes =
            generate::Options::draw(&kinds, Some(1), Noise::default(), seed).map_err(refusal)?;
        generate::Options { tests, groups: 0, flakes, seed }.generate().map_err(refusal)
    }

    fn case(&self) -> Result<Case> {
        let generated = self.generate()?;
        let input = Input::from(Document::parse(FILE, &generated.text)?);
        let show = vec![generated.planted[0].victim.clone()];
        let mut options = Options { show, ..Options::default() };
        options.sampling.runs = 1000;
        let seed = Run::sampled(input.clone(), &options)?.first_seed();
        let seed =
            seed.ok_or(Error::Request("this suite never failed; try another case".into()))?;
        Ok(Case { generated, input, seed })
    }
}

impl Case {
    fn victim(&self) -> &str {
        &self.generated.planted[0].victim
    }
}

fn outcomes(input: Input, seed: Seed) -> Result<Answer> {
    let mut replay = Replay::of(input, seed, &[])?;
    replay.outcomes_only = true;
    let flags = split(&format!("--seed {seed} --outcomes-only"));
    Ok(Answer::of(&replay, &[vec!["replay".into()], replay.input.words(), flags].concat()))
}

/// Generated names hold no spaces.
fn split(words: &str) -> Vec<String> {
    words.split(' ').map(String::from).collect()
}

fn refusal(error: arena::Error) -> Error {
    Error::Request(error.to_string())
}
