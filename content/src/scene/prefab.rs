//! Fills objects in from their prefabs.
//!
//! A prefab may name a prefab, and so may its children, so ten lines can stand for a billion objects. Each
//! prefab is therefore filled in once and shared, and carries its size: what is past a limit is refused
//! before any of it is built.

use std::collections::BTreeMap;
use std::sync::Arc;

use tickwork_sim::limits;

use super::merge::{Part, merge};
use crate::document::{Data, Entry, Node, Read, suggestion};

/// Values in a scene once its prefabs are filled in: a hundred for each object at the object limit.
/// Larger: a small file can ask for more memory than a machine has.
const MOST_VALUES: u64 = 100 * limits::OBJECTS as u64;

/// An object with nothing left to look up.
#[derive(Clone)]
pub(super) struct Filled {
    pub node: Node,
    /// Of its own keys.
    values: u64,
    /// Of its descendants.
    children: Size,
}

/// How much some objects and their descendants come to.
#[derive(Clone, Copy, Default)]
pub(super) struct Size {
    objects: u64,
    values: u64,
    depth: usize,
}

impl Size {
    /// Goes on counting values, but starts the count of objects again: prefabs aren't in the world.
    pub fn without_objects(self) -> Self {
        Self { objects: 0, ..self }
    }

    /// Counts one more object, with its descendants.
    pub fn add(&mut self, filled: &Filled) -> Read<()> {
        self.objects += 1 + filled.children.objects;
        self.values += filled.values + filled.children.values;
        self.depth = self.depth.max(1 + filled.children.depth);
        let passed = if self.objects > limits::OBJECTS as u64 {
            format!("the limit of {} objects", limits::OBJECTS)
        } else if self.values > MOST_VALUES {
            format!("the limit of {MOST_VALUES} values")
        } else if self.depth > limits::DEPTH {
            format!("the limit of {} levels of nesting", limits::DEPTH)
        } else {
            return Ok(());
        };
        Err(filled.node.fault(format!("with children and prefabs counted, this passes {passed}")))
    }
}

pub(super) struct Prefabs<'a> {
    written: &'a [Entry],
    /// By their places in `written`.
    filled: BTreeMap<usize, Filled>,
}

impl<'a> Prefabs<'a> {
    pub fn new(written: &'a [Entry]) -> Self {
        Self { written, filled: BTreeMap::new() }
    }

    /// The prefab `name`, which is asked for by `user`. Those that it names are filled in first, from a list
    /// and not by recursion, so the longest chain takes no more stack than the shortest.
    pub fn get(&mut self, name: &str, user: &Node) -> Read<Filled> {
        let (written, wanted) = (self.written, self.place(name, user)?);
        // The prefabs that wait, outermost first, each with the names that it has yet to look at.
        let mut open = Vec::new();
        if !self.filled.contains_key(&wanted) {
            open.push((wanted, names_in(&written[wanted].node)?));
        }
        while let Some((at, pending)) = open.last_mut() {
            let Some(user) = pending.pop() else {
                let at = *at;
                let filled = self.complete(&written[at].node)?;
                self.filled.insert(at, filled);
                open.pop();
                continue;
            };
            let next = self.place(user.str().map_err(|fault| fault.within("prefab"))?, user)?;
            if let Some(first) = open.iter().position(|waiting| waiting.0 == next) {
                let cycle = open[first..].iter().map(|waiting| waiting.0).chain([next]);
                let cycle: Vec<_> = cycle.map(|at| &*written[at].key).collect();
                return Err(user.fault(format!("prefabs name each other in a cycle: {}", cycle.join(" -> "))));
            } else if open.len() > limits::DEPTH {
                return Err(
                    user.fault(format!("this passes the limit of {} levels of nesting", limits::DEPTH))
                );
            } else if !self.filled.contains_key(&next) {
                open.push((next, names_in(&written[next].node)?));
            }
        }
        Ok(self.filled[&wanted].clone())
    }

    fn place(&self, name: &str, user: &Node) -> Read<usize> {
        self.written.binary_search_by(|entry| (*entry.key).cmp(name)).map_err(|_| {
            let known: Vec<_> = self.written.iter().map(|entry| &*entry.key).collect();
            user.fault(format!("unknown prefab `{name}`; {}", suggestion(name, &known)))
        })
    }

    /// An object or a child, as against a prefab.
    pub fn fill(&mut self, object: &Node) -> Read<Filled> {
        match object.get("pool") {
            Some(pool) => Err(pool.fault("only a [prefab.NAME] can have a pool")),
            None => self.complete(object),
        }
    }

    /// Recurses only through children as they are written, which the limit on a file's nesting bounds.
    fn complete(&mut self, object: &Node) -> Read<Filled> {
        let own_keys = object.entries()?.iter().filter(|entry| &*entry.key != "children");
        let values = own_keys.map(|entry| values_in(&entry.node)).sum();
        let mut filled = Filled { node: object.clone(), values, children: Size::default() };
        if let Some(entry) = object.entry("children") {
            let mut children = Vec::new();
            for child in object.tables("children")? {
                let child = self.fill(child)?;
                filled.children.add(&child)?;
                children.push(child.node);
            }
            let node = Node { at: entry.node.at, data: Data::List(Arc::from(children)) };
            let replacement = Node::table(object.at, vec![Entry { node, ..entry.clone() }]);
            filled.node = merge(object, &replacement, Part::Plain);
        }
        if let Some(entry) = object.entry("prefab") {
            let prefab = self.get(entry.read(Node::str)?, &entry.node)?;
            filled.node = merge(&prefab.node, &filled.node, Part::Object);
            filled.values += prefab.values;
            if object.entry("children").is_none() {
                filled.children = prefab.children;
            }
        }
        Ok(filled)
    }
}

/// The values of the `prefab` keys of an object and of its children as they are written.
fn names_in(object: &Node) -> Read<Vec<&Node>> {
    let (mut names, mut pending) = (Vec::new(), vec![object]);
    while let Some(node) = pending.pop() {
        names.extend(node.get("prefab"));
        pending.extend(node.tables("children")?);
    }
    Ok(names)
}

/// Counts long text as several values.
fn values_in(node: &Node) -> u64 {
    1 + match &node.data {
        Data::List(items) => items.iter().map(values_in).sum(),
        Data::Table(entries) => {
            entries.iter().map(|entry| entry.key.len() as u64 / 32 + values_in(&entry.node)).sum()
        }
        Data::Text(text) => text.len() as u64 / 32,
        _ => 0,
    }
}
