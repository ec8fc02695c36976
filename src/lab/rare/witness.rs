//! A way of failing in words, and as a run that `replay` can show.

use super::{
    scout::Way,
    search::Found,
    tilt::{Aim, Occurrence, Place, Tilt, index_of},
};
use crate::{
    estimate::Sampling,
    experiment::{Change, Ordered, Setup},
    program::Program,
    render::format,
    scenario::{
        Distribution, Loaded, Order, RunnerValue, Scenario, TestId, Type, Word,
        edit::{Draw, DrawPlace, Edit, Value},
        to_number, to_seconds,
    },
    sim::{Results, Seed, Simulator},
};
use indexmap::IndexSet;

/// If a run with pinned draws passes at its own seed, so many others are tried.
const OTHER_SEEDS: u64 = 200;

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
    let is_delay = draw.is_whole && matches!(draw.place, DrawPlace::Step(..));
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

/// Finds the arguments of `replay` for rare failures.
pub(super) struct Pinner<'a> {
    pub input: &'a Loaded,
    /// The same scenario, and its draws.
    pub numbered: &'a Scenario,
    pub draws: &'a [Draw],
}

impl Pinner<'_> {
    /// A run with pinned draws in which `test` was seen to fail, `alone` or with the others. A pin
    /// holds for each time that a draw is made, so a way that needs them to differ has none.
    pub fn replay(&self, test: TestId, alone: bool, way: &Way) -> Option<Vec<String>> {
        let tilted: IndexSet<u32> = way.tilts.iter().map(|tilt| tilt.draw).collect();
        let watched: IndexSet<u32> = way.occurrences.iter().map(|it| it.draw).collect();
        let mut setup = Setup::as_written(&self.input.runner);
        if alone && self.input.tests.len() > 1 {
            setup = setup.with(RunnerValue::Order(Order::List(vec![test])));
        }
        [tilted, watched].iter().find_map(|draws| {
            let setup =
                self.pins(way, draws).into_iter().fold(setup.clone(), |all, pin| all.with(pin));
            let seed = self.failing_seed(&setup, test, way.dice.seed)?;
            Some(setup.arguments(self.input, seed))
        })
    }

    fn pins(&self, way: &Way, draws: &IndexSet<u32>) -> Vec<Change> {
        let value = |draw: u32| value(&self.draws[draw as usize], most_tilted(way, draw)?);
        let pin = |&number: &u32| {
            let draw = &self.draws[number as usize];
            let change = match draw.place {
                DrawPlace::Step(step, index) => {
                    let value = Value::of(self.input, draw.expr.ty, value(number)?);
                    Edit::Pin(step.into(), index, value).into()
                }
                DrawPlace::Start(resource) => self.numbered.pinned_start(resource, &value)?.into(),
                DrawPlace::Runner(key) => self.numbered.pinned_key(key, &value)?.into(),
            };
            Some((draw.place, change))
        };
        draws.iter().filter_map(pin).collect::<Ordered<_, _>>().into_values().collect()
    }

    fn failing_seed(&self, setup: &Setup, test: TestId, own: Seed) -> Option<Seed> {
        let program = Program::compile(setup.apply(self.input));
        let (mut simulator, mut results) = (Simulator::new(&program), Results::default());
        let others = Sampling { runs: OTHER_SEEDS, seed: own }.seeds(setup.runner.profile, 0);
        // The shortest seed reads best.
        for seed in [Seed(0), own].into_iter().chain(others) {
            results.clear();
            simulator.run(seed, &mut results).ok()?;
            if results.outcome(test).is_failure() {
                return Some(seed);
            }
        }
        None
    }
}
