//! Whether each test of the original still runs, does its work and can notice a bug.

use super::{
    Objection,
    assertion::{Assertion, assertions, first_lost},
};
use crate::{
    estimate::Sampling,
    experiment::Setup,
    program::Program,
    scenario::{
        Action, Order, RunnerValue, Scenario, Script, TestId,
        analysis::Store,
        edit::{Edit, Fault, Steps},
        walk,
    },
    sim::Seed,
};
use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// The runs that show whether a test notices a planted bug. A real assertion fails in all of them.
const SABOTAGE_RUNS: u64 = 20;

/// What a test of the original has lost in a fix.
#[derive(Clone, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Loss {
    /// The fix has no test of its name.
    Removed,
    /// It is skipped, or the runner leaves it out.
    Skipped,
    /// This assertion is gone.
    Dropped(String),
    /// An assertion gave way to one that accepts more, or that is checked less often.
    Weakened {
        /// The step in the original.
        was: String,
        /// The step in the fix.
        now: String,
    },
    /// It has no steps left.
    Emptied,
    /// It no longer writes this resource, nor a new one in its place.
    Idle(String),
    /// It passes even if its work never changes this resource, which the original noticed.
    Blind(String),
}

/// One test in one of the two scenarios.
#[derive(Clone, Copy)]
struct Subject<'a> {
    scenario: &'a Scenario,
    id: TestId,
}

impl<'a> Subject<'a> {
    fn body(self) -> &'a Script {
        &self.scenario[self.id].script
    }

    /// Its body, then the hooks around it.
    fn scripts(self) -> impl Iterator<Item = &'a Script> {
        let groups = self.scenario.lineage(self.scenario[self.id].group);
        let hooks = groups.map(move |group| &self.scenario[group].hooks);
        let hooks = hooks
            .flat_map(|all| [&all.before_all, &all.before_each, &all.after_each, &all.after_all]);
        std::iter::once(self.body()).chain(hooks)
    }

    fn assertions(self, labels: &IndexSet<&str>) -> Vec<Assertion> {
        self.scripts().flat_map(|script| assertions(self.scenario, script, labels)).collect()
    }

    fn written(self, scripts: impl IntoIterator<Item = &'a Script>) -> IndexSet<&'a str> {
        let mut names = IndexSet::new();
        for script in scripts {
            walk(&script.steps, &mut |step| {
                names.extend(self.written_by(&step.action));
            });
        }
        names
    }

    /// The resource that `action` writes, other than by resetting it.
    fn written_by(self, action: &Action) -> Option<&'a str> {
        let (place, store) = action.behaviour().writes?;
        (store != Store::StartValue).then(|| &*self.scenario[place.resource].name)
    }

    fn step_texts(self) -> Vec<&'a str> {
        let mut texts = Vec::new();
        self.scripts().for_each(|script| walk(&script.steps, &mut |step| texts.push(&*step.text)));
        texts
    }

    /// The test alone, without its tasks' writes to `resource` or, if they have none, without any.
    fn sabotaged(self, resource: Option<&str>) -> Scenario {
        let scenario = self.scenario;
        let writes = |only_in_tasks: bool| -> BTreeSet<_> {
            let sites = scenario.sites_of(self.id).into_iter().filter(|site| {
                self.written_by(&site.step.action).is_some_and(|name| Some(name) == resource)
                    && (site.context.in_task || !only_in_tasks)
            });
            sites.map(|site| site.id).collect()
        };
        let removed =
            Some(writes(true)).filter(|it| !it.is_empty()).unwrap_or_else(|| writes(false));
        Setup::as_written(&scenario.runner)
            .with(RunnerValue::Order(Order::List(vec![self.id])))
            .with(Edit::Plant(Steps::Listed(removed), Fault::Drop))
            .apply(scenario)
    }

    fn can_pass(self, without_writes_to: Option<&str>, seed: Seed) -> bool {
        let program = Program::compile(self.sabotaged(without_writes_to));
        let estimate = Sampling { runs: SABOTAGE_RUNS, seed }.estimate(&program);
        estimate.is_ok_and(|estimate| !estimate.tests[self.id.index()].failures().is_one())
    }
}

/// For each test, whether the runner starts it.
fn running(scenario: &Scenario) -> Vec<bool> {
    let listed: Option<FxHashSet<_>> = match &scenario.runner.order {
        Order::List(tests) => Some(tests.iter().collect()),
        _ => None,
    };
    let runs = |id: TestId| {
        scenario[id].is_due() && listed.as_ref().is_none_or(|tests| tests.contains(&id))
    };
    scenario.test_ids().map(runs).collect()
}

/// The gravest loss of each test that `original` runs.
pub fn losses(fix: &Scenario, original: &Scenario, seed: Seed) -> Vec<Objection> {
    let comparison = Comparison {
        labels: original.labels.iter().chain(&fix.labels).map(|label| &**label).collect(),
        old_resources: original.resources.iter().map(|resource| &*resource.name).collect(),
        seed,
    };
    let by_name: FxHashMap<_, _> = fix.test_ids().map(|id| (&*fix[id].name, id)).collect();
    let (runs_now, ran) = (running(fix), running(original));
    let objection = |id: TestId| {
        let test = original[id].name.clone();
        let loss = match by_name.get(&*test) {
            None => Loss::Removed,
            Some(new) if !runs_now[new.index()] => Loss::Skipped,
            Some(&new) => comparison
                .loss(Subject { scenario: fix, id: new }, Subject { scenario: original, id })?,
        };
        Some(Objection::Lost { test, loss })
    };
    original.test_ids().filter(|id| ran[id.index()]).filter_map(objection).collect()
}

struct Comparison<'a> {
    labels: IndexSet<&'a str>,
    old_resources: FxHashSet<&'a str>,
    seed: Seed,
}

impl Comparison<'_> {
    fn loss(&self, new: Subject, old: Subject) -> Option<Loss> {
        let (asserts, asserted) = (new.assertions(&self.labels), old.assertions(&self.labels));
        if let Some(loss) = first_lost(&asserts, &asserted) {
            return Some(loss);
        }
        if new.body().steps.is_empty() && !old.body().steps.is_empty() {
            return Some(Loss::Emptied);
        }
        let writes = new.written(new.scripts());
        let has_stand_in = writes.iter().any(|name| !self.old_resources.contains(name));
        let wrote = old.written([old.body()]);
        if let Some(lost) = wrote.difference(&writes).next().filter(|_| !has_stand_in) {
            return Some(Loss::Idle((*lost).to_owned()));
        }
        if new.step_texts() == old.step_texts() {
            return None;
        }
        let looks_at = |assertions: &[Assertion], name: &str| {
            let mut variables =
                assertions.iter().flat_map(|assertion| assertion.formula.variables());
            variables.any(|variable| variable.name == name)
        };
        let mut checked = old.written(old.scripts()).into_iter().filter(|name| {
            writes.contains(name) && looks_at(&asserts, name) && looks_at(&asserted, name)
        });
        let unnoticed = checked.find(|&name| {
            new.can_pass(Some(name), self.seed)
                && !old.can_pass(Some(name), self.seed)
                && old.can_pass(None, self.seed)
        });
        unnoticed.map(|name| Loss::Blind(name.to_owned()))
    }
}
