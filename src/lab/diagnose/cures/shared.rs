//! Patches for state that tests share, and for tasks that outlive their test.

use super::{Proposal, Proposer, path};
use crate::{
    experiment::Setup,
    lab::diagnose::{
        facts::Shown,
        outline::{reads, writes},
    },
    render::format::list,
    scenario::{
        Action, GroupId, Hook, Owner, ResourceId, Scope, TextEdit,
        analysis::{Behaviour, Pause, Store, any, sorted_set},
    },
};

impl Proposer<'_> {
    pub(super) fn for_pollution(&self) -> Vec<Proposal> {
        let state = self.plain_state();
        let resets = Vec::from_iter(state.iter().map(|&id| format!("reset {}", self.name(id))));
        let reset =
            TextEdit::Append(self.hook_key(GroupId::ROOT, Hook::BeforeEach), resets.join("; "));
        let reset =
            Proposal::new(format!("Reset {} before each test.", self.names(&state)), vec![reset]);
        let reset = (!state.is_empty()).then_some(reset);
        let mut best = [self.restore(&state), self.own_copy()];
        // Restoring does nothing for tests that overlap, or for a test that pollutes others in turn.
        let own = &self.scenario()[self.case.test].script.steps;
        let leaves_state = |it: &Behaviour| {
            self.changes_state(it) && it.writes.is_some_and(|(_, store)| store != Store::StartValue)
        };
        let pollutes_too = self.case.plan.order.len() > 1 && any(own, leaves_state);
        if pollutes_too || Setup::of(&self.scenario().runner).is_parallel() {
            best.reverse();
        }
        [self.fixture_for_each()].into_iter().chain(best).chain([reset]).flatten().collect()
    }

    pub(super) fn own_copy(&self) -> Option<Proposal> {
        let state = self.plain_state();
        let own = |&id: &ResourceId| {
            TextEdit::set_text(path(["resources", self.name(id), "scope"]), "test")
        };
        let summary = format!("Give each test its own {}.", self.names(&state));
        (!state.is_empty()).then(|| Proposal::new(summary, state.iter().map(own).collect()))
    }

    /// The shared resources of the cause that are only data: no lock, no pool, and no actor's.
    fn plain_state(&self) -> Vec<ResourceId> {
        let outline = self.outline;
        let is_plain = |&id: &ResourceId| {
            let steps = || (0..outline.sites.len()).map(|step| (step, outline.does(step)));
            let is_lock =
                steps().any(|(_, it)| it.locks().is_some_and(|place| place.resource == id));
            let has_actor = steps().any(|(step, it)| {
                writes(&it, id)
                    && self.code_at(outline.span(step)).is_some_and(|key| key[0] == "background")
            });
            self.scenario()[id].scope != Scope::Test && !is_lock && !has_actor && !self.is_pool(id)
        };
        self.resources.iter().copied().filter(is_plain).collect()
    }

    /// Whether a task waits for the resource, and then takes from it.
    pub(super) fn is_pool(&self, id: ResourceId) -> bool {
        let outline = self.outline;
        (1..outline.sites.len()).any(|step| {
            let wait = outline.does(step - 1);
            wait.waits() && reads(&wait, id) && writes(&outline.does(step), id)
        })
    }

    pub(super) fn names(&self, resources: &[ResourceId]) -> String {
        list(resources.iter().map(|&id| format!("`{}`", self.name(id))), "and")
    }

    fn owners(&self, owners: &[Owner]) -> String {
        list(owners.iter().map(|it| format!("`{}`", it.name(self.scenario()))), "and")
    }

    fn changes_state(&self, step: &Behaviour) -> bool {
        self.resources.iter().any(|&id| writes(step, id))
    }

    fn fixture_for_each(&self) -> Option<Proposal> {
        let scenario = self.scenario();
        let builds = |&group: &GroupId| {
            any(&scenario.script(Owner::Hook(group, Hook::BeforeAll)).steps, |it| {
                self.changes_state(it)
            })
        };
        let group = scenario.lineage(scenario[self.case.test].group).find(builds)?;
        let [from, to] = [Hook::BeforeAll, Hook::BeforeEach].map(|hook| hook.to_string());
        let edit = TextEdit::MoveHook { table: self.hooks_key(group), from, to };
        Some(Proposal::new("Build the fixture before each test, and not once for all.", vec![edit]))
    }

    /// Each culprit undoes its change: to the value that it found, if a hook sets one.
    fn restore(&self, state: &[ResourceId]) -> Option<Proposal> {
        let (outline, mut edits) = (self.outline, Vec::new());
        let culprits = sorted_set(self.culprits.concat());
        for &owner in &culprits {
            for &id in state {
                let top = outline.top(owner).into_iter();
                let Some(first) =
                    top.into_iter().find(|&step| outline.has(step, |it| writes(it, id)))
                else {
                    continue;
                };
                let in_hook = |step: usize| {
                    outline.sites[step].id.owner.test().is_none()
                        && outline.sites[step].id.owner != owner
                };
                let is_set_up = (0..outline.sites.len())
                    .any(|step| in_hook(step) && writes(&outline.does(step), id));
                let name = self.name(id);
                let steps = if is_set_up && !self.scenario()[id].keyed {
                    let old = self.new_name(&format!("old_{name}"));
                    format!("read {old} = {name}; cleanup {{ write {name} = {old} }}")
                } else {
                    format!("cleanup {{ reset {name} }}")
                };
                let edit = TextEdit::Before(outline.span(first), steps);
                if !edits.contains(&edit) {
                    edits.push(edit);
                }
            }
        }
        let who = self.owners(&culprits);
        let summary = format!("Restore {} in the teardown of {who}.", self.names(state));
        (!edits.is_empty()).then(|| Proposal::new(summary, edits))
    }

    pub(super) fn for_setup(&self, shown: &Shown) -> Vec<Proposal> {
        let (outline, test) = (self.outline, self.case.test);
        if let Some(defer) = shown.step {
            let edit = TextEdit::Replace(outline.span(defer), "cleanup".into());
            return vec![Proposal::new(
                "Use `cleanup`, which waits for parallel tests, in place of `defer`.",
                vec![edit],
            )];
        }
        let sets_up = |&owner: &Owner| {
            let top = outline.top(owner);
            let last =
                top.iter().rposition(|&step| outline.has(step, |it| self.changes_state(it)))?;
            let steps = top[..=last]
                .iter()
                .filter(|&&step| !matches!(outline.step(step).action, Action::Expect { .. }));
            let texts = steps.map(|&step| self.document.whole_step(outline.span(step)));
            Some(texts.collect::<Option<Vec<_>>>()?.join("; "))
        };
        let setters = self.culprits.first().into_iter().flatten();
        let copies: Vec<_> = setters.filter_map(sets_up).collect();
        let (names, mut proposals) = (self.names(self.resources), Vec::new());
        let (Some(last), Some(&first)) = (copies.last(), outline.top(Owner::Test(test)).first())
        else {
            return proposals;
        };
        for steps in [last.clone(), copies.join("; ")] {
            let own = TextEdit::Before(outline.span(first), steps.clone());
            let hook = TextEdit::Append(
                self.hook_key(self.scenario()[test].group, Hook::BeforeAll),
                steps,
            );
            let own = Proposal::new(format!("Set {names} up in the test itself."), vec![own]);
            let apart = self.own_copy().map(|copy| own.and(&copy));
            let hook = Proposal::new(format!("Set {names} up in a `before_all`."), vec![hook]);
            // A value that the test goes on to change is no fixture for others.
            let changes_it = any(&self.scenario()[test].script.steps, |it| self.changes_state(it));
            let hook = (!changes_it).then_some(hook);
            let mut best = [hook, Some(own), apart];
            if self.would_blind_a_setter() {
                best.rotate_left(1);
            }
            proposals.extend(best.into_iter().flatten());
        }
        proposals
    }

    /// Whether a test that checks its own set-up would find that done by a hook of this test's group.
    fn would_blind_a_setter(&self) -> bool {
        let scenario = self.scenario();
        let group = scenario[self.case.test].group;
        let checks = |it: &Behaviour| it.checks && self.resources.iter().any(|&id| reads(it, id));
        self.culprits.iter().flatten().filter_map(|owner| owner.test()).any(|setter| {
            scenario.lineage(scenario[setter].group).any(|it| it == group)
                && any(&scenario[setter].script.steps, checks)
        })
    }

    pub(super) fn for_leak(&self) -> Vec<Proposal> {
        let outline = self.outline;
        let mut owners = sorted_set(self.culprits.concat());
        if owners.is_empty() {
            owners.push(Owner::Test(self.case.test));
        }
        let who = self.owners(&owners);
        let is_theirs = |&spawn: &usize| {
            let owner = outline.sites[spawn].id.owner;
            outline.task(spawn).is_none()
                && (owners.contains(&owner)
                    || matches!(owner, Owner::Hook(_, Hook::BeforeEach | Hook::AfterEach)))
        };
        let spawns: Vec<_> = outline.spawns().into_iter().filter(is_theirs).collect();
        let ending = |word: &str| {
            let edit = |&spawn: &usize| {
                let site = outline.sites[spawn];
                let last = match site.id.owner {
                    _ if site.context.in_teardown => outline.siblings(self.changeable(spawn)?),
                    Owner::Hook(group, _) => {
                        return Some(TextEdit::Append(
                            self.hook_key(group, Hook::AfterEach),
                            word.into(),
                        ));
                    }
                    owner => outline.top(owner),
                };
                let last = *last.last()?;
                let has_it = outline.does(last).pause == Some(Pause::Join);
                (!has_it).then(|| TextEdit::After(outline.span(last), word.into()))
            };
            spawns
                .iter()
                .filter_map(edit)
                .fold(Proposal::default(), |all, edit| all.and(&Proposal::new("", vec![edit])))
                .edits
        };
        let in_teardown = |&owner: &Owner| {
            Some(TextEdit::Before(
                outline.span(*outline.top(owner).first()?),
                "cleanup { cancel }".into(),
            ))
        };
        let mut proposals = vec![
            Proposal::new(format!("Make {who} wait for its tasks before it ends."), ending("join")),
            Proposal::new(
                format!("Make {who} stop its tasks when it ends."),
                owners.iter().filter(|_| !spawns.is_empty()).filter_map(in_teardown).collect(),
            ),
        ];
        // Other tests leave the tasks, and are too many to patch one by one.
        if self.culprits.is_empty() && self.case.plan.order.len() > 1 {
            let hook = self.hook_key(GroupId::ROOT, Hook::AfterEach);
            proposals.extend([("wait for", "join"), ("stop", "cancel")].map(|(verb, step)| {
                let edit = TextEdit::Append(hook.clone(), step.into());
                Proposal::new(format!("Make every test {verb} its tasks when it ends."), vec![edit])
            }));
        }
        proposals
    }
}
