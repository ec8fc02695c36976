//! The models of all tests as one scenario, and how it fares on the real runs.
//!
//! It holds no failure message, since a scenario is made to be shared and a message may hold a secret.

use super::{
    Replayed, Scanner,
    model::{Cause, Kind, Symptom, is_mixed},
};
use crate::{
    detect::{Test, Verdict},
    program::Program,
    real::hunt::{Evidence, HuntError, State, StateKind, session::Turn},
    render::format,
    runners::Profile,
    scenario::{Outcome, Scenario},
    sim::{Results, Seed, Simulator},
};
use indexmap::{IndexMap, IndexSet};
use std::fmt::Write;
use toml_writer::{ToTomlKey, ToTomlValue};

const ABOUT: &str = "A model of a real suite. Each resource stands for a cause that a scan found.";

/// One cause, or several single tests that have the same cleaners and dependents.
struct Resource {
    name: String,
    causes: Vec<Cause>,
    dependents: Vec<Symptom>,
    remark: String,
}

impl Resource {
    /// Whether it is on or off. Otherwise it counts the tests of its cause that have run in turn.
    fn is_flag(cause: &Cause) -> bool {
        cause.tests.len() == 1 && cause.cleaners.iter().all(|cleaner| cleaner.1 == 1)
    }

    /// The condition under which its cause holds, or does not.
    fn condition(&self, holds: bool) -> String {
        let (name, cause) = (&self.name, &self.causes[0]);
        match (Self::is_flag(cause), holds) {
            (true, true) => name.clone(),
            (true, false) => format!("not {name}"),
            (false, true) => format!("{name} == {}", cause.tests.len()),
            (false, false) => format!("{name} != {}", cause.tests.len()),
        }
    }

    /// What each test does to it.
    fn writes(&self) -> Vec<(Test, String)> {
        let (name, first) = (&self.name, &self.causes[0]);
        let step = |from: usize, to: isize| {
            if Self::is_flag(first) {
                format!("write {name} = {}", to > 0)
            } else {
                format!("if {name} == {from} {{ write {name} = {to} }}")
            }
        };
        let tests = self.causes.iter().flat_map(|cause| cause.tests.iter().enumerate());
        let advances = tests.map(|(done, &test)| (test, step(done, done as isize + 1)));
        advances.chain(first.cleaners.iter().map(|&(test, done)| (test, step(done, -1)))).collect()
    }
}

impl Scanner<'_> {
    pub(super) fn scenario(&self) -> Result<(String, Replayed), HuntError> {
        let real = self.session.suite.names();
        // `::` makes groups, so not every list of names can stand as it is.
        let flat: Vec<_> =
            real.iter().map(|name| format::inert(&name.replace(':', "∶")).into()).collect();
        let with = |names| {
            let text = self.text(names);
            text.parse::<Scenario>().map(|scenario| (text, scenario, names))
        };
        let (text, scenario, names) = with(real).or_else(|_| with(&flat)).map_err(|error| {
            HuntError::Unusable(format!("the suite cannot be written as a scenario: {error}"))
        })?;
        Ok((text, self.replay(scenario, names)))
    }

    fn text(&self, names: &[String]) -> String {
        let order = if self.scan.profile == Profile::Generic { "flat" } else { "shuffle" };
        // No real seed has been compared with the scenario's shuffle, so none is promised.
        let real_orders = if self.scan.profile == Profile::Pytest { "[\"listed\"]" } else { "[]" };
        let mut text = format!(
            "format = 1\ntitle = \"A scanned suite\"\nabout = \"{ABOUT}\"\n\n\
             [runner]\nprofile = \"{}\"\norder = \"{order}\"\nreal_orders = {real_orders}\n\n\
             [resources]\n",
            self.scan.profile
        );
        let (resources, mut steps) = (self.resources(), vec![Vec::new(); names.len()]);
        for resource in &resources {
            let initial = if Resource::is_flag(&resource.causes[0]) { "false" } else { "0" };
            let _ = writeln!(text, "{} = {initial}{}", resource.name, resource.remark);
            resource.writes().into_iter().for_each(|(test, step)| steps[test.index()].push(step));
        }
        text += "\n[tests]\n";
        let (has_result, symptoms) = (self.has_result(), self.symptoms());
        for (test, mut steps) in self.session.tests().into_iter().zip(steps) {
            let key = names[test.index()].to_toml_key();
            // A skipped test may still be part of a cause.
            if !has_result[test.index()] && steps.is_empty() {
                let _ = writeln!(text, "{key} = {{ skip = true }}");
                continue;
            }
            let micros = (self.session.known.seconds[test.index()] * 1e6).round();
            if micros > 0.0 {
                steps.push(format!("work {}", format::seconds(micros / 1e6)));
            }
            let mut remark = "";
            for &symptom in symptoms.iter().filter(|symptom| symptom.test == test) {
                match self.check(symptom, &resources) {
                    Some(check) => steps.push(check),
                    None => remark = "  # it failed, for no known reason",
                }
            }
            let _ = writeln!(text, "{key} = {}{remark}", steps.join("; ").to_toml_value());
        }
        text
    }

    fn resources(&self) -> Vec<Resource> {
        let mut dependents = IndexMap::<Cause, Vec<Symptom>>::new();
        for (&symptom, subject) in &self.subjects {
            for mut cause in subject.causes.iter().cloned() {
                cause.cleaners.sort();
                dependents.entry(cause).or_default().push(symptom);
            }
        }
        let mut alike = IndexMap::<_, Vec<Cause>>::new();
        for (cause, dependents) in dependents {
            let apart = (!Resource::is_flag(&cause)).then(|| cause.tests.clone());
            alike.entry((dependents, cause.cleaners.clone(), apart)).or_default().push(cause);
        }
        let mut names = IndexSet::new();
        let resources = alike.into_iter().map(|((dependents, ..), causes)| {
            let state = self.states.get(&causes[0].tests).cloned().flatten().unwrap_or_default();
            let harms = self.subjects[&dependents[0]].harms() == Some(true);
            let stem = if Resource::is_flag(&causes[0]) {
                stem(&state, harms)
            } else {
                counter_stem(&self.session.names(&causes[0].tests))
            };
            let mut numbered =
                (1..).map(|n| if n == 1 { stem.clone() } else { format!("{stem}_{n}") });
            let name = numbered.find(|name| names.insert(name.clone())).unwrap_or_default();
            let changed = format::list(state.iter().map(|it| it.name.clone()), "and");
            let remark =
                if state.is_empty() { changed } else { format!("  # left changed: {changed}") };
            Resource { name, causes, dependents, remark }
        });
        resources.collect()
    }

    /// The step in which `symptom` shows, if it is known when it does.
    fn check(&self, symptom: Symptom, resources: &[Resource]) -> Option<String> {
        let (subject, session) = (self.subjects.get(&symptom)?, &self.session);
        let crashes = self.is_crash(symptom);
        let (verb, failure) = match (symptom.is_hang, crashes) {
            (true, _) => ("wait", "wait false"),
            (false, true) => ("", "crash"),
            (false, false) => ("expect", "expect false"),
        };
        let at_rate = |Evidence { failed, runs }| match failed {
            0 => "expect true".to_owned(),
            _ if failed == runs => failure.to_owned(),
            _ => format!("if chance({failed}/{runs}) {{ {failure} }}"),
        };
        let harms = match subject.kind {
            Kind::Flaky => return Some(at_rate(symptom.results(session))),
            Kind::Broken | Kind::Imports(_) => return Some(failure.into()),
            _ if subject.causes.is_empty() => return None,
            _ => subject.harms()?,
        };
        let own = || resources.iter().filter(|resource| resource.dependents.contains(&symptom));
        let any = own().map(|it| it.condition(true)).collect::<Vec<_>>().join(" or ");
        let none = own().map(|it| it.condition(false)).collect::<Vec<_>>().join(" and ");
        let (fails, passes) = if harms { (&any, &none) } else { (&none, &any) };
        Some(if self.fails_by_chance(symptom) {
            let with = at_rate(subject.with_causes(symptom, session));
            format!("if {any} {{ {with} }} else {{ {} }}", at_rate(symptom.after(&[], session)))
        } else if crashes {
            format!("if {fails} {{ crash }}")
        } else {
            format!("{verb} {passes}")
        })
    }

    /// Whether the process has died at each of its failures that had a test to follow.
    fn is_crash(&self, symptom: Symptom) -> bool {
        let (session, stops) = (&self.session, symptom.stops(&self.session));
        let went_on = |turn: Turn| {
            let (order, outcome) = &session.known.runs[turn.run];
            turn.failed
                && order[turn.before.len()..].iter().skip(1).any(|it| !outcome.not_run.contains(it))
        };
        !symptom.is_hang && !stops.is_empty() && !symptom.turns(session).any(went_on)
    }

    fn fails_by_chance(&self, symptom: Symptom) -> bool {
        self.subjects.get(&symptom).is_some_and(|subject| {
            (is_mixed(symptom.after(&[], &self.session)) && !matches!(subject.kind, Kind::Lasting))
                || is_mixed(subject.with_causes(symptom, &self.session))
        })
    }

    /// Simulates the order of each real run.
    fn replay(&self, scenario: Scenario, names: &[String]) -> Replayed {
        let by_name: IndexMap<_, _> =
            scenario.test_ids().map(|id| (&*scenario[id].name, id)).collect();
        let ids: Vec<_> = names.iter().map(|name| by_name.get(&**name).copied()).collect();
        let by_chance = self.subjects.keys().filter(|&&it| self.fails_by_chance(it));
        let aside: IndexSet<_> = by_chance.map(|symptom| symptom.test).collect();
        let program = Program::compile(scenario);
        let (mut simulator, mut results) = (Simulator::new(&program), Results::default());
        let runs = &self.session.known.runs[self.session.logged..];
        let right = (self.session.logged..).zip(runs).filter(|(run, (order, outcome))| {
            let has_hung =
                |test| Symptom { test, is_hang: true }.stops(&self.session).contains(run);
            // A test that stops a run by chance would take the results of the later ones with it.
            let stops_by_chance = |test: &Test| {
                aside.contains(test)
                    && [true, false].iter().any(|&is_hang| {
                        !Symptom { test: *test, is_hang }.stops(&self.session).is_empty()
                    })
            };
            let compared = order.iter().filter(|test| !stops_by_chance(test));
            let simulated: Vec<_> = compared.filter_map(|test| ids[test.index()]).collect();
            results.clear();
            let agrees = |results: &Results, test: &Test| {
                let ended = ids[test.index()].map_or(Outcome::NotRun, |id| results.outcome(id));
                match outcome.verdict(*test) {
                    Verdict::Passed => ended == Outcome::Passed,
                    Verdict::Failed => {
                        ended.is_failure() && has_hung(*test) == (ended == Outcome::TimedOut)
                    }
                    Verdict::NotRun => true,
                }
            };
            simulator.run_order(&simulated, Seed(0), &mut results).is_ok()
                && order.iter().all(|test| aside.contains(test) || agrees(&results, test))
        });
        Replayed {
            right: right.count() as u64,
            runs: runs.len() as u64,
            tests_left_aside: aside.len(),
        }
    }
}

/// A resource's name, after the state that it stands for if that is one thing.
fn stem(state: &[State], harms: bool) -> String {
    let named = match state {
        [State { kind: StateKind::Directory, .. }] => "directory",
        [only] => only.name.rsplit('.').next().unwrap_or_default().trim_matches('_'),
        _ => "",
    };
    match (is_plain(named), harms) {
        (true, true) => format!("{named}_changed"),
        (true, false) => format!("{named}_set"),
        (false, true) => "polluted".into(),
        (false, false) => "set_up".into(),
    }
}

/// A counter's name, after the first and the last of the tests that raise it.
fn counter_stem(tests: &[String]) -> String {
    let word = |name: &str| {
        let function = name.split('[').next().unwrap_or_default().rsplit("::").next();
        let word = function.unwrap_or_default().trim_start_matches("Test");
        word.trim_start_matches("test").trim_matches('_').to_owned()
    };
    let stem = match tests {
        [first, last] => format!("{}_then_{}", word(first), word(last)),
        [first, .., last] => format!("{}_up_to_{}", word(first), word(last)),
        _ => String::new(),
    };
    if is_plain(&stem) { stem } else { "steps".into() }
}

fn is_plain(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
