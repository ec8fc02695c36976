//! `[params]` and `[resources]`, which share one set of names and may use each other.

use super::{
    Loader,
    fields::{Fields, Reader},
};
use crate::scenario::{
    Expr, Resource, ResourceId, Scope, Type, Word,
    document::{Node, Value, within_limit},
    error::{Checked, Problem, quote},
    keys, limits,
    script::{Meaning, check_name, names_in},
};
use petgraph::{algo::toposort, graph::DiGraph, graph::NodeIndex};

/// A param or a resource whose value has yet to be read.
struct Definition<'a> {
    name: &'a str,
    value: &'a Node,
    /// A resource's id and keys.
    resource: Option<(ResourceId, Fields<'a>)>,
}

impl Definition<'_> {
    /// The texts of the expressions in its value.
    fn formulas(&self) -> impl Iterator<Item = &str> {
        let values = match &self.value.value {
            Value::List(items) => items,
            _ => std::slice::from_ref(self.value),
        };
        let texts = values.iter().filter_map(Node::as_text);
        texts.filter(|text| self.resource.is_none() || !is_label(text))
    }
}

fn is_label(initial: &str) -> bool {
    !initial.starts_with(|c: char| c.is_ascii_digit() || c == '"' || c == '\'')
        && !initial.contains('(')
}

impl Loader<'_> {
    /// Gives every param and resource its meaning, and returns the resources.
    pub fn definitions(&mut self, file: Fields) -> Vec<Resource> {
        let definitions = self.declare(file);
        let mut resources = Vec::new();
        for index in self.dependency_order(&definitions) {
            let Some(Definition { name, value, resource }) = definitions[index] else {
                continue;
            };
            let meaning = match resource {
                None => (self.problems)
                    .attempt(|| Meaning::param(self.reader.expression(value, None)?, value.span)),
                Some((id, fields)) => self.resource(name, value, fields).map(|resource| {
                    let (ty, keyed) = (resource.initial.ty, resource.keyed);
                    self.declare_queue(id, &resource, fields);
                    resources.push((id, resource));
                    Meaning::Resource { id, ty, keyed }
                }),
            };
            self.reader.names.meanings[index] = meaning.unwrap_or(Meaning::Faulty);
        }
        resources.sort_by_key(|&(id, _)| id);
        resources.into_iter().map(|(_, resource)| resource).collect()
    }

    /// Enters every name as faulty until its value is read. The result is in the order of entry.
    fn declare<'a>(&mut self, file: Fields<'a>) -> Vec<Option<Definition<'a>>> {
        let mut definitions = Vec::new();
        for (name, value) in self.section(file, "params") {
            if self.enter(name, value) {
                definitions.push(Some(Definition { name, value, resource: None }));
            }
        }
        for ((name, node), id) in self.section(file, "resources").into_iter().zip(0..) {
            let within = || within_limit(id as usize + 1, limits::ITEMS, "resources", node.key);
            if self.problems.attempt(within).is_none() {
                break;
            }
            let fields = self.entry("resources", node, keys::RESOURCE);
            let initial = fields.get("initial");
            if initial.is_none() {
                let message = format!("the resource {} needs an `initial` value", quote(name));
                self.report(|| {
                    Problem::new(node.key, message)
                        .help("for example `initial = 0` or `initial = false`")
                });
            }
            if self.enter(name, node) {
                let resource = Some((ResourceId(id), fields));
                definitions.push(initial.map(|value| Definition { name, value, resource }));
            }
        }
        definitions
    }

    /// Whether `name` is new.
    fn enter(&mut self, name: &str, node: &Node) -> bool {
        self.problems.attempt(|| check_name(name, node.key));
        let is_new = self.reader.names.meanings.insert(name.into(), Meaning::Faulty).is_none();
        if !is_new {
            self.report(|| {
                Problem::new(node.key, format!("{} is both a param and a resource", quote(name)))
            });
        }
        is_new
    }

    /// The indices of `definitions`, each after those that it uses.
    fn dependency_order(&mut self, definitions: &[Option<Definition>]) -> Vec<usize> {
        let mut uses = DiGraph::<(), ()>::with_capacity(definitions.len(), 0);
        for _ in definitions {
            uses.add_node(());
        }
        for (user, definition) in definitions.iter().enumerate() {
            let formulas = definition.iter().flat_map(Definition::formulas);
            let meanings = &self.reader.names.meanings;
            for used in formulas.flat_map(names_in).filter_map(|name| meanings.get_index_of(name)) {
                uses.add_edge(NodeIndex::new(user), NodeIndex::new(used), ());
            }
        }
        let order = self.problems.attempt(|| {
            toposort(&uses, None).map_err(|cycle| {
                let Definition { name, value, .. } = definitions[cycle.node_id().index()]
                    .as_ref()
                    .expect("only a definition with a value uses others");
                Problem::new(value.span, format!("{} is defined in terms of itself", quote(name)))
            })
        });
        order.into_iter().flatten().rev().map(NodeIndex::index).collect()
    }

    fn resource(&mut self, name: &str, initial: &Node, fields: Fields) -> Option<Resource> {
        let queue = self.queue(initial, fields)?;
        Some(Resource {
            name: name.to_owned(),
            span: initial.span,
            scope: self.read(fields, "scope", Reader::choice).unwrap_or(Scope::Process),
            keyed: self.read(fields, "keyed", Reader::bool).unwrap_or(false),
            atomic: self.read(fields, "atomic", Reader::bool).unwrap_or(false),
            initial: match &queue {
                Some(queue) => Expr::known(Type::Integer, queue.items.len() as Word),
                None => self.read(fields, "initial", Reader::initial)?,
            },
            queue,
        })
    }
}

impl Reader<'_> {
    pub fn initial(&mut self, node: &Node) -> Checked<Expr> {
        match node.as_text() {
            Some(label) if is_label(label) => Ok(self.names.label(label)),
            Some(_) => self.standalone(node, None).map_err(|problem| {
                problem.help("this is read as an expression; such a label is written \"'1.2.0'\"")
            }),
            None => self.standalone(node, None),
        }
    }
}
