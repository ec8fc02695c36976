//! The options that commands share.

use super::{Result, Status, terminal};
use crate::{
    estimate::Sampling,
    lab::Options,
    os::files,
    render::Output,
    scenario::{self, Input, limits, parse_duration},
    sim::Seed,
};
use clap::{
    Args,
    builder::{PossibleValuesParser, TypedValueParser},
    value_parser,
};
use std::{str::FromStr, time::Duration};
use strum::VariantNames;

/// A scenario and the changes to make to it.
#[derive(Args)]
pub struct ScenarioArgs {
    /// A scenario file, or the name of a built-in scenario
    pub scenario: String,
    #[command(flatten)]
    pub overrides: Overrides,
}

impl ScenarioArgs {
    pub fn input(&self) -> Result<Input> {
        self.overrides.of(&self.scenario)
    }
}

/// The scenarios at `paths`, with each folder's files in its place.
pub fn scenario_files(paths: &[String]) -> Result<Vec<String>> {
    let found = paths.iter().map(|path| Ok(files::scenarios_at(path)?));
    Ok(found.collect::<Result<Vec<_>>>()?.concat())
}

#[derive(Args)]
#[command(next_help_heading = "Changes to the scenario")]
pub struct Overrides {
    /// Apply one of the file's variants; may be repeated
    #[arg(long = "variant", value_name = "NAME")]
    variants: Vec<String>,
    /// Change any key, as in params.pause=8ms; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Run only this test, group or glob; may be repeated
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// declared, reverse, shuffle, flat, or a list such as '["b", "a"]'
    #[arg(long, overrides_with = "order")]
    order: Option<String>,
    /// Tests at once in a process
    #[arg(long, value_name = "N", overrides_with = "threads")]
    threads: Option<String>,
    /// Tasks that can run at once on the simulated machine
    #[arg(long, value_name = "N", overrides_with = "cores")]
    cores: Option<String>,
    /// Times that each process goes through its tests
    #[arg(long, value_name = "N", overrides_with = "count")]
    count: Option<String>,
    /// Further attempts at a failed test
    #[arg(long, value_name = "N", overrides_with = "retries")]
    retries: Option<String>,
    /// Fail a test on a data race
    #[arg(long)]
    race: bool,
}

impl Overrides {
    /// The file or the built-in scenario called `source`, with these changes.
    pub fn of(&self, source: &str) -> Result<Input> {
        Ok(Input { file: files::load(source)?, overrides: self.values() })
    }

    pub fn values(&self) -> scenario::Overrides {
        let Self { variants, set, only, order, threads, cores, count, retries, race } = self;
        let flags =
            scenario::Overrides::FLAGS.into_iter().zip([order, threads, cores, count, retries]);
        scenario::Overrides {
            variants: variants.clone(),
            set: set.clone(),
            flags: flags.filter_map(|(key, value)| Some((key, value.clone()?))).collect(),
            only: only.clone(),
            race: *race,
            edits: Vec::new(),
        }
    }
}

/// The options of a feature that samples.
#[derive(Args)]
#[command(next_help_heading = "Sampling")]
pub struct LabArgs {
    /// How many runs to simulate
    #[arg(long, value_name = "N", default_value_t = Sampling::default().runs, value_parser = up_to(limits::RUNS))]
    runs: u64,
    #[command(flatten)]
    batch: BatchArgs,
    #[command(flatten)]
    pub output: OutputArgs,
}

impl LabArgs {
    /// Starts the threads, and shows the progress of `feature`.
    pub fn run<T>(&self, feature: impl FnOnce(&Options) -> Result<T>) -> Result<T> {
        let sampling = Sampling { runs: self.runs, seed: self.batch.start()? };
        let progress = &terminal::ProgressBar::default();
        feature(&Options { sampling, show: self.output.show.clone(), progress })
    }
}

/// For a command that decides for itself how many runs it needs.
#[derive(Args)]
#[command(next_help_heading = "Sampling")]
pub struct BatchArgs {
    /// What the runs' own seeds are drawn from
    #[arg(long, value_name = "S", default_value_t, allow_negative_numbers = true)]
    seed: Seed,
    /// Real threads to simulate on, which never changes a result [default: all cores]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=i64::from(limits::WIDTH)))]
    jobs: Option<u16>,
}

impl BatchArgs {
    /// Starts the threads, and returns the seed.
    pub fn start(&self) -> Result<Seed> {
        rayon::ThreadPoolBuilder::new()
            .num_threads(self.jobs.map_or(0, usize::from))
            .build_global()
            .map_err(|error| format!("cannot start the threads: {error}; try fewer --jobs"))?;
        Ok(self.seed)
    }
}

/// Reads a whole number from 1 to `limit`.
pub fn up_to(limit: u64) -> impl Fn(&str) -> std::result::Result<u64, String> + Clone {
    move |text| match text.replace(['_', ','], "").parse::<u128>() {
        Ok(0) | Err(_) => Err("expected a whole number from 1 up".into()),
        Ok(number) => u64::try_from(number)
            .ok()
            .filter(|&number| number <= limit)
            .ok_or(format!("the limit is {limit}")),
    }
}

/// Reads one of an enum's names, which `--help` then lists.
pub fn one_of<
    T: VariantNames + FromStr<Err = strum::ParseError> + Clone + Send + Sync + 'static,
>() -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse::<T>())
}

/// Reads a duration such as `90s`, which must be positive.
pub fn duration(text: &str) -> Result<Duration> {
    match parse_duration(text)? {
        nanos @ 1.. => Ok(Duration::from_nanos(nanos as u64)),
        _ => Err("expected more than 0s".into()),
    }
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    /// Show only this test, group or glob, while simulating all; may be repeated
    #[arg(long, value_name = "NAME")]
    pub show: Vec<String>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

impl OutputArgs {
    pub fn print(&self, result: &impl Output) -> Result<Status> {
        terminal::show(result, self.json)
    }
}
