//! Reading, writing and starting resources.

use crate::{
    program::{Write, name_key},
    scenario::{
        Arithmetic, Binary, Change, Outcome, Place, ResourceId, Scope, TestId, Type, Unary, Word,
        analysis::sorted_set,
    },
    sim::{
        Access, Cause, Choices, EventKind, Input, Location, Observer, Run, Seen, Stream,
        error::Result, kernel::TaskId, memory::Address,
    },
};

impl<C: Choices, O: Observer + ?Sized, const BARE: bool> Run<'_, C, O, BARE> {
    #[inline]
    pub(super) fn address(&self, task: TaskId, resource: ResourceId) -> Address {
        self.state.tasks[task].bases.of(self.program.layout.cell(resource))
    }

    #[inline]
    pub(super) fn key(&mut self, task: TaskId, place: &Place) -> Result<Option<Word>> {
        place.key.as_ref().map(|key| self.eval(task, key)).transpose()
    }

    pub(super) fn location(&self, task: TaskId, id: ResourceId, key: Option<Word>) -> Location {
        let job = &self.state.jobs[self.state.tasks[task].job];
        let owner = match self.program.layout.cell(id).scope {
            Scope::Test => job.serial,
            Scope::Process => self.state.workers[job.worker as usize].process.serial,
            Scope::Machine => 0,
        };
        Location { resource: id, key, owner }
    }

    #[inline]
    pub(super) fn read(&mut self, task: TaskId, place: &Place) -> Result<Word> {
        let key = self.key(task, place)?;
        let mut value = self.state.memory.get(self.address(task, place.resource), key);
        if self.choices.steering().is_some() {
            let (actor, now) = (self.actor(task), self.state.timers.now);
            let location = self.location(task, place.resource, key);
            value =
                self.choices.steering().map_or(value, |it| it.read(actor, now, location, value));
        }
        self.note_seen_cell(task, place.resource, key, value);
        self.touch(task, place.resource, key, false);
        Ok(value)
    }

    #[inline(always)]
    pub(super) fn note_seen_cell(
        &mut self,
        task: TaskId,
        id: ResourceId,
        key: Option<Word>,
        value: Word,
    ) {
        self.note_seen(|run| {
            let input = Input::Resource(run.location(task, id, key));
            Seen { input, ty: run.program.scenario[id].ty(), value }
        });
    }

    pub(super) fn count(&mut self, task: TaskId, resource: ResourceId) -> Word {
        let address = self.address(task, resource);
        let value = self.state.memory.count(address) as Word;
        let input = |run: &Self| Input::Count(run.location(task, resource, None));
        self.note_seen(|run| Seen { input: input(run), ty: Type::Integer, value });
        if self.detects_races() {
            let keys = sorted_set(self.state.memory.changed_keys(address).map(Some).chain([None]));
            keys.into_iter().for_each(|key| self.touch(task, resource, key, false));
        }
        value
    }

    /// Whether steering leaves out this change to a cell.
    #[inline(always)]
    pub(super) fn is_overruled(
        &mut self,
        task: TaskId,
        resource: ResourceId,
        key: Option<Word>,
    ) -> bool {
        self.choices.steering().is_some() && {
            let (actor, location) = (self.actor(task), self.location(task, resource, key));
            self.choices.steering().is_some_and(|it| !it.allows_write(actor, location))
        }
    }

    pub(super) fn write(&mut self, task: TaskId, write: &Write) -> Result<()> {
        let Write { place, change, value } = write;
        let key = self.key(task, place)?;
        let address = self.address(task, place.resource);
        let (ty, operand) = (value.ty, self.eval(task, value)?);
        let (own_type, old) =
            (self.program.scenario[place.resource].initial.ty, self.state.memory.get(address, key));
        if *change != Change::Set {
            self.note_seen_cell(task, place.resource, key, old);
        }
        let combine = |arithmetic| match (own_type, ty) {
            (Type::Integer, Type::Number) => Unary::Floor
                .apply(Binary::Real(arithmetic).apply(Unary::ToNumber.apply(old)?, operand)?),
            (_, Type::Number) => Binary::Real(arithmetic).apply(old, operand),
            _ => Binary::Whole(arithmetic).apply(old, operand),
        };
        let value = match change {
            Change::Set => operand,
            Change::Add => combine(Arithmetic::Add)?,
            Change::Subtract => combine(Arithmetic::Subtract)?,
        };
        if self.is_overruled(task, place.resource, key) {
            return Ok(());
        }
        self.state.memory.set(address, key, value)?;
        if self.wants_events() {
            let location = self.location(task, place.resource, key);
            self.emit(task, || EventKind::Write { location, value });
        }
        self.touch(task, place.resource, key, true);
        self.notify(address);
        Ok(())
    }

    pub(super) fn reset(&mut self, task: TaskId, place: &Place) -> Result<()> {
        if let Some(queue) = &self.program.scenario[place.resource].queue {
            return self.reset_queue(task, place.resource, queue);
        }
        let key = self.key(task, place)?;
        if self.is_overruled(task, place.resource, key) {
            return Ok(());
        }
        let (address, resource) =
            (self.address(task, place.resource), &self.program.scenario[place.resource]);
        let start =
            resource.initial.constant().unwrap_or_else(|| self.state.memory.get(address + 1, None));
        self.state.memory.set(address, key, start)?;
        if resource.keyed && key.is_none() {
            self.state.memory.clear_table(address);
        }
        let location = self.location(task, place.resource, key);
        self.emit(task, || EventKind::Reset { location });
        self.touch(task, place.resource, key, true);
        self.notify(address);
        Ok(())
    }

    /// Shows an access to the race detector.
    #[inline]
    pub(super) fn touch(
        &mut self,
        task: TaskId,
        resource: ResourceId,
        key: Option<Word>,
        write: bool,
    ) {
        if self.detects_races() {
            // Using a key reads the table as a whole, which `reset` writes.
            if key.is_some() {
                self.detect(task, self.location(task, resource, None), false);
            }
            self.detect(task, self.location(task, resource, key), write);
        }
    }

    fn detect(&mut self, task: TaskId, location: Location, write: bool) {
        let job = self.state.tasks[task].job;
        let process = self.state.workers[self.state.jobs[job].worker as usize].process.serial;
        let access = Access { actor: self.actor(task), time: self.state.timers.now, write };
        let Some(race) = &mut self.state.race else {
            return;
        };
        if self.program.scenario[location.resource].atomic {
            return race.access_atomic(task, location, write);
        }
        if let Some(other) = race.access(task, process, location, access) {
            let blamed = self.job_to_blame(job).map(|job| {
                let job = &mut self.state.jobs[job];
                job.outcome = job.outcome.max(Outcome::Failed);
                job.serial
            });
            self.emit(task, || EventKind::Fail(Cause::Race { location, other, blamed }));
        }
    }

    pub(super) fn begin_for_job(&mut self, task: TaskId, resource: ResourceId) -> Result<()> {
        let (address, stream) =
            (self.address(task, resource), self.state.tasks[task].stream.fork());
        if self.program.scenario[resource].keyed {
            self.state.jobs[self.state.tasks[task].job].tables.push(address);
        }
        self.begin(resource, address, |_| stream)
    }

    /// Gives the resources of a process or of the machine, whose cells start at `base`, their start
    /// values: all of them, or just those that `tests` can touch if that is much less to do.
    #[inline(always)]
    pub(in crate::sim) fn begin_scope(
        &mut self,
        scope: Scope,
        base: Address,
        ordinal: u32,
        tests: usize,
        test: impl Fn(&Self, usize) -> TestId,
    ) -> Result<()> {
        if self.program.layout.start_of(scope).words.is_empty() {
            return Ok(());
        }
        self.fill_scope(scope, base, ordinal, tests, test)
    }

    #[inline(never)]
    fn fill_scope(
        &mut self,
        scope: Scope,
        base: Address,
        ordinal: u32,
        tests: usize,
        test: impl Fn(&Self, usize) -> TestId,
    ) -> Result<()> {
        let program = self.program;
        let cells = program.layout.start_of(scope);
        let begin = |run: &mut Self, resource: ResourceId| {
            let stream = |run: &Self| {
                let key = name_key(&program.scenario[resource].name).rotate_left(1);
                Stream::new(run.state.key, key, ordinal.into())
            };
            run.begin(resource, base + program.layout.cell(resource).slot, stream)
        };
        let is_cheap = cells.words.len() + 16 * cells.special.len() <= 256 + 32 * tests;
        if is_cheap || !self.takes_short_cuts() {
            self.state.memory.words[base as usize..][..cells.words.len()]
                .copy_from_slice(&cells.words);
            cells.special.iter().try_for_each(|&resource| begin(self, resource))?;
        } else {
            (0..tests).try_for_each(|index| {
                let touched =
                    program.footprints(test(self, index)).flat_map(|footprint| footprint.touches());
                touched
                    .filter(|&resource| program.layout.cell(resource).scope == scope)
                    .try_for_each(|resource| begin(self, resource))
            })?;
        }
        if self.state.transfer.is_some() {
            let tests: Vec<_> = (0..tests).map(|index| test(self, index)).collect();
            self.load_snapshot(scope, base, &tests)?;
        }
        Ok(())
    }

    fn begin(
        &mut self,
        id: ResourceId,
        address: Address,
        stream: impl FnOnce(&Self) -> Stream,
    ) -> Result<()> {
        let resource = &self.program.scenario[id];
        self.state.memory.words[address as usize] = match resource.initial.constant() {
            Some(start) => start,
            None => {
                let start = self.eval_alone(&resource.initial, resource.span, stream(self))?;
                self.state.memory.words[address as usize + 1] = start;
                start
            }
        };
        if resource.keyed {
            self.state.memory.clear_table(address);
        } else if let Some(queue) = &resource.queue {
            self.check_tables(128 + size_of_val(&queue.items[..]))?;
            self.state.item_queues.begin(address, &queue.items);
        }
        Ok(())
    }
}
