//! The resources that are queues.

use super::{
    Loader,
    fields::{Fields, Reader},
};
use crate::scenario::{
    Queue, Resource, ResourceId, Type, Word,
    document::{Node, Value, within_limit},
    error::{Checked, Problem, quote},
    from_number, keys, limits,
    script::{QueueUse, infer_item_types},
};

impl Loader<'_> {
    /// The queue of a resource, if its `initial` is a list; none at all after a fault.
    pub fn queue(&mut self, initial: &Node, fields: Fields) -> Option<Option<Queue>> {
        let Value::List(items) = &initial.value else {
            if let Some(node) = fields.get("capacity").or(fields.get("of")) {
                let key = quote(self.reader.sources.text(node.key));
                self.report(|| {
                    Problem::new(node.key, format!("only a queue takes {key}"))
                        .help("a queue starts as a list: `initial = []`")
                });
            }
            return Some(None);
        };
        if let Some(node) = fields.get("keyed").filter(|it| matches!(it.value, Value::Bool(true))) {
            self.report(|| Problem::new(node.key, "a queue cannot be keyed"));
        }
        let capacity = self.read(fields, "capacity", Reader::capacity).flatten();
        let stated = self.read(fields, "of", Reader::choice);
        let (ty, items) = self.problems.attempt(|| {
            within_limit(items.len(), limits::ITEMS, "items in a queue", initial.span)?;
            if capacity.is_some_and(|capacity| items.len() > capacity as usize) {
                return Err(Problem::new(initial.span, "this is more than the queue's capacity"));
            }
            self.reader.items(items, stated)
        })?;
        Some(Some(Queue { ty, items, capacity }))
    }

    /// Lets steps use `resource` as a queue, if it is one.
    pub fn declare_queue(&mut self, id: ResourceId, resource: &Resource, fields: Fields) {
        if let Some(queue) = &resource.queue {
            let is_known = !queue.items.is_empty() || fields.get("of").is_some();
            let (ty, bounded) = (is_known.then_some(queue.ty), queue.capacity.is_some());
            self.reader.names.queues.insert(id, QueueUse { ty, bounded });
        }
    }

    /// Finds the types of the queues that start empty, in the strings at or under `node`.
    pub fn infer_queues(&mut self, node: &Node) {
        match node.as_table() {
            Some(table) => table.values().for_each(|inner| self.infer_queues(inner)),
            None => infer_item_types(node.as_text().unwrap_or_default(), &mut self.reader.names),
        }
    }

    /// Gives each queue the type that the steps have shown.
    pub fn settle_queues(&self, resources: &mut [Resource]) {
        for (id, resource) in (0..).map(ResourceId).zip(resources) {
            let shown = self.reader.names.queues.get(&id).and_then(|queue| queue.ty);
            if let (Some(queue), Some(ty)) = (&mut resource.queue, shown) {
                queue.ty = ty;
            }
        }
    }
}

impl Reader<'_> {
    fn capacity(&mut self, node: &Node) -> Checked<Option<u32>> {
        if node.as_text() == Some("unlimited") {
            return Ok(None);
        }
        self.count(node, keys::CAPACITY).map(Some)
    }

    /// The start items of a queue, and their type: the `stated` one, if there is one.
    fn items(&mut self, nodes: &[Node], stated: Option<Type>) -> Checked<(Type, Vec<Word>)> {
        let values: Vec<_> = nodes.iter().map(|it| self.initial(it)).collect::<Checked<_>>()?;
        let first = values.iter().map(|value| value.ty).min_by_key(|&ty| ty == Type::Integer);
        let ty = stated.or(first).unwrap_or(Type::Integer);
        let items = nodes.iter().zip(values).map(|(node, value)| match value.constant() {
            None => Err(node.expected("an item that is not drawn")),
            Some(word) if value.ty == ty => Ok(word),
            Some(word) if (value.ty, ty) == (Type::Integer, Type::Number) => {
                Ok(from_number(word as f64))
            }
            Some(_) => {
                Err(node.expected(&format!("{}, as in the rest of the queue", ty.with_article())))
            }
        });
        Ok((ty, items.collect::<Checked<_>>()?))
    }
}
