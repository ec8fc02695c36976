//! Patches for steps that must not overlap, and for locks that deadlock.

use super::{Proposal, Proposer, path};
use crate::{
    lab::diagnose::outline::{reads, touches, writes},
    scenario::{
        Action, ExprKind, Owner, Place, ResourceId, TextEdit, Type,
        analysis::{Behaviour, Pause, sorted_set},
    },
    sim::Cause,
};

impl Proposer<'_> {
    pub(super) fn for_overlap(&self) -> Vec<Proposal> {
        let state = self.contested();
        let lock = self.one_lock(&state);
        let mut proposals = Vec::new();
        if let (Some(Cause::Race { location, .. }), false) =
            (self.case.cause(), self.updates_slowly(&state))
        {
            let name = self.name(location.resource);
            let edit = TextEdit::Set(path(["resources", name, "atomic"]), "true".into());
            proposals.push(Proposal::new(format!("Make `{name}` atomic."), vec![edit]));
        }
        if !self.culprits.is_empty() {
            proposals.extend(self.own_copy());
            proposals.extend(self.resources.iter().flat_map(|&id| self.larger_pool(id)));
        }
        if let Some(lock) = lock {
            proposals.insert(if self.updates_slowly(&state) { 0 } else { proposals.len() }, lock);
        }
        proposals
    }

    /// The test clears the flag that a background job looks at before it acts.
    pub(super) fn turn_off(&self, actor: usize) -> Option<Proposal> {
        let outline = self.outline;
        let flag = outline.tree(actor).find_map(|step| {
            let Action::If { condition, .. } = &outline.step(step).action else {
                return None;
            };
            let ExprKind::Resource(Place { resource, key: None }) = condition.kind else {
                return None;
            };
            (0..outline.sites.len())
                .all(|it| !writes(&outline.does(it), resource))
                .then(|| self.name(resource))
        })?;
        let first = outline.span(*outline.top(Owner::Test(self.case.test)).first()?);
        let edit =
            TextEdit::Before(first, format!("write {flag} = false; cleanup {{ reset {flag} }}"));
        Some(Proposal::new(
            format!("Turn `{}` off while the test runs.", outline.task_name(actor)?),
            vec![edit],
        ))
    }

    /// The resources of the cause that are written, with those that decide whether they are.
    fn contested(&self) -> Vec<ResourceId> {
        let outline = self.outline;
        let is_written =
            |&id: &ResourceId| (0..outline.sites.len()).any(|step| writes(&outline.does(step), id));
        let writers = outline
            .written()
            .into_iter()
            .filter(|&step| self.resources.iter().any(|&id| writes(&outline.does(step), id)));
        let around = writers
            .flat_map(|step| outline.lineage(step))
            .flat_map(|step| outline.does(step).expressions());
        let guards = around.flat_map(|expr| expr.resources());
        sorted_set(
            self.resources
                .iter()
                .copied()
                .chain(guards)
                .filter(is_written)
                .filter(|&id| !self.is_pool(id)),
        )
    }

    /// Whether some task keeps a value of `state` in a local, and later writes that resource.
    fn updates_slowly(&self, state: &[ResourceId]) -> bool {
        let outline = self.outline;
        outline.written().into_iter().any(|read| {
            let is_updated = |&id: &ResourceId| {
                let later = outline.siblings(read).into_iter().filter(|&step| step > read);
                reads(&outline.does(read), id)
                    && later.into_iter().any(|step| outline.has(step, |it| writes(it, id)))
            };
            outline.does(read).sets.is_some() && state.iter().any(is_updated)
        })
    }

    /// Every task holds one lock from its first use of `state` to its last.
    fn one_lock(&self, state: &[ResourceId]) -> Option<Proposal> {
        let outline = self.outline;
        let head = format!("lock {}", self.name(*state.first()?));
        let uses = |step: &Behaviour| state.iter().any(|&id| touches(step, id));
        let divides = |&step: &usize| {
            outline.has(step, |it| it.spawns() || it.waits() || it.pause == Some(Pause::Join))
        };
        let spawns = outline.spawns();
        let mut blocks: Vec<_> = spawns
            .iter()
            .filter(|&&it| outline.tree(it).len() > 1)
            .map(|it| outline.siblings(it + 1))
            .collect();
        let tests =
            sorted_set(outline.sites.iter().map(|it| it.id.owner).filter(|it| it.test().is_some()));
        for top in tests.into_iter().map(|owner| outline.top(owner)) {
            // A body that is alone with its tasks needs the lock only while they run.
            let after_spawn = top.iter().position(|&step| outline.has(step, |it| it.spawns()));
            let beside = top[after_spawn.unwrap_or(top.len())..].iter().copied();
            let beside = beside.take_while(|&step| outline.does(step).pause != Some(Pause::Join));
            let beside = beside.filter(|&step| Some(step) != self.case.check);
            blocks.push(if self.culprits.is_empty() { beside.collect() } else { top });
        }

        let mut edits = Vec::new();
        while let Some(block) = blocks.pop() {
            for part in block.split(divides) {
                let mut users = part.iter().copied().filter(|&step| outline.has(step, uses));
                let Some(first) = users.next() else { continue };
                let last = users.next_back().unwrap_or(first);
                let is_wrapper =
                    !uses(&outline.does(first)) && outline.does(first).blocks[1].is_empty();
                let is_inner =
                    first == last && is_wrapper && self.changeable(first + 1) == Some(first + 1);
                if is_inner
                    && !outline.does(first).postpones()
                    && outline.does(first).locks().is_none()
                {
                    blocks.push(outline.siblings(first + 1));
                    continue;
                }
                let edit = TextEdit::Wrap {
                    first: outline.span(first),
                    last: outline.span(last),
                    head: head.clone(),
                };
                if !edits.contains(&edit) {
                    edits.push(edit);
                }
            }
        }
        Some(Proposal::new(
            format!("Hold one lock from the first use of {} to the last.", self.names(state)),
            edits,
        ))
    }

    fn larger_pool(&self, id: ResourceId) -> Vec<Proposal> {
        let resource = &self.scenario()[id];
        let is_counted = resource.initial.ty == Type::Integer && self.is_pool(id);
        let size =
            resource.initial.constant().filter(|&size| is_counted && (1..1 << 20).contains(&size));
        let larger = |size: i64| {
            let edit =
                TextEdit::Set(path(["resources", &resource.name, "initial"]), size.to_string());
            Proposal::new(
                format!(
                    "Start `{}` at {size}, so that the tests that run at once cannot use it up.",
                    resource.name
                ),
                vec![edit],
            )
        };
        size.into_iter().flat_map(|size| [2 * size, 4 * size].map(larger)).collect()
    }

    /// For each lock that is taken inside another, the two change places. If they are the same lock,
    /// the inner one goes.
    pub(super) fn one_order_of_locks(&self) -> Vec<Proposal> {
        let outline = self.outline;
        let locks = |step: &usize| outline.does(*step).locks().is_some();
        let swap = |inner: usize| {
            let outer = outline
                .lineage(inner)
                .skip(1)
                .take_while(|&it| !outline.does(it).spawns())
                .find(locks)?;
            if outline.does(outer).locks() == outline.does(inner).locks() {
                let whole = self.document.whole_step(outline.span(inner))?;
                let body = whole.split_once('{')?.1.strip_suffix('}')?.trim();
                let edits = vec![TextEdit::Whole(outline.span(inner), body.into())];
                return Some(Proposal::new(
                    format!("Do not take {} again while it is held.", outline.quote(inner)),
                    edits,
                ));
            }
            let edit = |to: usize, from: usize| {
                TextEdit::Replace(outline.span(to), outline.step(from).text.to_string())
            };
            let summary = format!(
                "Take the locks in one order everywhere: {}, then {}.",
                outline.quote(inner),
                outline.quote(outer)
            );
            Some(Proposal::new(summary, vec![edit(outer, inner), edit(inner, outer)]))
        };
        outline.written().into_iter().rev().filter(locks).filter_map(swap).collect()
    }
}
