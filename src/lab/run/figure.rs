//! Failure rates, and the chance of seeing each flake.

use super::{Run, text::also};
use crate::{
    estimate::{Basis, CONFIDENCE, Rate, TestRates, chance_to_see, runs_to_see},
    render::{
        figure::{Axis, Bar, Bars, Figure, Ink, Measure, Naming, Plot, Point, Scale, Series, Unit},
        format::{self, short},
    },
    scenario::{Outcome, TestId},
};

/// A larger suite is sorted by rate, so that what matters is drawn.
const MOST_IN_ORDER: usize = 12;
const MOST_CURVES: usize = 5;

/// What a figure of a [`Run`] shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Chart {
    /// Each test's rate, with its interval.
    #[default]
    Rates,
    /// The chance of seeing each flake in n runs.
    Chance,
}

fn retried(test: &TestRates) -> f64 {
    test.rate_of(Outcome::PassedOnRetry).value()
}

impl Run {
    /// The shown tests as a chart.
    pub fn figure(&self, chart: Chart) -> Figure {
        let figure = match chart {
            Chart::Rates => self.bars(),
            Chart::Chance => self.chance(),
        };
        figure.with_changes(&self.input.overrides.summary())
    }

    fn shown_rates(&self) -> impl Iterator<Item = (TestId, &TestRates)> + Clone {
        self.tests().into_iter().map(|id| (id, &self.rates.tests[id.index()]))
    }

    fn basis(&self) -> String {
        let runner = &self.input.runner;
        match self.rates.basis {
            Basis::Sampled(sampling) => format::basis(sampling, "", &format::conditions(runner)),
            Basis::Exact(_) => format!("Exact rates; {}.", format::idealised_conditions(runner)),
        }
    }

    fn bars(&self) -> Figure {
        let (scenario, mut tests) = (&*self.input, Vec::from_iter(self.shown_rates()));
        if tests.len() > MOST_IN_ORDER {
            // The bits of shares sort as the shares do.
            tests.sort_by_cached_key(|(_, test)| {
                let share = Measure::of_test(test).map_or(0.0, |it| it.value);
                std::cmp::Reverse([share, retried(test)].map(f64::to_bits))
            });
        }
        let ink = |fails: bool, is_retried: bool| match (fails, is_retried) {
            (true, _) => (Ink::Red, "fails"),
            (_, true) => (Ink::Amber, "saved by retries"),
            _ => (Ink::Blue, "no failures"),
        };
        let rows = tests.into_iter().map(|(id, test)| Bar {
            label: scenario[id].name.clone(),
            note: also(scenario, id, test),
            ink: ink(test.fails() || test.rare_failure().is_some(), retried(test) > 0.0),
            values: vec![Measure::of_test(test)],
        });
        let (suite, all) = (self.rates.suite.rate.as_ref(), &self.rates.tests);
        let is_unknown = suite.is_none() && all.iter().any(TestRates::ran);
        // The suite fails whenever a test does.
        let rare = all.iter().filter(|it| it.rare_failure().is_some()).filter_map(Measure::of_test);
        let rare = rare.max_by(|a, b| a.value.total_cmp(&b.value));
        let suite = rare.filter(|_| suite.is_some_and(Rate::is_zero)).or(suite.map(Measure::from));
        let total = Bar {
            label: "whole suite".into(),
            note: if is_unknown { "not known exactly" } else { "" }.into(),
            ink: ink(
                suite.is_some_and(|it| it.value > 0.0),
                all.iter().any(|it| retried(it) > 0.0),
            ),
            values: vec![suite],
        };
        let rows: Vec<Bar> = rows.collect();
        let rates = rows.iter().chain([&total]).filter_map(|row| row.values[0]);
        let panels = vec![Axis::for_rates("Failure rate", rates)];
        let bars =
            Bars { subject: "Test".into(), panels, rows, total: Some(total), may_omit: true };
        Figure::new(self.finding(), self.basis(), bars)
    }

    /// The chance that a flake shows at least once, against the number of runs. Of many flakes, it
    /// draws a spread from the commonest to the rarest.
    fn chance(&self) -> Figure {
        let mut flakes = self.failing();
        // Of flakes that cannot be told apart, the rarest stands for all.
        flakes.reverse();
        flakes.dedup_by(|next, kept| crate::estimate::compare(&next.1, &kept.1, 0.05).is_eq());
        flakes.reverse();
        let picks = flakes.len().min(MOST_CURVES);
        let flakes: Vec<_> = (0..picks)
            .map(|pick| &flakes[pick * (flakes.len() - 1) / (picks - 1).max(1)])
            .collect();
        let Some(((rarest, rate), needed)) =
            flakes.last().and_then(|test| Some((test, runs_to_see(test.1.value())?)))
        else {
            return self.bars();
        };
        let scale = if needed > 40 && flakes.len() > 1 { Scale::Log } else { Scale::Linear };
        let most = match scale {
            Scale::Log => 10_u64.saturating_pow(needed.saturating_add(needed / 4).ilog10() + 1),
            _ => needed.saturating_mul(2).max(10),
        };
        let series =
            flakes.iter().filter_map(|(name, rate)| chance_curve(name, rate, most, &scale));
        let x = Axis::new("Runs", Unit::Count).scaled(if scale == Scale::Log {
            Scale::Log
        } else {
            Scale::Tight
        });
        let plot = Plot {
            naming: Naming::ByLabel,
            level: Some((CONFIDENCE, "95% sure".into())),
            ..Plot::new(
                x,
                Axis::new("Chance of at least one failure", Unit::Share),
                series.collect(),
            )
        };
        let title = format!(
            "It takes {} to be 95% sure of seeing {} fail",
            format::runs_to_see(rate, "run"),
            short(rarest)
        );
        Figure::new(title, format!("Rates: {}", self.basis()), plot)
    }

    /// The names and rates of the tests that fail, the commonest first.
    fn failing(&self) -> Vec<(&str, Rate)> {
        let failing = self.shown_rates().filter(|(_, test)| test.fails());
        let mut tests: Vec<_> =
            failing.map(|(id, test)| (&*self.input[id].name, test.failures())).collect();
        tests.sort_by(|a, b| b.1.value().total_cmp(&a.1.value()));
        tests
    }

    /// Whether some test fails in some runs but not in all.
    pub(crate) fn has_flake(&self) -> bool {
        self.failing().last().is_some_and(|(_, rarest)| !rarest.is_one())
    }

    /// What the rates show, in a sentence.
    pub(crate) fn finding(&self) -> String {
        let mut tests = self.shown_rates();
        let share = |share: Measure| match Unit::Share.write_measure(share) {
            percent if percent.ends_with('%') => percent + " of runs",
            one_in => one_in + " runs",
        };
        let hidden = (tests.clone().map(|(id, test)| (id, retried(test))))
            .filter(|(_, retried)| *retried > 0.0)
            .max_by(|a, b| a.1.total_cmp(&b.1));
        let rare = tests.clone().filter(|(_, test)| test.rare_failure().is_some());
        let rare = (rare.filter_map(|(id, test)| Some((id, Measure::of_test(test)?))))
            .max_by(|a, b| a.1.value.total_cmp(&b.1.value));
        match (self.failing().as_slice(), hidden) {
            ([], _) if let Some((id, rare)) = rare => {
                format!("{} fails in {}", short(&self.input[id].name), share(rare))
            }
            ([(name, rate)], _) => {
                format!("{} fails in {}", short(name), share(rate.into()))
            }
            (all @ [(_, worst), ..], _) => {
                let [failing, total] =
                    [all.len(), tests.count()].map(|it| format::count(it as u64));
                format!("{failing} of {total} tests fail, the worst in {}", share(worst.into()))
            }
            ([], Some((id, retried))) => {
                let name = short(&self.input[id].name);
                format!("Retries hide a failure of {name} in {}", share(retried.into()))
            }
            ([], None) if !tests.any(|(_, test)| test.ran()) => "None of these tests ran".into(),
            ([], None) => "None of these tests failed under these conditions".into(),
        }
    }
}

fn chance_curve(name: &str, rate: &Rate, most: u64, scale: &Scale) -> Option<Series> {
    const STEPS: u32 = 48;
    let needed = runs_to_see(rate.value())?;
    let spread =
        (0..=STEPS).map(|step| f64::from(step) / f64::from(STEPS)).map(|share| match scale {
            Scale::Log => libm::pow(most as f64, share),
            _ => most as f64 * share * share,
        });
    let mut counts: Vec<u64> = spread.map(|runs| runs.round() as u64).chain([needed]).collect();
    counts.sort_unstable();
    counts.dedup();
    let points = counts.into_iter().map(|runs| {
        let [value, low, high] =
            [rate.value(), rate.low(), rate.high()].map(|rate| chance_to_see(rate, runs));
        let label = || {
            let needed = format::runs_to_see(rate, "run").replace(' ', "\u{a0}");
            format!("{} ({}): {needed}", short(name), Unit::Share.write_measure(rate.into()))
        };
        Point {
            x: runs as f64,
            y: Measure { value, low, high },
            label: (runs == needed).then(label),
        }
    });
    Some(Series::new(name, points.collect()))
}
