//! The state that one test leaves for the next.

use super::{
    Choices, Observer, Run, RunError, Seed, Simulator, error::Halt, memory::Address, state::State,
};
use crate::{
    program::Program,
    scenario::{ResourceId, Scenario, Scope, TestId, Word, analysis::sorted_set},
};

/// The cells of one process and of the machine that differ from their start values. The default is
/// the state in which a run begins.
///
/// It holds no tasks, locks or time. A drawn start value belongs to the seed and not to the
/// snapshot.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Snapshot(Vec<CellValue>);

/// A queue has one without a key for its length, and then one for each item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct CellValue {
    resource: ResourceId,
    key: Option<Word>,
    value: Word,
}

impl Snapshot {
    /// Its cells, by resource and then by key.
    pub fn entries(&self) -> &[CellValue] {
        &self.0
    }

    /// This snapshot with only the resources that `keep` accepts.
    pub fn filter(&self, mut keep: impl FnMut(ResourceId) -> bool) -> Self {
        let kept = self.0.iter().filter(|entry| keep(entry.resource));
        Self(kept.copied().collect())
    }

    /// This snapshot with only `resources`, which are sorted.
    pub fn project(&self, resources: &[ResourceId]) -> Self {
        self.filter(|resource| resources.binary_search(&resource).is_ok())
    }

    /// What a fresh process finds of this snapshot: the machine's cells.
    pub fn without_process(&self, scenario: &Scenario) -> Self {
        self.filter(|resource| scenario[resource].scope == Scope::Machine)
    }

    fn of(&self, resource: ResourceId) -> &[CellValue] {
        let rest = &self.0[self.0.partition_point(|entry| entry.resource < resource)..];
        &rest[..rest.partition_point(|entry| entry.resource == resource)]
    }
}

/// Loads a snapshot into a run, and takes another at its end.
#[derive(Default)]
pub(super) struct SnapshotTransfer {
    /// What still stands of the given snapshot.
    given: Snapshot,
    machine: Region,
    /// The latest process to start, unless it has died.
    process: Option<Region>,
    processes: u32,
}

/// Where the cells of a scope are, and the resources there that the run can touch, sorted.
#[derive(Default)]
struct Region {
    base: Address,
    resources: Vec<ResourceId>,
}

impl SnapshotTransfer {
    /// The process whose cells start at `base` has died.
    pub fn lose_process(&mut self, base: Address) {
        self.process.take_if(|process| process.base == base);
    }

    fn collect(self, program: &Program, state: &State) -> Snapshot {
        let (scenario, memory) = (&*program.scenario, &state.memory);
        let regions = || self.process.iter().chain([&self.machine]);
        let lost = self.processes > 0 && self.process.is_none();
        let Snapshot(mut entries) = self.given.filter(|resource| {
            let gone = lost && scenario[resource].scope == Scope::Process;
            !gone && regions().all(|region| region.resources.binary_search(&resource).is_err())
        });
        for Region { base, resources } in regions() {
            for &resource in resources {
                let address = base + program.layout.cell(resource).slot;
                let entry = |key| CellValue { resource, key, value: memory.get(address, key) };
                let start = scenario[resource].initial.constant();
                if let Some(queue) = &scenario[resource].queue {
                    let items = &state.item_queues[address].items;
                    if *items != queue.items {
                        let item = |(at, &value)| CellValue { resource, key: Some(at), value };
                        entries.push(CellValue { resource, key: None, value: items.len() as Word });
                        entries.extend((0..).zip(items).map(item));
                    }
                } else if scenario[resource].keyed {
                    entries.extend(memory.changed_keys(address).map(Some).map(entry));
                } else if entry(None).value
                    != start.unwrap_or_else(|| memory.get(address + 1, None))
                {
                    entries.push(entry(None));
                }
            }
        }
        entries.sort_unstable();
        Snapshot(entries)
    }
}

impl<C: Choices, O: Observer + ?Sized, const BARE: bool> Run<'_, C, O, BARE> {
    /// Puts the given snapshot into a scope that has just begun, for `tests`.
    #[cold]
    pub(super) fn load_snapshot(
        &mut self,
        scope: Scope,
        base: Address,
        tests: &[TestId],
    ) -> Result<(), Box<Halt>> {
        let (program, state) = (self.program, &mut self.state);
        let Some(transfer) = &mut state.transfer else {
            return Ok(());
        };
        if scope == Scope::Process {
            transfer.processes += 1;
            if transfer.processes == 2 {
                transfer.given = transfer.given.without_process(&program.scenario);
            }
        }
        let footprints = tests.iter().flat_map(|&test| program.footprints(test));
        let touched = footprints.flat_map(|footprint| footprint.touches());
        let resources = sorted_set(touched.filter(|&id| program.layout.cell(id).scope == scope));
        for entry in resources.iter().flat_map(|&id| transfer.given.of(id)) {
            let address = base + program.layout.cell(entry.resource).slot;
            match (&program.scenario[entry.resource].queue, entry.key) {
                (Some(_), None) => state.item_queues[address].items.clear(),
                (Some(_), Some(_)) => state.item_queues[address].items.push_back(entry.value),
                (None, key) => state.memory.set(address, key, entry.value)?,
            }
        }
        match scope {
            Scope::Process => transfer.process = Some(Region { base, resources }),
            _ => transfer.machine = Region { base, resources },
        }
        Ok(())
    }
}

impl Simulator<'_> {
    /// As [`run_order`](Self::run_order), but the machine and the first process start in
    /// `snapshot`. The program must be [plain](Program::plain), and the hooks around `tests` run as
    /// usual.
    ///
    /// Returns what the machine and the last process hold at the end; a process that died leaves
    /// nothing. The cost depends only on `tests` and `snapshot`.
    pub(crate) fn run_from(
        &mut self,
        snapshot: &Snapshot,
        tests: &[TestId],
        seed: Seed,
        choices: &mut impl Choices,
        observer: &mut impl Observer,
    ) -> Result<Snapshot, RunError> {
        self.state.transfer = Some(Box::new(SnapshotTransfer {
            given: snapshot.clone(),
            ..SnapshotTransfer::default()
        }));
        self.run_with(Some(tests), seed, choices, observer)?;
        let transfer = self.state.transfer.take().expect("a run keeps its transfer");
        Ok(transfer.collect(self.program, &self.state))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        scenario::Outcome,
        sim::{Results, Sampled},
    };

    const SUITE: &str = r#"
        [resources]
        counter = 0
        rows = { initial = 0, keyed = true, scope = "machine" }
        other = false
        [tests]
        "a::add" = "write counter += 1; write rows[counter] = 7"
        "b::check" = "expect counter == 2 and count(rows) == 2; write other = true"
        "c::clean" = "reset rows; write counter = 0"
        "d::die" = "crash"
    "#;
    const ADD: TestId = TestId(0);
    const CHECK: TestId = TestId(1);
    const CLEAN: TestId = TestId(2);
    const DIE: TestId = TestId(3);

    /// Also with enough resources that a scope begins only those in use.
    fn programs(runner: &str) -> [Program; 2] {
        [0, 1000].map(|unused| {
            let unused: String = (0..unused).map(|n| format!("\nr{n} = 0")).collect();
            let suite = SUITE.replace("other = false", &format!("other = false{unused}"));
            Program::plain(format!("{runner}\n{suite}").parse::<Scenario>().unwrap())
        })
    }

    fn after(simulator: &mut Simulator, snapshot: &Snapshot, tests: &[TestId]) -> Snapshot {
        simulator.run_from(snapshot, tests, Seed(0), &mut Sampled, &mut ()).unwrap()
    }

    #[test]
    fn running_in_steps_is_running_at_once() {
        for program in programs("") {
            let (simulator, fresh) = (&mut Simulator::new(&program), Snapshot::default());
            for order in [[ADD, CHECK, CLEAN], [CLEAN, ADD, DIE], [CHECK, DIE, ADD]] {
                let stepwise = order
                    .iter()
                    .fold(fresh.clone(), |snapshot, &test| after(simulator, &snapshot, &[test]));
                assert_eq!(stepwise, after(simulator, &fresh, &order), "{order:?}");
            }
            let once = after(simulator, &fresh, &[ADD]);
            let twice = after(simulator, &once, &[ADD]);
            let mut results = Results::default();
            let checked =
                simulator.run_from(&twice, &[CHECK], Seed(0), &mut Sampled, &mut results).unwrap();
            assert_eq!(results.outcome(CHECK), Outcome::Passed);
            assert_eq!(checked.entries().len(), 4);
            assert_eq!(checked.project(&[ResourceId(0), ResourceId(1)]), twice);
            assert_eq!(after(simulator, &twice, &[CLEAN]), fresh);
            assert_eq!(
                after(simulator, &checked, &[DIE]),
                twice.without_process(program.scenario())
            );
        }
    }

    #[test]
    fn only_the_last_process_leaves_its_cells() {
        for program in programs("runner.isolate = 'unit'") {
            let simulator = &mut Simulator::new(&program);
            let once = after(simulator, &Snapshot::default(), &[ADD]);
            let left = after(simulator, &once, &[ADD, CHECK]);
            let keys: Vec<_> = left.entries().iter().map(|entry| entry.key).collect();
            assert_eq!(keys, [Some(1), Some(2)]);
        }
    }
}
