//! Reads a scene file and all that it includes into one table.

use std::collections::BTreeSet;
use std::path::PathBuf;

use tickwork_sim::limits;

use super::merge::{Part, merge};
use crate::document::{Excerpt, Fault, Node, Read, Sources, check_format};
use crate::{Error, Found, Resources};

const KEYS: [&str; 11] = [
    "format",
    "game",
    "include",
    "world",
    "navigation",
    "sky",
    "sounds",
    "music",
    "tuning",
    "prefab",
    "object",
];

/// A scene as its files have it.
#[derive(Debug)]
pub(super) struct Written {
    pub sources: Sources,
    /// Every file's table, each laid over those that it includes.
    pub root: Node,
    objects: Vec<Listed>,
    /// The scene's own resource locations, then the host's.
    pub resources: Resources,
    /// The paths of the scene's own.
    pub locations: Vec<PathBuf>,
}

/// One object, or many that are still text.
#[derive(Debug)]
enum Listed {
    One(Node),
    Many(Excerpt),
}

impl Written {
    /// Every file's objects, those of included files first. Excerpts are parsed anew each time.
    pub fn objects(&self) -> impl Iterator<Item = Read<Node>> {
        self.objects.iter().flat_map(|listed| match listed {
            Listed::One(node) => vec![Ok(node.clone())],
            Listed::Many(excerpt) => match self.sources.objects(excerpt) {
                Ok(nodes) => nodes.into_iter().map(Ok).collect(),
                Err(fault) => vec![Err(fault)],
            },
        })
    }
}

/// Reads `file`, adding each file that it tries to `files`.
pub(super) fn read(file: &Found, host: &Resources, files: &mut Vec<PathBuf>) -> Result<Written, Error> {
    let mut reader = Reader {
        host,
        files,
        sources: Sources::default(),
        objects: Vec::new(),
        resources: Resources::new(),
        locations: Vec::new(),
        open: Vec::new(),
        seen: BTreeSet::new(),
    };
    reader.files.extend(file.on_disk());
    let own = reader.sources.read_scene(file)?;
    let root = reader.with_includes(file, own).map_err(|fault| reader.sources.error(fault))?;
    let Reader { sources, objects, mut resources, locations, .. } = reader;
    resources.extend(host);
    Ok(Written { sources, root, objects, resources, locations })
}

/// The same for every way of naming one file.
pub(super) fn identity(file: &Found) -> PathBuf {
    let resolved = if file.is_in_memory() { None } else { file.path().canonicalize().ok() };
    resolved.unwrap_or_else(|| file.path().to_owned())
}

struct Reader<'a> {
    host: &'a Resources,
    files: &'a mut Vec<PathBuf>,
    sources: Sources,
    objects: Vec<Listed>,
    resources: Resources,
    locations: Vec<PathBuf>,
    /// The files that are being read, outermost first.
    open: Vec<(PathBuf, Found)>,
    seen: BTreeSet<PathBuf>,
}

impl Reader<'_> {
    fn with_includes(&mut self, file: &Found, (own, excerpts): (Node, Vec<Excerpt>)) -> Read<Node> {
        check_format(&own)?;
        if let Some(entry) = own.entry("input") {
            return Err(Fault::new(entry.at, "this is an input script, not a scene"));
        }
        own.only(&KEYS)?;
        let list = |node: Option<&'_ Node>| node.map(|node| node.one_or_more().to_vec()).unwrap_or_default();
        for location in list(own.get("world").and_then(|world| world.get("resources"))) {
            self.add_location(&location, file).map_err(|fault| fault.within("world.resources"))?;
        }

        self.open.push((identity(file), file.clone()));
        let mut layers = Vec::new();
        for name in list(own.get("include")) {
            layers.extend(self.include(&name, file)?);
        }
        self.open.pop();
        let mut excerpts = excerpts.into_iter().peekable();
        for node in own.tables("object")? {
            while let Some(earlier) = excerpts.next_if(|excerpt| excerpt.range.start < node.at.start as usize)
            {
                self.objects.push(Listed::Many(earlier));
            }
            self.objects.push(Listed::One(node.clone()));
        }
        self.objects.extend(excerpts.map(Listed::Many));
        layers.push(own);
        Ok(stack(&layers))
    }

    /// The table of an included file, unless it has been read before.
    fn include(&mut self, name: &Node, beside: &Found) -> Read<Option<Node>> {
        let path = name.path().map_err(|fault| fault.within("include"))?;
        let found = self.resources.find(path, Some(beside)).or_else(|| self.host.find(path, None));
        let file = found.ok_or_else(|| name.fault(format!("the included file {path:?} was not found")))?;
        let id = identity(&file);
        if let Some(first) = self.open.iter().position(|(open, _)| *open == id) {
            let cycle = self.open[first..].iter().map(|(_, open)| open).chain([&file]);
            let cycle: Vec<_> = cycle.map(|file| file.path().display().to_string()).collect();
            return Err(name.fault(format!("files include each other in a cycle: {}", cycle.join(" -> "))));
        }
        if self.open.len() > limits::DEPTH {
            return Err(name.fault(format!("includes nest past the limit of {} levels", limits::DEPTH)));
        }
        if !self.seen.insert(id) {
            return Ok(None);
        }
        self.files.extend(file.on_disk());
        let own = self.sources.read_scene(&file).map_err(|error| name.fault_in(error))?;
        self.with_includes(&file, own).map(Some)
    }

    fn add_location(&mut self, name: &Node, beside: &Found) -> Read<()> {
        let path =
            self.resources.add_named(name.path()?, beside).map_err(|error| name.fault(error.to_string()))?;
        self.locations.push(path);
        Ok(())
    }
}

/// Each table laid over those before it. By halves, so that a thousand small includes don't each copy the
/// prefabs of all the others.
fn stack(layers: &[Node]) -> Node {
    match layers {
        [only] => only.clone(),
        _ => {
            let (lower, upper) = layers.split_at(layers.len() / 2);
            merge(&stack(lower), &stack(upper), Part::File)
        }
    }
}
