//! `bisect`: one finder's search for the cause of one failure, probe by probe.

mod figure;
mod json;
pub(crate) mod text;

use super::{Case, Error, Launch, Played, Suite, finders::FinderAlgorithm};
use crate::{
    detect::{Alternatives, Test, Verdict},
    render::{Output, format},
    scenario::Input,
    sim::Seed,
};

/// A search with all its probes.
#[derive(Clone, Debug)]
pub struct Bisection {
    /// The finder's name.
    pub algorithm: String,
    /// What it was set.
    pub case: Case,
    /// How it did.
    pub played: Played,
    /// The tests of each probe, the victim among them, and how the victim fared.
    pub probes: Vec<(Vec<Test>, Verdict)>,
    /// The other causes that the finder then found, if it looks for any, and the probes that took.
    pub alternatives: Option<(Alternatives, u64)>,
    /// Which run it began with, in words.
    origin: String,
    /// The arguments of `replay` that show that run.
    replay: Option<Vec<String>>,
}

impl Bisection {
    /// Looks for a run of `input` in which `victim` fails, from `seed` on, and lets `algorithm`
    /// explain it with up to `budget` probes.
    pub fn of(
        input: Input,
        victim: &str,
        seed: Seed,
        algorithm: FinderAlgorithm,
        budget: u64,
        launch: Launch,
    ) -> Result<Self, Error> {
        let scenario = std::sync::Arc::unwrap_or_clone(input.load()?.scenario);
        let victim = scenario.find_test(victim)?;
        let (mut case, start) = Suite::new(scenario)?.case(victim, seed)?;
        case.launch = launch;
        let mut runner = case.scenario().runner.clone();
        let mut replay = vec!["--seed".to_owned(), start.seed.to_string()];
        if let Some(order) = start.order {
            replay.extend(["--order".into(), order.to_string()]);
            runner.order = order;
        }
        let origin =
            format!("The failing run: {}, seed {}", format::conditions(&runner), start.seed);
        Ok(Self { replay: Some(replay), ..Self::play(case, origin, algorithm, budget)? })
    }

    pub(super) fn play(
        case: Case,
        origin: String,
        mut algorithm: FinderAlgorithm,
        budget: u64,
    ) -> Result<Self, Error> {
        let mut probes = Vec::new();
        let watch = |order: &[Test], verdict| probes.push((order.to_vec(), verdict));
        let played = case.play_watched(algorithm.finder(), budget, watch)?;
        let left = budget - played.probes;
        let alternatives = case.alternatives(algorithm.finder(), &played.finding.answer, left)?;
        algorithm.check()?;
        Ok(Self {
            algorithm: algorithm.finder().name(),
            case,
            played,
            probes,
            alternatives,
            origin,
            replay: None,
        })
    }
}

impl Output for Bisection {
    fn styled(&self) -> String {
        text::transcript(self)
    }
}
