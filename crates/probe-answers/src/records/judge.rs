//! Decides whether a difference reaches a test with a record.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use probe_sdk::path;
use rustc_hash::FxHashMap;

use super::code::Code;
use super::difference::{Difference, NewImport};
use super::{Trace, hash};
use crate::Error;
use crate::affected::{Chains, Change, Request, Step};

/// Beyond this many files, the graph is asked about all of them together.
const MOST_SINGLE_WALKS: usize = 16;

/// Holds one difference against records, and asks the graph about what they cannot decide.
pub(super) struct Judge<'a> {
    code: &'a Code<'a>,
    pub(super) difference: Difference,
    /// Without it, the graph knows only which files differ.
    change: Option<&'a Change<'a>>,
    request: &'a Request,
    walks: BTreeMap<Vec<String>, Rc<Chains>>,
    /// For some configs and setup files, all that they import.
    imported: FxHashMap<&'a str, BTreeSet<&'a str>>,
    /// The files that the graph decides about for every test.
    for_the_graph: Option<Vec<String>>,
}

impl<'a> Judge<'a> {
    pub(super) fn new(
        code: &'a Code<'a>,
        difference: Difference,
        change: Option<&'a Change<'a>>,
        request: &'a Request,
    ) -> Self {
        Self {
            code,
            difference,
            change,
            request,
            walks: BTreeMap::new(),
            imported: FxHashMap::default(),
            for_the_graph: None,
        }
    }

    /// How the difference reaches `test`, if it does. `traces` are its own and the shared one.
    pub(super) fn chain_to(&mut self, test: &str, traces: [&Trace; 2]) -> Result<Option<Vec<Step>>, Error> {
        if let Some(chain) = self.direct_chain(test, traces) {
            return Ok(Some(chain));
        }
        let for_all = self.files_for_the_graph()?;
        if let Some(chain) = self.walk(for_all)?.tests.get(test) {
            return Ok(Some(chain.clone()));
        }
        let files = self.difference.attributed.iter().chain(self.difference.bodies.keys());
        let files = Vec::from_iter(BTreeSet::from_iter(files.cloned()));
        let is_one_by_one = self.difference.attributed.len() <= MOST_SINGLE_WALKS;
        for file in &files {
            let Some(doubt) = self.doubt_about(file, test, traces) else { continue };
            let asked = if is_one_by_one { vec![file.clone()] } else { files.clone() };
            if let Some(chain) = self.walk(asked)?.tests.get(test) {
                return Ok(Some([&chain[..], &[Step::new(test, None, doubt)]].concat()));
            }
        }
        Ok(None)
    }

    /// What the record itself shows.
    pub(super) fn direct_chain(&self, test: &str, [own, shared]: [&Trace; 2]) -> Option<Vec<Step>> {
        let Difference { edited, added_or_deleted, whole, bodies, new_imports, .. } = &self.difference;
        let chain = |verb: &str, file: &str, line: Option<u32>, reason: &str| {
            Some(vec![
                Step::new(test, None, format!("{verb}, says its record")),
                Step::new(file, line, reason.to_owned()),
            ])
        };
        if edited.contains(test) {
            return Some(vec![Step::new(test, None, "changed".to_owned())]);
        }
        // A name in another file cannot mean a declaration that was never loaded.
        let has_loaded = |file: &str| own.has_loaded(file) || shared.has_loaded(file);
        let has_loaded_a_change = edited.iter().any(|file| has_loaded(file)) || !added_or_deleted.is_empty();
        for (file, changed) in bodies.iter().filter(|_| has_loaded_a_change) {
            let is_whole = own.opened.contains(&hash(file)) && own.has_loaded(file);
            let executed = own.executed.get(&hash(file));
            if let Some((_, body)) =
                changed.iter().find(|(key, _)| is_whole || executed.is_some_and(|keys| keys.contains(key)))
            {
                let function = if body.name.is_empty() { "a function".to_owned() } else { format!("`{}`", body.name) };
                return chain(
                    &format!("executed {function} in {file}"),
                    file,
                    body.line,
                    &format!("has {function}, which {}", body.reason),
                );
            }
        }
        for file in edited {
            let is_opened = |trace: &Trace| {
                trace.opened.contains(&hash(file))
                    || path::ancestors(file).any(|folder| trace.trees.contains(&hash(folder)))
            };
            let is_in_a_listed_folder = |trace: &Trace| {
                path::ancestors(path::parent(file)).take(2).any(|folder| trace.listed.contains(&hash(folder)))
            };
            if is_opened(own) || is_opened(shared) {
                return chain(&format!("read {file}"), file, None, "changed");
            } else if added_or_deleted.contains(file) && is_in_a_listed_folder(own) {
                return chain(&format!("listed the folder of {file}"), file, None, "came or went");
            } else if path::parent(file) == path::parent(test)
                && self.code.parts(file).is_some_and(|parts| parts.is_compiled)
            {
                return Some(vec![
                    Step::new(test, None, format!("is in one package with {file}")),
                    Step::new(file, None, "changed".to_owned()),
                ]);
            }
        }
        if let Some((file, reason)) = whole.iter().find(|(file, _)| own.has_loaded(file)) {
            return chain(
                &format!("loaded {file}"),
                file,
                None,
                reason.as_deref().unwrap_or("changed outside its functions"),
            );
        }
        let is_new_to_it = |import: &&NewImport| own.has_loaded(&import.by) && !has_loaded(&import.target);
        let NewImport { by, target } =
            new_imports.iter().filter(is_new_to_it).find(|import| !self.code.is_quiet(&import.target))?;
        chain(&format!("loaded {by}"), by, None, &format!("now loads {target}"))
    }

    /// Why the record cannot rule out that the change to `file` matters.
    fn doubt_about(&mut self, file: &str, test: &str, [own, shared]: [&Trace; 2]) -> Option<String> {
        let changed = self.difference.bodies.get(file).into_iter().flat_map(BTreeMap::keys);
        let executed = shared.executed.get(&hash(file));
        let loads_more = |NewImport { by, target }: &NewImport| {
            by == file && !own.has_loaded(target) && !shared.has_loaded(target) && !self.code.is_quiet(target)
        };
        if executed.is_some_and(|keys| {
            changed.into_iter().any(|key| keys.contains(key)) || self.difference.new_imports.iter().any(loads_more)
        }) {
            return Some(format!("may use what {file} did before the tests started"));
        }
        if !self.difference.attributed.contains(file) {
            return None;
        }
        if own.is_partial || shared.is_partial {
            return Some("has only a partial record, as a test with a child process does".to_owned());
        }
        let now = self.code.now;
        let package = now.packages.owner(file).map_or("", |owner| now.packages.packages[owner].folder());
        let mut folders = path::ancestors(path::parent(file)).take_while(|folder| path::is_inside(folder, package));
        let has_loaded = |file: &str| own.has_loaded(file) || shared.has_loaded(file);
        let is_seen = has_loaded(file)
            || folders.any(|folder| [own, shared].iter().any(|trace| trace.seen_folders.contains(&hash(folder))));
        let suites =
            now.tests.suites.iter().filter(|suite| suite.tests.binary_search_by(|own| own.as_str().cmp(test)).is_ok());
        let mut outside = suites
            .flat_map(|suite| suite.config_files.iter().chain(suite.setup_files.iter().filter(|own| !has_loaded(own))));
        (!is_seen || outside.any(|start| self.is_imported_from(start, file)))
            .then(|| format!("may run {file} where the recorder cannot see it"))
    }

    fn is_imported_from(&mut self, start: &'a str, file: &str) -> bool {
        let reached =
            self.imported.entry(start).or_insert_with(|| self.code.imported_from(start, |edge| !edge.type_only));
        reached.contains(file)
    }

    /// Those that count as changed as a whole, and those that probe.toml says depend on the change, which no record overrules.
    fn files_for_the_graph(&mut self) -> Result<Vec<String>, Error> {
        if let Some(files) = &self.for_the_graph {
            return Ok(files.clone());
        }
        let view = self.code.view;
        let mut files = Vec::from_iter(self.difference.whole.keys().cloned());
        for rule in &view.session().config().affected.depends {
            let reached = self.walk(self.difference.attributed.iter().cloned().collect())?;
            if let Some(on) = reached.files.iter().find(|file| rule.on.matches(file)) {
                for file in view.files().into_iter().filter(|file| rule.files.matches(file)) {
                    self.difference
                        .whole
                        .entry(file.to_owned())
                        .or_insert_with(|| Some(format!("depends, says probe.toml, on {on}")));
                    files.push(file.to_owned());
                }
            }
        }
        Ok(self.for_the_graph.insert(files).clone())
    }

    fn walk(&mut self, files: Vec<String>) -> Result<Rc<Chains>, Error> {
        if let Some(chains) = self.walks.get(&files) {
            return Ok(chains.clone());
        }
        let mut chains = self.code.view.chains_from(self.code.now, self.change, &files, self.request)?;
        for last in chains
            .tests
            .values_mut()
            .filter_map(|chain| chain.last_mut())
            .filter(|step| !self.difference.edited.contains(&step.path))
        {
            let of_a_body = || self.difference.bodies.get(&last.path)?.values().next().map(|body| body.reason.clone());
            if let Some(reason) = self.difference.whole.get(&last.path).cloned().flatten().or_else(of_a_body) {
                last.reason = reason;
            }
        }
        Ok(self.walks.entry(files).or_insert(Rc::new(chains)).clone())
    }
}
