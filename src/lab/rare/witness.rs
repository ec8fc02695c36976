//! A way of failing in words, and as a run that `replay` can show.

use super::{
    scout::Way,
    search::Found,
    targets::{Target, Targets},
    tilt::{Aim, Occurrence, Place, Tilt, index_of},
};
use crate::{
    estimate::Sampling,
    experiment::{Change, Ordered, Setup},
    program::Program,
    render::format,
    scenario::{
        Distribution, Order, RunnerValue, Scenario, TestId, Type, Word,
        edit::{Draw, DrawPlace, Edit, Share, Value},
        to_number, to_seconds,
    },
    sim::{Fault, Results, Seed, Simulator},
};
use indexmap::IndexSet;

/// If a run with pinned draws passes at its own seed, others are tried: as many as this many
/// executions of tests pay for, and at least the second number.
const WORK_OF_SEEDS: u64 = 2_000;
const FEWEST_SEEDS: u64 = 200;

/// A tilt whose mean is nearer to zero than this says nothing about why the test fails.
const SLIGHT: f64 = 0.3;

/// What the ways that were `found` take: "`work job` takes about 100ms or more".
pub(super) fn conditions(scenario: &Scenario, draws: &[Draw], found: &Found) -> String {
    let first = &found.ways[0];
    let has_first =
        |way: &&Way| first.tilts.iter().all(|it| index_of(&way.tilts, it.draw).is_some());
    let second = found.ways.iter().find(|way| !has_first(way));
    let condition = |way: &Way| {
        let mut clauses = Ordered::<String, u64>::default();
        for tilt in &way.tilts {
            let draw = &draws[tilt.draw as usize];
            if let Some(what) = clause(scenario, draw, way, tilt, found.has_trend) {
                *clauses.entry(format!("`{}` {what}", draw.text)).or_default() += 1;
            }
        }
        if clauses.is_empty() {
            return "many draws are a little unusual".into();
        }
        let clauses = clauses.into_iter().map(|(clause, count)| {
            if count > 1 { format!("{clause} ({count} draws)") } else { clause }
        });
        format::list(clauses, "and")
    };
    let conditions: IndexSet<_> = [first].into_iter().chain(second).map(condition).collect();
    Vec::from_iter(conditions).join(", or when ")
}

/// What one draw does in `way`, whose run is its mildest. Without a trend, that is just its value there.
fn clause(
    scenario: &Scenario,
    draw: &Draw,
    way: &Way,
    tilt: &Tilt,
    has_trend: bool,
) -> Option<String> {
    let made = way.occurrences.iter().filter(|it| it.draw == tilt.draw).count();
    let is_once = tilt.share * (made as f64) < 1.5;
    let is_delay = draw.is_delay();
    let (occurrence, verb) =
        (most_tilted(way, tilt.draw)?, if is_delay { "takes" } else { "draws" });
    let what = match tilt.aim {
        Aim::Score { mean, .. } if has_trend && mean.abs() < SLIGHT => return None,
        Aim::Score { mean, .. } if has_trend && is_once && way.tilts.len() == 1 => {
            let side = if mean > 0.0 { "more" } else { "less" };
            format!("{verb} about {} or {side}", rounded(draw.expr.ty, occurrence.value))
        }
        Aim::Score { mean, .. } if has_trend => {
            let [low, high] =
                if is_delay { ["is fast", "is slow"] } else { ["draws low", "draws high"] };
            if mean > 0.0 { high } else { low }.into()
        }
        Aim::Score { .. } | Aim::Choice(_) => match value(draw, occurrence) {
            Some(value) => format!("{verb} {}", scenario.show_value(draw.expr.ty, value)),
            None => format!("picks its option {}", occurrence.value + 1),
        },
    };
    Some(if is_once { what } else { what + ", time after time" })
}

fn rounded(ty: Type, value: Word) -> String {
    match ty {
        Type::Duration => format::seconds(to_seconds(value)),
        Type::Number => format!("{:.2e}", to_number(value)).parse().unwrap_or(0.0).to_string(),
        _ => value.to_string(),
    }
}

/// The occurrence of `draw` in the run of `way` that went furthest in the direction of its tilt.
fn most_tilted(way: &Way, draw: u32) -> Option<&Occurrence> {
    let aim = index_of(&way.tilts, draw).map(|index| way.tilts[index].aim);
    let extent = |it: &Occurrence| match (aim, it.place) {
        (Some(Aim::Score { mean, .. }), Place::Score(score)) => score * mean.signum(),
        (Some(Aim::Choice(aim)), Place::Choice { index, .. }) => f64::from(index == aim),
        _ => -it.place.cost(),
    };
    let own = way.occurrences.iter().filter(|it| it.draw == draw);
    own.max_by(|a, b| extent(a).total_cmp(&extent(b)))
}

/// What a draw gave; none for a `pick` of something that is computed.
fn value(draw: &Draw, occurrence: &Occurrence) -> Option<Word> {
    match draw.parts() {
        (Distribution::Pick, options) => options[occurrence.value as usize].constant(),
        _ => Some(occurrence.value),
    }
}

/// In how many of the times that a draw is made its pin holds.
#[derive(Clone, Copy)]
enum Turns {
    All,
    /// As many as were tilted in the run of the way.
    AsTilted,
    Half,
}

impl Targets<'_> {
    /// A run with pinned draws in which the test was seen to fail in a way that was `found`.
    pub fn failing_run(&self, target: &Target, found: &Found) -> Option<(Setup, Seed)> {
        let mut setup = self.setup.clone();
        if target.is_independent && self.scenario.tests.len() > 1 {
            setup = setup.with(RunnerValue::Order(Order::List(vec![target.test])));
        }
        let runs =
            if target.is_independent { WORK_OF_SEEDS } else { WORK_OF_SEEDS / self.suite_size };
        let mut tried = IndexSet::new();
        found.ways.iter().find_map(|way| {
            let tilted: IndexSet<u32> = way.tilts.iter().map(|tilt| tilt.draw).collect();
            let watched: IndexSet<u32> = way.occurrences.iter().map(|it| it.draw).collect();
            let attempts = [
                (&tilted, Turns::All),
                (&watched, Turns::All),
                (&tilted, Turns::AsTilted),
                (&tilted, Turns::Half),
            ];
            attempts.into_iter().find_map(|(draws, turns)| {
                let pins = self.pins(way, draws, turns).into_iter();
                let setup = pins.fold(setup.clone(), |all, pin| all.with(pin));
                if !tried.insert(setup.clone()) {
                    return None;
                }
                let others = Sampling { runs: runs.max(FEWEST_SEEDS), seed: way.dice.seed };
                self.failing_seed(&setup, target.test, others).map(|seed| (setup, seed))
            })
        })
    }

    fn pins(&self, way: &Way, draws: &IndexSet<u32>, turns: Turns) -> Vec<Change> {
        let value = |draw: u32| value(&self.draws[draw as usize], most_tilted(way, draw)?);
        let numbered = self.program.scenario();
        let pin = |&number: &u32| {
            let draw = &self.draws[number as usize];
            let change = match draw.place {
                DrawPlace::Step(step, index) => {
                    let value = Value::of(self.scenario, draw.expr.ty, value(number)?);
                    match share(way, number, turns) {
                        Some(share) => Edit::PinSome(step.into(), index, value, share).into(),
                        None => Edit::Pin(step.into(), index, value).into(),
                    }
                }
                DrawPlace::Start(resource) => numbered.pinned_start(resource, &value)?.into(),
                DrawPlace::Runner(key) => numbered.pinned_key(key, &value)?.into(),
            };
            Some((draw.place, change))
        };
        draws.iter().filter_map(pin).collect::<Ordered<_, _>>().into_values().collect()
    }

    /// The first of 0, the seed of `others` and its runs at which `test` fails.
    fn failing_seed(&self, setup: &Setup, test: TestId, others: Sampling) -> Option<Seed> {
        let program = Program::compile(setup.apply(self.scenario));
        let (mut simulator, mut results) = (Simulator::new(&program), Results::default());
        // The shortest seed reads best.
        for seed in [Seed(0), others.seed].into_iter().chain(others.seeds(setup.runner.profile, 0))
        {
            results.clear();
            match simulator.run(seed, &mut results) {
                Ok(_) if results.outcome(test).is_failure() => return Some(seed),
                // Such runs are too long to go on trying.
                Err(error) if matches!(error.fault, Fault::AttemptSteps | Fault::RunSteps) => break,
                _ => {}
            }
        }
        None
    }
}

/// The share of the times that `draw` is made in which to pin it; none for all.
fn share(way: &Way, draw: u32, turns: Turns) -> Option<Share> {
    let own = || way.occurrences.iter().filter(|it| it.draw == draw);
    let (made, tilted) = (own().count(), own().filter(|it| it.was_tilted).count());
    match turns {
        Turns::AsTilted if made > 1 => {
            let of = made.min(Share::MOST);
            Share::new((tilted * of / made).clamp(1, of - 1), of)
        }
        Turns::Half if made > 1 => Share::new(1, 2),
        Turns::All | Turns::AsTilted | Turns::Half => None,
    }
}
