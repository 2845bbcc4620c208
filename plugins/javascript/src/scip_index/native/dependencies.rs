//! What each document depends on, as a graph whose nodes are digests.
//!
//! A document leads to the exports that it imports, those to the items that declare them, and those to
//! what they refer to. Its key covers all that it reaches, and the files that it reaches are all that the
//! compiler must load to index it.

use std::collections::{BTreeMap, BTreeSet};

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::Dfs;
use probe_sdk::{Digest, Hasher};
use rustc_hash::{FxHashMap, FxHashSet};

use super::environment::Environment;
use super::modules::{Module, ModuleId, Modules, Target};
use super::surface::{Load, Taken};
use crate::syntax::{is_declaration_file, is_source};

/// What a node stands for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Subject<'a> {
    Document(ModuleId),
    /// What all documents of a project depend on. It is given by its place in the list of environments.
    Environment(usize),
    /// What affects everything in a module.
    Header(ModuleId),
    Item(ModuleId, usize),
    Export(ModuleId, &'a str),
    AllExports(ModuleId),
}

/// What the compiler needs to index some files.
pub(super) struct Behind {
    pub(super) modules: BTreeSet<ModuleId>,
    /// The groups of declarations whose inferred types may depend on themselves, each after those that it uses.
    pub(super) loops: Vec<BTreeSet<Inference>>,
}

/// Code in which the compiler infers types.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Inference {
    pub(super) module: ModuleId,
    /// Its place in the file. `None` for all of an opaque module.
    pub(super) statement: Option<u32>,
}

pub(super) struct Dependencies<'a> {
    modules: &'a [Module<'a>],
    graph: DiGraph<(Subject<'a>, Digest), ()>,
    nodes: FxHashMap<Subject<'a>, NodeIndex>,
    /// For each node, the digest of all that it reaches.
    reached: Vec<Digest>,
    /// For a node that is on a cycle or may loop by itself, the number of that cycle. They count from the leaves.
    cycles: FxHashMap<NodeIndex, usize>,
}

impl<'a> Dependencies<'a> {
    pub(super) fn new(modules: &'a Modules<'a>, environments: &'a [Environment<'a>]) -> Self {
        let describer = Describer::new(&modules.all, environments);
        let mut dependencies = Self {
            modules: &modules.all,
            graph: DiGraph::new(),
            nodes: FxHashMap::default(),
            reached: Vec::new(),
            cycles: FxHashMap::default(),
        };
        for (index, environment) in environments.iter().enumerate() {
            dependencies.node(Subject::Environment(index));
            for &file in &environment.files {
                dependencies.node(Subject::Document(file));
            }
        }
        // Describing a node adds those that it depends on, which are described in their turn.
        let mut next = 0;
        while let Some(&(subject, _)) = dependencies.graph.node_weight(NodeIndex::new(next)) {
            let Description { hasher, depends_on } = describer.describe(subject);
            dependencies.graph[NodeIndex::new(next)].1 = hasher.finish();
            for dependency in depends_on {
                let dependency = dependencies.node(dependency);
                dependencies.graph.add_edge(NodeIndex::new(next), dependency, ());
            }
            next += 1;
        }
        dependencies.digest_what_is_reached();
        dependencies
    }

    /// The cache key of a file's document.
    pub(super) fn key(&self, environment: usize, file: ModuleId) -> Digest {
        let reached = |subject| self.reached[self.nodes[&subject].index()];
        Hasher::new().add(reached(Subject::Environment(environment))).add(reached(Subject::Document(file))).finish()
    }

    /// What the documents of `files` depend on.
    pub(super) fn behind(&self, environment: usize, files: &[ModuleId]) -> Behind {
        let mut modules = BTreeSet::new();
        let mut visit = |node: NodeIndex| {
            let (subject, _) = self.graph[node];
            if let Subject::Header(module) = subject {
                modules.insert(module);
            }
            self.inference(subject)
        };

        // Any code can use a global without an edge for it, so all that the globals reach may be one loop.
        let mut search = Dfs::new(&self.graph, self.nodes[&Subject::Environment(environment)]);
        let mut behind_globals = BTreeSet::new();
        while let Some(node) = search.next(&self.graph) {
            behind_globals.extend(visit(node));
        }

        let mut loops: BTreeMap<usize, BTreeSet<Inference>> = BTreeMap::new();
        search.stack.extend(files.iter().map(|&file| self.nodes[&Subject::Document(file)]));
        while let Some(node) = search.next(&self.graph) {
            if let Some(inference) = visit(node)
                && let Some(&cycle) = self.cycles.get(&node)
            {
                loops.entry(cycle).or_default().insert(inference);
            }
        }
        Behind { modules, loops: [behind_globals].into_iter().chain(loops.into_values()).collect() }
    }

    fn inference(&self, subject: Subject<'_>) -> Option<Inference> {
        match subject {
            Subject::Item(module, index) => {
                let statement = self.modules[module].surface.items[index].inferring_statement?;
                Some(Inference { module, statement: Some(statement) })
            }
            Subject::Header(module) if self.modules[module].is_opaque() => {
                let file = self.modules[module].path;
                (is_source(file) && !is_declaration_file(file)).then_some(Inference { module, statement: None })
            }
            _ => None,
        }
    }

    fn may_loop_alone(&self, node: NodeIndex) -> bool {
        match self.graph[node].0 {
            Subject::Item(module, index) => self.modules[module].surface.items[index].may_loop,
            Subject::Header(module) => self.modules[module].is_opaque(),
            _ => false,
        }
    }

    fn node(&mut self, subject: Subject<'a>) -> NodeIndex {
        let undescribed = Digest::from_bytes([0; 32]);
        *self.nodes.entry(subject).or_insert_with(|| self.graph.add_node((subject, undescribed)))
    }

    /// The nodes of a cycle reach the same, so each cycle is digested as a whole, after what it depends on.
    fn digest_what_is_reached(&mut self) {
        self.reached = self.graph.node_weights().map(|(_, own)| *own).collect();
        for (number, cycle) in kosaraju_scc(&self.graph).into_iter().enumerate() {
            if cycle.len() > 1 || self.may_loop_alone(cycle[0]) {
                self.cycles.extend(cycle.iter().map(|&node| (node, number)));
            }
            // For the members of this cycle, `reached` still holds their own digests.
            let with_dependencies = |&node: &NodeIndex| {
                let mut hasher = Hasher::new();
                for part in [node].into_iter().chain(self.graph.neighbors(node)) {
                    hasher.add(self.reached[part.index()]);
                }
                hasher.finish()
            };
            let members: Vec<Digest> = cycle.iter().map(with_dependencies).collect();
            if let ([node], [digest]) = (&cycle[..], &members[..]) {
                self.reached[node.index()] = *digest;
                continue;
            }
            let whole =
                members.iter().collect::<BTreeSet<_>>().into_iter().fold(&mut Hasher::new(), Hasher::add).finish();
            for (node, member) in cycle.iter().zip(members) {
                self.reached[node.index()] = Hasher::new().add(whole).add(member).finish();
            }
        }
    }
}

/// A node's own digest, and its edges.
#[derive(Default)]
struct Description<'a> {
    hasher: Hasher,
    depends_on: Vec<Subject<'a>>,
}

struct Describer<'a, 'm> {
    modules: &'a [Module<'m>],
    environments: &'a [Environment<'a>],
    /// The modules to which a `declare module` may add exports.
    augmented: FxHashSet<ModuleId>,
}

impl<'a, 'm> Describer<'a, 'm> {
    fn new(modules: &'a [Module<'m>], environments: &'a [Environment<'a>]) -> Self {
        let mut augmented = FxHashSet::default();
        for module in modules {
            augmented.extend(module.node.traits.declared_modules.iter().filter_map(|name| module.imported(name)));
        }
        Self { modules, environments, augmented }
    }

    fn describe(&self, subject: Subject<'a>) -> Description<'a> {
        let mut node = Description::default();
        match subject {
            Subject::Environment(index) => self.environment(&self.environments[index], &mut node),
            Subject::Header(id) => self.header(id, &mut node),
            Subject::Document(id) => {
                let module = self.start(id, "document", &mut node);
                node.hasher.add(module.node.digest);
                self.add_uses(module, &module.surface.loads, &mut node);
            }
            Subject::Item(id, index) => {
                let module = self.start(id, "item", &mut node);
                let item = &module.surface.items[index];
                node.hasher.add(item.digest);
                node.depends_on.extend(item.uses.iter().map(|&other| Subject::Item(id, other)));
                self.add_uses(module, &item.loads, &mut node);
            }
            Subject::Export(id, name) => self.export(id, name, &mut node),
            Subject::AllExports(id) => self.all_exports(id, &mut node),
        }
        node
    }

    fn start(&self, id: ModuleId, kind: &str, node: &mut Description<'a>) -> &'a Module<'m> {
        let module = &self.modules[id];
        node.hasher.add(kind).add(module.path);
        node.depends_on.push(Subject::Header(id));
        module
    }

    fn environment(&self, environment: &Environment<'_>, node: &mut Description<'a>) {
        node.hasher.add(environment.digest);
        node.depends_on.extend(environment.imposed_modules().map(Subject::AllExports));
        for &id in &environment.visible {
            let module = &self.modules[id];
            if module.node.traits.has_directives || (module.is_opaque() && module.node.traits.has_globals) {
                node.depends_on.push(Subject::Header(id));
            }
            let globals = module.surface.items.iter().enumerate().filter(|(_, item)| item.is_global);
            node.depends_on.extend(globals.map(|(index, _)| Subject::Item(id, index)));
        }
    }

    /// The header of an opaque module is all of it, since its surface has no loads and no items.
    fn header(&self, id: ModuleId, node: &mut Description<'a>) {
        let module = &self.modules[id];
        node.hasher.add(module.path).add(&module.package_json).add(module.surface.header.unwrap_or(module.node.digest));
        let loaded: FxHashSet<&str> = module.surface.loads.iter().map(|load| load.specifier.as_str()).collect();
        // What no statement or expression loads is loaded by a comment: a pragma, a directive or a JSDoc type.
        for specifier in module.targets.keys().filter(|specifier| !loaded.contains(specifier.as_str())) {
            let target = self.note_target(module, specifier, node);
            node.depends_on.extend(target.map(Subject::AllExports));
        }
    }

    fn export(&self, id: ModuleId, name: &'a str, node: &mut Description<'a>) {
        let module = self.start(id, "export", node);
        node.hasher.add(name);
        if let Some(items) = module.surface.exports.get(name) {
            node.depends_on.extend(items.iter().map(|&index| Subject::Item(id, index)));
        } else if name == "default" {
            // The compiler may take the module itself for its default export.
            node.depends_on.push(Subject::AllExports(id));
        } else {
            for star in &module.surface.stars {
                if module.imported(&star.specifier).is_none_or(|target| self.may_export(target, name)) {
                    node.hasher.add([u8::from(star.is_type_only)]);
                    let target = self.note_target(module, &star.specifier, node);
                    node.depends_on.extend(target.map(|target| Subject::Export(target, name)));
                }
            }
        }
    }

    /// Whether a module exports `name`, or has a part that cannot be seen and so may.
    fn may_export(&self, id: ModuleId, name: &str) -> bool {
        let mut pending = vec![id];
        let mut seen = FxHashSet::default();
        while let Some(id) = pending.pop() {
            let module = &self.modules[id];
            if module.is_opaque() || self.augmented.contains(&id) || module.surface.exports.contains_key(name) {
                return true;
            }
            for star in &module.surface.stars {
                let Some(target) = module.imported(&star.specifier) else { return true };
                if seen.insert(target) {
                    pending.push(target);
                }
            }
        }
        false
    }

    fn all_exports(&self, id: ModuleId, node: &mut Description<'a>) {
        let module = self.start(id, "all exports", node);
        // The members of a namespace object are in the order of the file.
        let mut exports: Vec<(&String, &Vec<usize>)> = module.surface.exports.iter().collect();
        exports.sort_by_key(|(_, items)| *items);
        node.depends_on.extend(exports.into_iter().map(|(name, _)| Subject::Export(id, name)));
        for star in &module.surface.stars {
            node.hasher.add([u8::from(star.is_type_only)]);
            let target = self.note_target(module, &star.specifier, node);
            node.depends_on.extend(target.map(Subject::AllExports));
        }
    }

    fn add_uses(&self, module: &Module<'_>, loads: &'a BTreeSet<Load>, node: &mut Description<'a>) {
        for Load { specifier, taken } in loads {
            node.hasher.add(match taken {
                Taken::Export(name) => name,
                Taken::Everything => "*",
                Taken::Nothing => "",
            });
            let Some(target) = self.note_target(module, specifier, node) else { continue };
            // To an ES module, the default export of a CommonJS module is all of that module.
            let is_all = |name: &str| name == "default" && module.is_esm && !self.modules[target].is_esm;
            node.depends_on.push(match taken {
                Taken::Nothing => Subject::Header(target),
                Taken::Export(name) if !is_all(name) => Subject::Export(target, name),
                _ => Subject::AllExports(target),
            });
        }
    }

    /// Digests where a specifier leads, and returns the module if it leads to one.
    fn note_target(&self, module: &Module<'_>, specifier: &str, node: &mut Description<'a>) -> Option<ModuleId> {
        let target = module.targets.get(specifier).unwrap_or(&Target::Nothing);
        node.hasher.add(specifier).add(target.label(self.modules));
        module.imported(specifier)
    }
}
