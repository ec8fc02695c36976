//! What the page can ask. Most questions are a command of the command line.

use crate::{answer::Answer, detective::Mystery, host::Host, outline};
use flakesim::{
    estimate::Sampling,
    lab::{
        Error, Options, compare::Comparison, diagnose::Diagnosis, fix::Fix, graph::Dependencies,
        judge::Judgement, replay::Replay, run::Run, sweep::Sweep,
    },
    scenario::{Document, Input, Lesson, Overrides, edit::EditFlag, limits},
    sim::Seed,
};
use serde::Deserialize;
use serde_json::json;
use std::{fmt::Display, str::FromStr};

pub type Result<T> = std::result::Result<T, Error>;

/// A longer run is stepped through only this far.
const MOST_MOMENTS: usize = 1000;
/// The most tests whose rare failure gets a button.
const MOST_RARE_RUNS: usize = 10;

#[derive(Deserialize)]
#[serde(tag = "ask", rename_all = "lowercase")]
pub enum Question {
    Catalogue,
    Outline {
        source: Source,
    },
    Run {
        source: Source,
        runs: u64,
        method: Method,
        chart: String,
    },
    Graph {
        source: Source,
        runs: u64,
    },
    Diagnose {
        source: Source,
        runs: u64,
    },
    Fix {
        source: Source,
        runs: u64,
    },
    Compare {
        source: Source,
        runs: u64,
        rare: bool,
    },
    Sweep {
        source: Source,
        runs: u64,
        rare: bool,
        over: Vec<String>,
        chart: String,
    },
    /// Without a seed, the first run that fails. Without a step, its first failure. `with` has the
    /// `--set`s and `--pin`s of a rare failure.
    Replay {
        source: Source,
        runs: u64,
        with: Vec<String>,
        seed: Option<String>,
        step: Option<usize>,
    },
    Judge {
        source: Source,
        against: String,
    },
    Mystery {
        mystery: Mystery,
    },
    Probe {
        mystery: Mystery,
        orders: Vec<Vec<String>>,
    },
    Accuse {
        mystery: Mystery,
        suspects: Vec<String>,
    },
}

/// How `run` finds its rates.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    Sampled,
    Rare,
    Exact,
}

/// A scenario's file, and the changes to make to it.
#[derive(Deserialize)]
pub struct Source {
    name: String,
    text: String,
    variants: Vec<String>,
    set: Vec<String>,
}

impl Source {
    fn input(&self) -> Result<Input> {
        Ok(Input { file: Document::parse(&self.name, &self.text)?, overrides: self.overrides() })
    }

    fn overrides(&self) -> Overrides {
        Overrides { variants: self.variants.clone(), set: self.set.clone(), ..Overrides::default() }
    }

    /// The arguments of `command` on this scenario, ending in `flags` and their values.
    fn words(&self, command: &str, flags: &[(&str, String)]) -> Vec<String> {
        let mut words = vec![command.to_owned(), self.name.clone()];
        words.extend(self.overrides().words());
        words.extend(flags.iter().flat_map(|(flag, value)| [format!("--{flag}"), value.clone()]));
        words
    }
}

impl Question {
    /// The text that the places of an error are in.
    pub fn text(&self) -> &str {
        match self {
            Self::Outline { source }
            | Self::Run { source, .. }
            | Self::Graph { source, .. }
            | Self::Diagnose { source, .. }
            | Self::Fix { source, .. }
            | Self::Compare { source, .. }
            | Self::Sweep { source, .. }
            | Self::Replay { source, .. }
            | Self::Judge { source, .. } => &source.text,
            Self::Catalogue | Self::Mystery { .. } | Self::Probe { .. } | Self::Accuse { .. } => "",
        }
    }

    pub fn answer(&self) -> Result<Answer> {
        Ok(match self {
            Self::Catalogue => outline::catalogue()?,
            Self::Outline { source } => outline::of(source.input()?)?,
            Self::Run { source, runs, method, chart } => run(source, *runs, *method, chart)?,
            Self::Graph { source, runs } => {
                let graph = Dependencies::of(source.input()?, &options(*runs)?)?;
                Answer::of(&graph, &source.words("graph", &flags(*runs, None)))
                    .with_figure(graph.figure())
            }
            Self::Diagnose { source, runs } => {
                let diagnosis = Diagnosis::of(source.input()?, &options(*runs)?)?;
                Answer::of(&diagnosis, &source.words("diagnose", &flags(*runs, None))).with(
                    "curable",
                    diagnosis.findings.iter().any(|it| !it.is_latent() && it.cure.is_some()),
                )
            }
            Self::Fix { source, runs } => {
                let fix = Fix::of(source.input()?, &options(*runs)?)?;
                let cure = fix
                    .cure
                    .as_ref()
                    .map(|cure| json!({ "summary": cure.summary, "text": fix.text }));
                Answer::of(&fix, &source.words("fix", &flags(*runs, None))).with("cure", cure)
            }
            Self::Compare { source, runs, rare } => {
                let (options, mut words) =
                    (options(*runs)?, source.words("compare", &flags(*runs, None)));
                let mut comparison = Comparison::of(source.input()?, &options)?;
                if *rare {
                    comparison = comparison.with_rare_failures(&options);
                    words.push("--rare".into());
                }
                Answer::of(&comparison, &words).with_figure(comparison.figure())
            }
            Self::Sweep { source, runs, rare, over, chart } => {
                let dimensions = over.iter().map(|range| range.parse()).collect::<Result<_>>()?;
                let sweep = if *rare { Sweep::with_rare_failures } else { Sweep::of };
                let sweep = sweep(source.input()?, dimensions, &options(*runs)?)?;
                let over = over.iter().map(|range| ("over", range.clone()));
                let flags: Vec<_> = over.chain(flags(*runs, Some(chart))).collect();
                let mut words = source.words("sweep", &flags);
                if *rare {
                    words.push("--rare".into());
                }
                Answer::of(&sweep, &words).with_figure(sweep.figure(parse("chart", chart)?)?)
            }
            Self::Replay { source, runs, with, seed, step } => {
                let seed = match seed {
                    Some(seed) => parse("seed", seed)?,
                    None => Run::sampled(source.input()?, &options(*runs)?)?
                        .first_seed()
                        .unwrap_or_default(),
                };
                replay(source, with, seed, *step)?
            }
            Self::Judge { source, against } => {
                let original = Lesson::named(against)?.document()?;
                let judgement = Judgement::of(source.input()?, original, Sampling::default())?;
                Answer::of(&judgement, &source.words("check", &[("against", against.clone())]))
            }
            Self::Mystery { mystery } => mystery.open()?,
            Self::Probe { mystery, orders } => mystery.probe(orders)?,
            Self::Accuse { mystery, suspects } => mystery.accuse(suspects)?,
        })
    }
}

fn run(source: &Source, runs: u64, method: Method, chart: &str) -> Result<Answer> {
    let (input, options) = (source.input()?, options(runs)?);
    let (run, flag) = match method {
        Method::Sampled => (Run::sampled(input, &options)?, None),
        Method::Rare => {
            (Run::sampled(input, &options)?.with_rare_failures(&options), Some("--rare"))
        }
        Method::Exact => (Run::exact(input, &options)?, Some("--exact")),
    };
    let mut words = source.words("run", &flags(runs, Some(chart)));
    words.extend(flag.map(String::from));
    let rare_runs = run.input.tests.iter().zip(&run.rates.tests).filter_map(|(test, rates)| {
        let rare = rates.rare.as_ref()?;
        let about = format!("{} can fail when {}.", test.name, rare.when.as_ref()?);
        let [with @ .., _, seed] = &rare.replay.as_ref()?[..] else { return None };
        Some(json!({ "test": test.name, "about": about, "with": with, "seed": seed }))
    });
    Ok(Answer::of(&run, &words)
        .with("rare_runs", Vec::from_iter(rare_runs.take(MOST_RARE_RUNS)))
        .with_figure(run.figure(parse("chart", chart)?)))
}

/// Adds the `--set`s and `--pin`s in `words` to `overrides`.
fn add(words: &[String], overrides: &mut Overrides) -> Result<()> {
    let mut words = words.iter();
    while let Some(word) = words.next() {
        let joined = word.split_once('=');
        match joined.or_else(|| Some((word, words.next()?))) {
            Some(("--set", value)) => overrides.set.push(value.into()),
            Some(("--pin", value)) => overrides.edits.push((EditFlag::Pin, value.into())),
            _ => {
                return Err(Error::Request(format!(
                    "`{word}` is no `--set` or `--pin` with a value"
                )));
            }
        }
    }
    Ok(())
}

fn replay(source: &Source, with: &[String], seed: Seed, step: Option<usize>) -> Result<Answer> {
    let mut input = source.input()?;
    add(with, &mut input.overrides)?;
    let words = [source.words("replay", &[]), with.into(), vec!["--seed".into(), seed.to_string()]];
    let replay = Replay::of(input, seed, &[])?;
    let mut all = replay.moments();
    let moments: Vec<_> = all.by_ref().take(MOST_MOMENTS).collect();
    let step = step.or_else(|| moments.iter().position(|moment| moment.fails)).unwrap_or(0);
    let step = step.min(moments.len().saturating_sub(1));
    let event = moments.get(step).map(|moment| moment.event);
    Ok(Answer::of(&replay, &words.concat())
        .with("seed", seed)
        .with("moments", moments)
        .with("cut", all.next().is_some())
        .with("step", step)
        .with("holdings", event.map(|event| replay.holdings_at(event)).unwrap_or_default())
        .with_figure(event.map_or_else(|| replay.figure(), |event| replay.figure_at(event))))
}

fn options(runs: u64) -> Result<Options<'static>> {
    if !(1..=limits::RUNS).contains(&runs) {
        return Err(Error::Request(format!("the runs must be from 1 to {}", limits::RUNS)));
    }
    Ok(Options { progress: &Host, ..Sampling { runs, ..Sampling::default() }.into() })
}

/// The flags for what differs from a command's defaults.
fn flags(runs: u64, chart: Option<&str>) -> Vec<(&'static str, String)> {
    let mut flags = Vec::new();
    if runs != Sampling::default().runs {
        flags.push(("runs", runs.to_string()));
    }
    if let Some(chart) = chart.filter(|&chart| chart != "rates") {
        flags.extend([("chart", chart.to_owned()), ("plot", format!("{chart}.svg"))]);
    }
    flags
}

pub fn parse<T: FromStr<Err: Display>>(what: &str, text: &str) -> Result<T> {
    text.parse().map_err(|error| Error::Request(format!("`{text}` is no {what}: {error}")))
}
