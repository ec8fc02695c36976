//! Where a real tool's shuffle gives other rates than a fair one would.

use crate::{
    estimate::{self, Rate, Rates, Sampling},
    lab::Options,
    program::Program,
    render::{
        format,
        text::{Align::Left, BOLD, Cell, MOST_ROWS, Table, say},
    },
    scenario::{Loaded, RunnerKey, TestId, spell_names},
    sim::{RunError, Seed, Simulator},
};

/// Where the two shuffles give the same rates, about this share of batches reports a difference.
const FALSE_ALARM: f64 = 1e-6;
/// The fair batch is as large as the tool's up to here, and a tenth of it once that is more.
const MATCHED_RUNS: u64 = 100_000;
/// A longer order is no use in a command to copy.
const LONGEST_ORDER: usize = 30;

/// The rates under a tool's own shuffle that differ, beyond chance, from those when every level is
/// shuffled uniformly under the same process model.
#[derive(Clone, Debug, Default)]
pub(super) struct BlindSpots {
    /// Tests in declared order, then the suite.
    pub spots: Vec<BlindSpot>,
    /// The seed and the order of a fair run with a failure that the tool tends to miss.
    missed: Option<(Seed, Vec<TestId>)>,
}

/// A rate is none if the test never ran.
#[derive(Clone, Debug)]
pub(super) struct BlindSpot {
    /// None for the whole suite.
    pub test: Option<TestId>,
    tool: Option<Rate>,
    pub fair: Option<Rate>,
    first_fair_seed: Option<Seed>,
}

/// The batch to compare `sampling` with, if the program is under a tool's own shuffle.
pub(super) fn fair_batch(program: &Program, sampling: Sampling) -> Option<Sampling> {
    let runs = sampling.runs.min(MATCHED_RUNS.max(sampling.runs / 10));
    program.scenario.runner.uses_own_shuffle().then_some(Sampling { runs, ..sampling })
}

impl BlindSpots {
    /// Compares `tool`, which was sampled with `options`, with its [`fair_batch`].
    pub fn find(
        program: &Program,
        tool: &Rates,
        shown: Option<&[TestId]>,
        options: &Options,
    ) -> Result<Self, RunError> {
        let Some(batch) = fair_batch(program, options.sampling) else {
            return Ok(Self::default());
        };
        let fair = batch.estimate_with(program, Simulator::with_fair_shuffle, options.progress)?;
        let tests = program.scenario.test_ids().map(|test| {
            let (tool, fair) = (&tool.tests[test.index()], &fair.tests[test.index()]);
            BlindSpot {
                test: Some(test),
                tool: tool.rate(),
                fair: fair.rate(),
                first_fair_seed: fair.first_seed,
            }
        });
        let suite = BlindSpot {
            test: None,
            tool: tool.suite.rate.clone(),
            fair: fair.suite.rate.clone(),
            first_fair_seed: fair.suite.first_seed,
        };
        let fails = |spot: &BlindSpot| spot.tool.iter().chain(&spot.fair).any(|it| !it.is_zero());
        let mut spots: Vec<_> = tests.chain([suite]).filter(fails).collect();

        // Each rate is one more chance of a false alarm, so they share it.
        let false_alarm = FALSE_ALARM / spots.len() as f64;
        let compare = |spot: &BlindSpot| {
            let under_tool = spot.tool.clone().unwrap_or(tool.basis.zero());
            estimate::compare(
                &under_tool,
                &spot.fair.clone().unwrap_or(fair.basis.zero()),
                false_alarm,
            )
        };
        let is_shown = |test| shown.is_none_or(|shown| shown.binary_search(&test).is_ok());
        spots.retain(|spot| compare(spot).is_ne() && spot.test.is_none_or(is_shown));
        let seed =
            spots.iter().find(|spot| compare(spot).is_lt()).and_then(|it| it.first_fair_seed);
        let order = |seed| Simulator::with_fair_shuffle(program).order(seed).to_vec();
        Ok(Self { spots, missed: seed.map(|seed| (seed, order(seed))) })
    }

    /// A table of the spots, if there are any, and how to replay the failure that the tool misses.
    pub fn text(&self, input: &Loaded) -> String {
        let (scenario, spots, mut out) = (&**input, &self.spots, String::new());
        if spots.is_empty() {
            return out;
        }
        let tool = scenario.runner.profile;
        say!(
            out,
            "\n{tool}'s shuffle does not give every order the same chance, and here that shows:\n"
        );
        let under_tool = format!("fails under {tool}");
        let mut table =
            Table::new([("test", Left), (&under_tool, Left), ("under a fair shuffle", Left)]);
        let rate = |rate: &Option<Rate>| Cell::from(rate.as_ref().map_or("-".into(), format::rate));
        for spot in spots.iter().take(MOST_ROWS) {
            let name = spot
                .test
                .map_or(Cell::styled("whole suite", BOLD), |test| (&scenario[test].name).into());
            table.row([name, rate(&spot.tool), rate(&spot.fair)]);
        }
        out += &table.to_string();
        if spots.len() > MOST_ROWS {
            say!(
                out,
                "and {} more, which --json lists",
                format::count((spots.len() - MOST_ROWS) as u64)
            );
        }

        if let Some((seed, order)) = self.missed.as_ref().filter(|it| it.1.len() <= LONGEST_ORDER) {
            let mut input = input.clone();
            input.overrides.flags.retain(|(key, _)| *key != RunnerKey::Order);
            let names = spell_names(order.iter().map(|&test| &*scenario[test].name));
            input.overrides.flags.push((RunnerKey::Order, names));
            let command = format::replay_seed(&input.words(), *seed);
            say!(out, "\nReplay a failure under the fair shuffle:\n  {command}");
        }
        out
    }
}
