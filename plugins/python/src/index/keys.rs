//! For each file, a digest of the declarations that its names can lead to.
//!
//! In Python nearly every module imports every other by some chain, so a key over whole modules would change with any edit. Here a
//! plain name leads to its own module's declarations of it, and through imports. A name after a dot leads to all members
//! that are called so, also of modules. Each declaration leads on by the names in what [others see of it](super::surface).

use probe_graph::Graph;
use probe_sdk::mentions::hash;
use probe_sdk::rayon::prelude::*;
use probe_sdk::{Digest, Hasher, Role, path};
use rustc_hash::{FxHashMap, FxHashSet};

use super::surface::{ImportForm, Mentions};
use super::{Module, copies};
use crate::modules::place_of;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Name {
    /// The place of a module, and the hash of one of its names.
    Plain(usize, u32),
    Attribute(u32),
    /// What can give a module any name: imports of `*`, and its `__getattr__`. Every file depends on it.
    Any,
}

/// `modules` are sorted by path.
pub(super) fn of(modules: &[Module<'_>]) -> Vec<Digest> {
    let mut names = Names::new(modules);
    for place in 0..modules.len() {
        names.declare(place);
    }
    let graph = names.graph();
    let mut digests = vec![Digest::of(""); graph.len()];
    for component in graph.components() {
        let is_outside = |node: &&usize| component.binary_search(node).is_err();
        let behind = component.iter().flat_map(|&node| graph.successors(node)).filter(is_outside);
        let own = component.iter().map(|&node| Digest::of(&names.nodes[node].text.0));
        let digest = of_set(own.chain(behind.map(|&node| digests[node])).collect());
        component.iter().for_each(|&node| digests[node] = digest);
    }
    let of_file = |place: usize| {
        let mentioned = modules[place].surface.iter().flat_map(|surface| mentioned_in(place, &surface.mentions));
        of_set(mentioned.chain([Name::Any]).flat_map(|name| names.nodes_of(name)).map(|node| digests[node]).collect())
    };
    (0..modules.len()).into_par_iter().map(of_file).collect()
}

/// It does not depend on their order, which follows from files that have no bearing on them.
fn of_set(mut digests: Vec<Digest>) -> Digest {
    digests.sort_unstable();
    digests.dedup();
    let mut hasher = Hasher::new();
    digests.iter().for_each(|digest| _ = hasher.add(digest));
    hasher.finish()
}

fn mentioned_in(module: usize, mentions: &Mentions) -> impl Iterator<Item = Name> {
    let plain = mentions.names.iter().map(move |&name| Name::Plain(module, name));
    plain.chain(mentions.attributes.iter().map(|&name| Name::Attribute(name)))
}

/// The places of the modules that a file binds to names, and of those whose names it passes on with `*`.
fn values_in<'a>(module: &Module<'a>) -> Vec<&'a str> {
    let mut places = Vec::new();
    for site in module.surface.iter().flat_map(|surface| &surface.imports) {
        for edge in copies::edges_of(site, module.edges)
            .filter(|edge| site.form != ImportForm::From || edge.specifier != site.module)
        {
            let place = edge.folder().map(path::unshown).or(edge.target.as_deref().map(place_of));
            let levels_up = if site.form == ImportForm::Plain { site.module.matches('.').count() } else { 0 };
            places.extend(place.and_then(|place| path::ancestors(place).nth(levels_up)));
        }
    }
    places
}

/// A name that something declares, or one of the declarations.
struct Node {
    text: Text,
    leads_to: Vec<Name>,
    items: Vec<usize>,
}

/// What a node's own digest is made of. A hasher for each node would take far more memory.
#[derive(Default)]
struct Text(Vec<u8>);

impl Text {
    fn add(&mut self, part: impl AsRef<[u8]>) -> &mut Self {
        self.0.extend(part.as_ref());
        self.0.push(0);
        self
    }
}

struct Names<'a> {
    modules: &'a [Module<'a>],
    imported: FxHashSet<&'a str>,
    /// The modules that some file has as a value. Those and the modules below them can stand before a dot.
    values: FxHashSet<&'a str>,
    nodes: Vec<Node>,
    by_name: FxHashMap<Name, usize>,
    /// For each module, those from which it imports `*`.
    stars: Vec<Vec<usize>>,
}

impl<'a> Names<'a> {
    fn new(modules: &'a [Module<'a>]) -> Self {
        let imported = modules.iter().flat_map(|module| module.edges).flat_map(|edge| edge.targets()).collect();
        Self {
            modules,
            imported,
            values: modules.iter().flat_map(values_in).collect(),
            nodes: Vec::new(),
            by_name: FxHashMap::default(),
            stars: vec![Vec::new(); modules.len()],
        }
    }

    fn add_node(&mut self, leads_to: Vec<Name>) -> usize {
        self.nodes.push(Node { text: Text::default(), leads_to, items: Vec::new() });
        self.nodes.len() - 1
    }

    /// The node of a name, which gets the path of one more module that declares it.
    fn node(&mut self, name: Name, module: usize) -> &mut Node {
        let place = match self.by_name.get(&name) {
            Some(&place) => place,
            None => self.add_node(Vec::new()),
        };
        self.by_name.insert(name, place);
        let node = &mut self.nodes[place];
        let word = match name {
            Name::Plain(_, word) | Name::Attribute(word) => word,
            Name::Any => 0,
        };
        node.text.add(self.modules[module].path).add(word.to_le_bytes());
        node
    }

    fn declare(&mut self, module: usize) {
        let Module { path: file, surface: Some(surface), edges, .. } = &self.modules[module] else { return };
        // A test that nothing imports is seen by itself alone.
        let is_seen = self.imported.contains(file) || crate::role(file) != Role::Test;
        let mut plain = Vec::new();
        for item in surface.items.iter().filter(|item| is_seen || !item.is_member) {
            let place = self.add_node(mentioned_in(module, &item.mentions).collect());
            self.nodes[place].text.add(item.digest);
            for &word in &item.names {
                let node =
                    self.node(if item.is_member { Name::Attribute(word) } else { Name::Plain(module, word) }, module);
                node.text.add(item.digest);
                node.items.push(place);
                plain.extend(Some(word).filter(|_| !item.is_member));
            }
        }

        for site in &surface.imports {
            let files = copies::edges_of(site, edges)
                .filter(|edge| edge.specifier == site.module)
                .flat_map(|edge| edge.targets());
            let targets: Vec<usize> =
                files.filter_map(|file| self.modules.binary_search_by(|own| own.path.cmp(file)).ok()).collect();
            let written = copies::rewrite(site, edges).unwrap_or_else(|| site.module.clone());
            if site.form == ImportForm::Star {
                let node = self.node(Name::Any, module);
                node.text.add(&written);
                node.leads_to.extend(targets.iter().map(|&target| Name::Plain(target, hash("__all__"))));
                self.stars[module].extend(&targets);
            }
            for &(word, taken) in &site.bindings {
                let modules = self.modules;
                let node = self.node(Name::Plain(module, word), module);
                node.text.add(&written).add(taken.unwrap_or_default().to_le_bytes());
                // A name that is taken may be a submodule.
                let is_its_edge =
                    |specifier: &str| specifier == site.module || specifier.rsplit('.').next().map(hash) == taken;
                for edge in copies::edges_of(site, edges).filter(|edge| is_its_edge(&edge.specifier)) {
                    edge.target.iter().for_each(|target| _ = node.text.add(target.as_str()));
                }
                for &target in &targets {
                    node.text.add([u8::from(modules[target].surface.is_some())]);
                    node.leads_to.extend(taken.map(|taken| Name::Plain(target, taken)));
                }
                plain.push(word);
            }
        }

        if is_seen {
            plain.sort_unstable();
            plain.dedup();
            let is_a_value = path::ancestors(place_of(file)).any(|place| self.values.contains(place));
            for word in plain.into_iter().filter(|&word| is_a_value || word == hash("__getattr__")) {
                let name = if word == hash("__getattr__") { Name::Any } else { Name::Attribute(word) };
                self.node(name, module).leads_to.push(Name::Plain(module, word));
            }
            self.node(Name::Attribute(hash(path::file_name(place_of(file)))), module);
        }
    }

    /// A plain name may also come from any module of which its own imports `*`.
    fn nodes_of(&self, name: Name) -> Vec<usize> {
        let Name::Plain(module, word) = name else { return Vec::from_iter(self.by_name.get(&name).copied()) };
        let mut modules = vec![module];
        let mut next = 0;
        while let Some(&from) = modules.get(next) {
            let new: Vec<usize> = self.stars[from].iter().copied().filter(|target| !modules.contains(target)).collect();
            modules.extend(new);
            next += 1;
        }
        modules.into_iter().filter_map(|own| self.by_name.get(&Name::Plain(own, word))).copied().collect()
    }

    fn graph(&self) -> Graph {
        let edges_of = |(from, node): (usize, &Node)| {
            let targets = node.leads_to.iter().flat_map(|&name| self.nodes_of(name)).chain(node.items.iter().copied());
            Vec::from_iter(targets.map(|to| (from, to)))
        };
        let edges: Vec<(usize, usize)> = self.nodes.par_iter().enumerate().flat_map_iter(edges_of).collect();
        Graph::new(self.nodes.len(), edges)
    }
}
