//! `playwright test --shuffle`: what a worker takes at once, sorted by a hash of its first test.

use super::{
    NoCommand, Shuffle, Tool,
    seed::{Seed, Seeds},
    selection::{
        cover, is_filtered, literal_pattern, runs_a_namesake, selected_in, selected_units, span,
    },
    stated_timeout,
    titles::titles,
    with_decimal, words,
};
use crate::scenario::{
    Distribute, Group, GroupId, Member, Runner, SECOND, Scenario, StrayFailure, TestId,
};
use sha1_smol::Sha1;
use std::time::Duration;

pub(super) const TOOL: Tool = Tool {
    defaults: |base| Runner {
        timeout: Some(30 * SECOND),
        timeout_stops: false,
        stray_failure: StrayFailure::FailsRunningTest,
        restart_on_failure: true,
        ..base
    },
    seeds: Seeds::picked(30),
    shuffle: Some(|scenario| Box::new(Playwright::new(scenario))),
    command,
    releases: "1.66",
    has_threads: false,
    splits_units: true,
    ..Tool::PLAIN
};

/// The file of the tests that name none.
const UNNAMED_FILE: &str = "scenario.spec.js";

struct Playwright {
    batches: Vec<Batch>,
}

/// Tests that stay together: a file or, when fully parallel, a test or a few that share hooks.
struct Batch {
    /// The tool's id for the first of them.
    id: String,
    tests: Vec<TestId>,
    rank: [u8; 20],
}

impl Playwright {
    fn new(scenario: &Scenario) -> Self {
        let mut batches = Vec::new();
        for file in selected_units(scenario) {
            let batch = |tests: &[TestId]| Batch {
                id: test_id(scenario, file, tests[0]),
                tests: tests.to_vec(),
                rank: [0; 20],
            };
            let tests: Vec<_> = selected_in(scenario, file).collect();
            if scenario.runner.distribute == Distribute::Unit {
                batches.push(batch(&tests));
                continue;
            }
            let (hooked, single): (Vec<_>, Vec<_>) = tests.into_iter().partition(|&test| {
                let mut groups = scenario.lineage(scenario[test].group);
                groups.any(|group| group != GroupId::ROOT && scenario[group].hooks.has_all_hooks())
            });
            let share = hooked.len().div_ceil(scenario.runner.processes as usize).max(1);
            batches.extend(single.chunks(1).chain(hooked.chunks(share)).map(batch));
        }
        Self { batches }
    }
}

impl Shuffle for Playwright {
    fn arrange(&mut self, seed: Seed, order: &mut Vec<TestId>) {
        let mut start = with_decimal(seed, |digits| Sha1::from(digits));
        start.update(b"\x1e");
        for batch in &mut self.batches {
            let mut hash = start.clone();
            hash.update(batch.id.as_bytes());
            batch.rank = hash.digest().bytes();
        }
        self.batches.sort_unstable_by_key(|batch| batch.rank);
        self.batches.iter().for_each(|batch| order.extend(&batch.tests));
    }
}

fn file_name(file: &Group) -> &str {
    if file.name.is_empty() { UNNAMED_FILE } else { &file.name }
}

/// The id that a test has where the configuration names no project.
fn test_id(scenario: &Scenario, file: &Group, test: TestId) -> String {
    let short_hash = |text: &str| Sha1::from(text).digest().to_string()[..20].to_owned();
    let titles = titles(scenario, Member::Test(test), "\x1e");
    let file = file_name(file);
    format!("{}-{}", short_hash(file), short_hash(&format!("[project=]{file}\x1e{titles}")))
}

fn command(scenario: &Scenario, seed: Option<Seed>) -> Result<Vec<String>, NoCommand> {
    let runner = &scenario.runner;
    if seed.is_none() && !selected_units(scenario).is_sorted_by_key(sort_key) {
        return Err(NoCommand::Order);
    }
    let mut command = words("npx playwright test");
    command.extend(seed.map(|seed| format!("--shuffle={seed}")));
    command.push(format!("--workers={}", runner.processes));
    if runner.distribute == Distribute::Test {
        command.push("--fully-parallel".into());
    }
    if runner.retries > 0 {
        command.push(format!("--retries={}", runner.retries));
    }
    if runner.fail_fast {
        command.push("--max-failures=1".into());
    }
    match stated_timeout(scenario) {
        Some(limit) if limit == Duration::from_secs(30) => {}
        Some(limit) => command.push(format!("--timeout={}", limit.as_millis().max(1))),
        None => command.push("--timeout=0".into()),
    }
    if is_filtered(scenario) {
        let (members, name) = (cover(scenario), |member| full_title(scenario, member));
        if runs_a_namesake(scenario, &members, selected_units(scenario), ' ', name) {
            return Err(NoCommand::Namesake);
        }
        let pattern = |&member: &Member| {
            literal_pattern(&name(member))
                + if matches!(member, Member::Test(_)) { "$" } else { " " }
        };
        let patterns: Vec<_> = members.iter().map(pattern).collect();
        command.push(format!("--grep=/(^| )({})/", patterns.join("|")));
    }
    Ok(command)
}

/// Files run folder by folder, in a dictionary's order of their names.
fn sort_key(file: &Group) -> Vec<u32> {
    let rank = |c: char| "/_-.".find(c).map_or(c.to_ascii_lowercase() as u32, |rank| rank as u32);
    file_name(file).chars().map(rank).collect()
}

/// What `--grep` matches: the file and the titles, with spaces between them.
fn full_title(scenario: &Scenario, member: Member) -> String {
    let unit = scenario[TestId(span(scenario, member).start)].unit;
    format!("{} {}", file_name(&scenario[unit]), titles(scenario, member, " "))
}
