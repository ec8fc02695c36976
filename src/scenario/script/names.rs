//! The names and labels that all scripts of a scenario share.

use super::{Routine, lexer::is_name};
use crate::scenario::{
    Builtin, Expr, ResourceId, Span, TaskName, Type, Word,
    error::{Checked, Problem, quote},
    limits,
    suggest::did_you_mean,
};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};
use strum::VariantNames;

pub const KEYWORDS: [&str; 5] = ["true", "false", "and", "or", "not"];

/// What a name stands for.
pub enum Meaning {
    Param {
        value: Expr,
        terms: usize,
        depth: u32,
    },
    Resource {
        id: ResourceId,
        ty: Type,
        keyed: bool,
    },
    /// Its definition has a fault, which has been reported.
    Faulty,
}

impl Meaning {
    pub fn param(value: Expr, span: Span) -> Checked<Self> {
        fn depth(expr: &Expr) -> u32 {
            expr.operands().iter().map(|operand| 1 + depth(operand)).max().unwrap_or(0)
        }
        let mut terms = 0;
        value.walk(&mut |_| terms += 1);
        if terms > limits::PARAM_TERMS {
            let most = limits::PARAM_TERMS;
            let message = format!("written out, this param is past the limit of {most} terms");
            return Err(Problem::new(span, message));
        }
        let depth = depth(&value);
        Ok(Self::Param { value, terms, depth })
    }
}

/// What the steps need to know about a queue.
#[derive(Clone, Copy)]
pub struct QueueUse {
    /// The type of its items, once something has shown it.
    pub ty: Option<Type>,
    pub bounded: bool,
}

#[derive(Default)]
pub struct Names {
    pub meanings: IndexMap<Box<str>, Meaning, FxBuildHasher>,
    pub labels: IndexSet<String, FxBuildHasher>,
    /// How many steps and operands have been read so far, with params and calls written out.
    pub(super) terms: usize,
    pub queues: FxHashMap<ResourceId, QueueUse>,
    pub code: IndexMap<Box<str>, Routine, FxBuildHasher>,
    /// How many bytes the calls have added so far.
    pub(super) called: usize,
    /// The names of tasks, each with its first use as long as nothing spawns it.
    pub tasks: IndexMap<String, Option<Span>, FxBuildHasher>,
    /// How many of those, from the first, are background actors.
    pub actors: u32,
}

impl Names {
    pub fn label(&mut self, text: &str) -> Expr {
        let known = self.labels.get_index_of(text);
        let index = known.unwrap_or_else(|| self.labels.insert_full(text.to_owned()).0);
        Expr::known(Type::Label, index as Word)
    }

    /// The id of a task's name, which a step at `span` gives to a task if it `spawns`.
    pub fn task(&mut self, name: &str, span: Span, spawns: bool) -> Checked<TaskName> {
        let entry = self.tasks.entry(name.to_owned());
        let id = TaskName(entry.index() as u32);
        if id.0 < self.actors {
            return Err(Problem::new(span, format!("{} is a background actor", quote(name)))
                .help("it belongs to no test; to steer it, write a resource that it reads"));
        }
        let unspawned = entry.or_insert(Some(span));
        if spawns {
            *unspawned = None;
        }
        Ok(id)
    }

    /// Refuses a `join` or a `cancel` of a name that no task has.
    pub fn check_tasks(&self) -> Checked<()> {
        let Some((name, span)) = self.tasks.iter().find_map(|(name, &at)| Some((name, at?))) else {
            return Ok(());
        };
        let spawned = self.tasks.iter().filter(|(_, at)| at.is_none()).map(|(name, _)| &**name);
        Err(Problem::new(span, format!("no task is called {}", quote(name)))
            .or_help(did_you_mean(name, spawned))
            .help(format!("name one with {}", quote(&format!("spawn {name} {{ … }}")))))
    }
}

/// Checks that steps could refer to a new param, resource or local by `name`.
pub fn check_name(name: &str, span: Span) -> Checked<()> {
    let (fault, help) = if KEYWORDS.contains(&name) || Builtin::VARIANTS.contains(&name) {
        ("is a built-in name", "names never shadow each other; choose another")
    } else if !is_name(name) {
        ("cannot be used in steps", "a name has letters, digits and `_`, and starts with no digit")
    } else {
        return Ok(());
    };
    Err(Problem::new(span, format!("{} {fault}", quote(name))).help(help))
}
