//! `generate`: a random scenario with planted flakes, for people to solve.

mod json;

use super::{
    Condition, Error, Flake, Noise,
    cases::{Judge, Parts, THREADS, WORK, dependents},
};
use crate::{detect::Rng, program::Program, render::Output, scenario::Scenario};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

const MAX_TESTS: usize = 10_000;

const GROUPS: &str = "accounts auth billing cart catalog checkout export inventory mail orders reports search sessions shipping tax uploads";
const VERBS: &str = "accepts archives counts creates deletes filters formats lists loads merges parses rejects renames retries sorts updates";
const NOUNS: &str = "address batch coupon draft entry invoice item label note page price receipt record refund token total";
const RESOURCES: &str = "cache clock_offset config connections counter env feature_flag handlers locale log_level mock pool queue registry singleton timezone";

/// What to generate.
#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// How many tests.
    pub tests: usize,
    /// How many groups they are dealt into; 0 for none.
    pub groups: usize,
    /// The flakes to plant, each on tests and a resource of its own.
    pub flakes: Vec<Flake>,
    /// Picks the names, the places and the decoys.
    pub seed: u64,
}

/// A scenario that does not give its flakes away, and the answer. Its text is the scenario
/// file, and its JSON the answer.
#[derive(Clone, Debug, PartialEq)]
pub struct GeneratedScenario {
    /// The scenario file.
    pub text: String,
    /// The answer.
    pub planted: Vec<Planted>,
}

/// A flake in a [`GeneratedScenario`].
#[derive(Clone, Debug, PartialEq)]
pub struct Planted {
    /// Its kind and noise.
    pub flake: Flake,
    /// The test that fails.
    pub victim: String,
    /// Each minimal set of tests that changes the victim's fate; of leaks, some.
    pub culprits: Vec<Vec<String>>,
    /// All tests that pollute, leak, add to the length, set up or race.
    pub involved: Vec<String>,
    /// The tests that undo what those do.
    pub cleaners: Vec<String>,
    /// What they all share.
    pub resource: Option<String>,
}

impl Options {
    /// The most flakes in one scenario.
    pub const MAX_FLAKES: usize = 100;

    /// Draws `count` flakes of `kinds`, without repeats until all have come up. The default is one of
    /// each or, with no kinds, two of the four that are serial and free of noise.
    pub fn draw(
        kinds: &[Condition],
        count: Option<usize>,
        noise: Noise,
        seed: u64,
    ) -> Result<Vec<Flake>, Error> {
        use Condition::*;
        let (kinds, usual) = match kinds {
            [] => (&[Single, Joint, Brittle, Cleaners][..], 2),
            kinds => (kinds, kinds.len()),
        };
        let flakes = Rng::new(!seed).shuffled(&noise.flakes(kinds)?);
        Ok(flakes.into_iter().cycle().take(count.unwrap_or(usual)).collect())
    }

    /// Generates the scenario, and checks against its dependency graph that the answer is all of it.
    pub fn generate(&self) -> Result<GeneratedScenario, Error> {
        self.check()?;
        let mut rng = Rng::new(self.seed);
        let names = self.test_names(&mut rng);
        let resources: Vec<_> =
            numbered(rng.shuffled(&words(RESOURCES))).take(2 * self.flakes.len() + 2).collect();
        let mut steps: Vec<_> = names.iter().map(|_| decoy(&resources, &mut rng)).collect();

        let mut free = rng.shuffled(&(0..self.tests).collect::<Vec<_>>()).into_iter();
        let mut assign = |count: usize, part: &str| {
            let mut tests: Vec<_> = free.by_ref().take(count).collect();
            tests.sort_unstable();
            tests.iter().for_each(|&test| steps[test] = part.into());
            tests.into_iter().map(|test| names[test].clone()).collect::<Vec<_>>()
        };
        let planted = self.flakes.iter().zip(&resources).map(|(&flake, resource)| {
            let Parts { victim, culprits, cleaners, slow } = self.parts(&flake, resource);
            let (victim, involved) = (assign(1, &victim).concat(), assign(culprits.0, &culprits.1));
            let cleaners = assign(cleaners.0, &cleaners.1);
            assign(slow.0, &slow.1);
            Planted {
                flake,
                victim,
                culprits: flake.causes(&involved),
                involved,
                cleaners,
                resource: (flake.culprits > 0).then(|| resource.clone()),
            }
        });
        let planted = planted.collect();
        let generated = GeneratedScenario { text: self.write(resources, &names, &steps), planted };
        generated.verify()?;
        Ok(generated)
    }

    /// Each flake gets an equal share of the tests to size its parts by.
    fn parts(&self, flake: &Flake, resource: &str) -> Parts {
        flake.parts(resource, self.tests.min(MAX_TESTS) / self.flakes.len())
    }

    fn check(&self) -> Result<(), Error> {
        self.flakes.iter().try_for_each(Flake::check)?;
        let needed: usize = self.flakes.iter().map(|flake| self.parts(flake, "").count()).sum();
        Err(Error::Request(if self.tests > MAX_TESTS || self.flakes.len() > Self::MAX_FLAKES {
            format!("the limit is {MAX_TESTS} tests and {} flakes", Self::MAX_FLAKES)
        } else if self.tests < needed.max(1) {
            format!("these flakes need at least {} tests", needed.max(1))
        } else if self.groups > self.tests {
            format!("{} tests cannot fill {} groups", self.tests, self.groups)
        } else {
            return Ok(());
        }))
    }

    /// Names in declared order, in groups of even size.
    fn test_names(&self, rng: &mut Rng) -> Vec<String> {
        let pairs = words(VERBS)
            .into_iter()
            .flat_map(|verb| words(NOUNS).into_iter().map(move |noun| format!("{verb}_{noun}")));
        let tests = numbered(rng.shuffled(&pairs.collect::<Vec<_>>())).take(self.tests);
        let groups: Vec<_> = numbered(rng.shuffled(&words(GROUPS))).take(self.groups).collect();
        let in_group =
            |(index, test): (usize, String)| match groups.get(index * self.groups / self.tests) {
                Some(group) => format!("{group}::{test}"),
                None => test,
            };
        tests.enumerate().map(in_group).collect()
    }

    fn write(&self, mut resources: Vec<String>, names: &[String], steps: &[String]) -> String {
        let mut text = format!(
            "format = 1\ntitle = \"Mystery {}\"\nabout = \"Which tests are flaky, and who is to blame?\"\n\n[runner]\norder = \"shuffle\"\n",
            self.seed
        );
        if self.flakes.iter().any(|flake| flake.condition == Condition::Parallel) {
            text += &format!("threads = {THREADS}\n");
        }
        resources.sort_unstable();
        text += "\n[resources]\n";
        text.extend(resources.iter().map(|resource| format!("{resource} = 0\n")));
        text += "\n[tests]\n";
        text.extend(
            names.iter().zip(steps).map(|(name, steps)| format!("\"{name}\" = \"{steps}\"\n")),
        );
        text
    }
}

impl GeneratedScenario {
    /// The dependency graph must find the planted victims and no others, no cause but of the planted
    /// tests, and the simulator must bear out a planted answer.
    fn verify(&self) -> Result<(), Error> {
        let program = Program::compile(self.text.parse::<Scenario>()?);
        let scenario = program.scenario();
        let id_of: FxHashMap<_, _> =
            scenario.test_ids().map(|id| (&*scenario[id].name, id)).collect();
        let ids = |names: &[String]| names.iter().map(|name| id_of[&**name]).collect::<Vec<_>>();
        let unconfirmed = |victim: &str| {
            Err(Error::Request(format!(
                "the dependency graph does not confirm the answer for `{victim}`; its flake may be too rare, or need too many tests, to be found"
            )))
        };
        let mut found: BTreeMap<_, _> =
            dependents(scenario)?.into_iter().map(|it| (it.test, it.causes)).collect();
        for planted in &self.planted {
            let victim = id_of[&*planted.victim];
            let Some(causes) = found.remove(&victim) else {
                return unconfirmed(&planted.victim);
            };
            let (involved, mut judge) =
                (ids(&planted.involved), Judge::new(&program, victim, false));
            let holds = match planted.culprits.first() {
                Some(cause) => judge.is_minimal_cause(&ids(cause))?,
                None if involved.is_empty() => causes.is_empty(),
                None => judge.adds_up(&involved)?,
            };
            let parts: FxHashSet<_> = involved.into_iter().chain(ids(&planted.cleaners)).collect();
            // The graph leaves a large set unshrunk, with bystanders in it.
            if !holds || causes.iter().any(|cause| cause.iter().all(|test| !parts.contains(test))) {
                return unconfirmed(&planted.victim);
            }
        }
        found.keys().next().map_or(Ok(()), |&test| unconfirmed(&scenario[test].name))
    }
}

impl Output for GeneratedScenario {
    fn styled(&self) -> String {
        self.text.clone()
    }
}

/// Steps that touch a resource and leave it as it was, all in one instant.
fn decoy(resources: &[String], rng: &mut Rng) -> String {
    let resource = &resources[rng.below(resources.len())];
    match rng.below(4) {
        0 => format!(
            "read old = {resource}; write {resource} = 1; expect {resource} == 1; write {resource} = old; {WORK}"
        ),
        1 => format!("write {resource} += 1; expect {resource} > 0; write {resource} -= 1; {WORK}"),
        2 => format!("expect {resource} >= 0; {WORK}"),
        _ => WORK.into(),
    }
}

fn words(list: &str) -> Vec<String> {
    list.split(' ').map(String::from).collect()
}

/// `names`, then again and again with a number.
fn numbered(names: Vec<String>) -> impl Iterator<Item = String> {
    (0..).map(move |index| match (&names[index % names.len()], index / names.len()) {
        (name, 0) => name.clone(),
        (name, round) => format!("{name}_{}", round + 1),
    })
}
