//! The files that the compiler would load: the import graph, extended to ignored files on disk.

use probe_sdk::facts::{EdgeKind, Imports, Resolution, UnresolvedReason};
use probe_sdk::prelude::*;
use probe_sdk::{BlindSpotKind, Digest, Hasher, path, text};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::project::{Importer, Loader, Resolved, Resolver, package_name};
use crate::scip_index::nesting;
use crate::scip_index::traits::{IsJsonTooDeep, Traits};
use crate::summary;
use crate::syntax::imports::{Form, Mode};
use crate::syntax::{COMPONENT_EXTENSIONS, SCRIPT_EXTENSIONS, is_declaration_file};

/// The code for a file that is past the limits of [`nesting`].
const TOO_DEEP: &str = "file-too-deep";

pub(crate) struct Graph<'a> {
    cx: &'a Context,
    resolver: &'a Resolver,
    nodes: FxHashMap<String, Result<Node, Diagnostic>>,
    reads_components: bool,
}

pub(crate) struct Node {
    pub(crate) is_listed: bool,
    /// Of its path, its content, and where its imports lead.
    pub(crate) digest: Digest,
    pub(crate) traits: Traits,
    pub(crate) links: Vec<Link>,
    pub(crate) packages: Vec<PackageImport>,
    /// The specifiers that lead to nothing that the compiler reads.
    pub(crate) unresolved: Vec<String>,
    /// A specifier that leads out of the root, to who knows what.
    pub(crate) escape: Option<String>,
}

impl Node {
    /// The packages that may have the types of its imports. One can be named like a module of Node, as `events` is.
    pub(crate) fn package_names(&self) -> impl Iterator<Item = &str> {
        let names = self.packages.iter().flat_map(|package| [&package.name, package_name(&package.specifier)]);
        names.filter(|name| !matches!(*name, "" | "." | ".."))
    }
}

/// An import of a file that the compiler reads.
pub(crate) struct Link {
    pub(crate) specifier: String,
    pub(crate) target: String,
    /// The line and column of a module specifier's opening quote.
    at: Option<(u32, u32)>,
}

pub(crate) struct PackageImport {
    pub(crate) specifier: String,
    /// The package that has its types.
    pub(crate) name: String,
    pub(crate) loading: Loading,
}

/// How an import loads its target. A package can have other types for each way.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Loading {
    Statement,
    Require,
    Dynamic,
    /// `/// <reference />`.
    Directive,
}

/// One import, resolved.
struct Found {
    specifier: String,
    at: Option<(u32, u32)>,
    loading: Loading,
    resolved: Resolved,
}

impl<'a> Graph<'a> {
    pub(crate) fn new(cx: &'a Context, resolver: &'a Resolver, imports: &Imports, reads_components: bool) -> Self {
        let mut graph = Self { cx, resolver, nodes: FxHashMap::default(), reads_components };
        let files: Vec<_> = imports.files.iter().filter(|file| graph.is_source(&file.path)).collect();
        let traits = summary::read::<Traits>(cx, &files.iter().map(|file| file.path.as_str()).collect::<Vec<_>>());
        let nodes = files.par_iter().zip(traits).map(|(file, traits)| {
            let importer = resolver.importer(&file.path);
            let found = file.imports.iter().filter_map(|edge| {
                let is_reference = edge.kind == EdgeKind::Reference;
                let is_typescript =
                    |target: &&FileId| path::extension(target).contains("ts") && !is_declaration_file(target);
                let resolved =
                    match (edge.kind, edge.target.as_ref().filter(|target| is_reference || is_typescript(target))) {
                        (EdgeKind::Path | EdgeKind::Mock | EdgeKind::Glob, _) => return None,
                        (_, Some(target)) => {
                            Resolved::File { target: target.into(), runtime_target: None, package: None }
                        }
                        _ if is_reference && edge.resolution == Resolution::Unresolved => {
                            importer.resolve_path(&edge.specifier)
                        }
                        // The compiler may prefer an ignored file: a generated client, or generated types.
                        (EdgeKind::Require, _) => importer.resolve(&edge.specifier, Loader::Require),
                        _ => importer.resolve(&edge.specifier, Loader::Statement),
                    };
                let loading = match edge.kind {
                    EdgeKind::Require => Loading::Require,
                    EdgeKind::Dynamic => Loading::Dynamic,
                    EdgeKind::Reference => Loading::Directive,
                    _ => Loading::Statement,
                };
                Some(Found {
                    specifier: edge.specifier.clone(),
                    loading,
                    at: (!is_reference).then_some((edge.line, edge.column)),
                    resolved,
                })
            });
            let node = || Ok(graph.node(&importer, &file.path, true, cx.digest(&file.path)?, traits?, found));
            (file.path.to_string(), admitted(&file.path, node()))
        });
        graph.nodes = nodes.collect();
        graph
    }

    pub(crate) fn get(&self, file: &str) -> Option<&Node> {
        self.nodes.get(file)?.as_ref().ok()
    }

    /// The size of a listed script, or why it cannot be read.
    pub(crate) fn size_of(&self, file: &str) -> Result<u64, Diagnostic> {
        let unknown = || Diagnostic::new("unreadable-file", "it is not in the import graph").path(file);
        self.nodes.get(file).ok_or_else(unknown)?.as_ref().map(|node| node.traits.size).map_err(Clone::clone)
    }

    /// The gap for a file that is nested too deeply. No compiler gets it, not even as an import.
    pub(crate) fn refusal_of(&self, file: &str) -> Option<&Diagnostic> {
        self.nodes.get(file)?.as_ref().err().filter(|gap| gap.code == TOO_DEEP)
    }

    /// The listed scripts that may declare globals, sorted.
    pub(crate) fn with_globals(&self) -> Vec<String> {
        let has_globals = |file: &&String| {
            self.get(file).is_some_and(|node| node.is_listed && (node.traits.has_globals || is_declaration_file(file)))
        };
        let mut files: Vec<String> = self.nodes.keys().filter(has_globals).cloned().collect();
        files.sort();
        files
    }

    /// The node of any file, which is read now if it is JSON or ignored.
    pub(crate) fn load(&mut self, file: &str) -> Option<&Node> {
        if !self.nodes.contains_key(file) {
            let node = admitted(file, self.read(file));
            self.nodes.insert(file.to_owned(), node);
        }
        self.get(file)
    }

    pub(crate) fn text(&self, file: &str) -> Result<String, ReadError> {
        let is_listed = self.get(file).is_none_or(|node| node.is_listed);
        if is_listed { self.cx.read(file) } else { self.cx.unlisted().read(file) }.map(text::decode)
    }

    /// The file as scip-typescript should see it. A file of another project has its specifiers replaced
    /// by the paths they resolve to, since the aliases in force are those of the project being indexed.
    pub(crate) fn content(&self, file: &str, is_foreign: bool) -> Result<String, ReadError> {
        let mut text = self.text(file)?;
        let Some(node) = self.get(file) else { return Ok(text) };
        let mut positions = text::Positions::new(&text);
        let mut quotes =
            text.match_indices(['"', '\'', '`']).map(|(offset, _)| (positions.at(offset), offset + 1)).peekable();
        let mut edits = Vec::new();
        for link in node.links.iter().filter(|_| is_foreign) {
            let Some(at) = link.at else { continue };
            while quotes.next_if(|(position, _)| *position < at).is_some() {}
            let start =
                quotes.next_if(|(position, start)| *position == at && text[*start..].starts_with(&link.specifier));
            let relative = path::relative(path::parent(file), &link.target)
                .replace('\\', "\\\\")
                .replace('"', "\\\"")
                .replace('\'', "\\'");
            edits.extend(start.map(|(_, start)| (start..start + link.specifier.len(), relative)));
        }
        edits.into_iter().rev().for_each(|(range, relative)| text.replace_range(range, &relative));
        Ok(text)
    }

    fn read(&self, file: &str) -> Result<Node, ReadError> {
        let cx = self.cx;
        let importer = self.resolver.importer(file);
        let is_listed = cx.resolve(file).is_some();
        if !is_script(file) {
            let digest = if is_listed { cx.digest(file) } else { cx.unlisted().digest(file) }?;
            let traits = match (file.ends_with(".json"), is_listed) {
                (true, true) => {
                    Traits { is_too_deep: cx.extract(&IsJsonTooDeep, &[file]).remove(0)?, ..Traits::default() }
                }
                (true, false) => {
                    Traits { is_too_deep: cx.unlisted().extract(&IsJsonTooDeep, file)?, ..Traits::default() }
                }
                (false, true) => summary::read(cx, &[file]).remove(0)?,
                (false, false) => summary::read_unlisted(cx, file)?,
            };
            return Ok(self.node(&importer, file, is_listed, digest, traits, std::iter::empty()));
        }
        let traits = summary::read_unlisted(cx, file)?;
        let facts = cx.unlisted().extract(&Mode::Tuned, file)?;
        let found = facts.imports.into_iter().filter_map(|import| {
            let loading = match import.form {
                Form::ReferencePath | Form::ReferenceTypes => Loading::Directive,
                Form::Require | Form::ImportEquals => Loading::Require,
                Form::Dynamic => Loading::Dynamic,
                Form::Import | Form::Reexport | Form::Jsdoc => Loading::Statement,
                _ => return None,
            };
            let resolved = match loading {
                _ if import.form == Form::ReferencePath => importer.resolve_path(&import.specifier),
                Loading::Require => importer.resolve(&import.specifier, Loader::Require),
                _ => importer.resolve(&import.specifier, Loader::Statement),
            };
            let at = (loading != Loading::Directive).then_some(import.at);
            Some(Found { specifier: import.specifier, at, loading, resolved })
        });
        Ok(self.node(&importer, file, false, cx.unlisted().digest(file)?, traits, found))
    }

    /// A node for what a project's options import on behalf of all its files.
    pub(crate) fn implicit(&self, config: &str, specifiers: impl Iterator<Item = String>) -> Node {
        let importer = self.resolver.importer(config);
        let found = specifiers.map(|specifier| implicit(&importer, specifier));
        self.node(&importer, config, false, Digest::of(""), Traits::default(), found)
    }

    fn node(
        &self,
        importer: &Importer<'_>,
        file: &str,
        is_listed: bool,
        content: Digest,
        traits: Traits,
        found: impl Iterator<Item = Found>,
    ) -> Node {
        let runtime =
            traits.jsx_import_source.as_ref().map(|source| implicit(importer, format!("{source}/jsx-runtime")));
        let mut node = Node {
            is_listed,
            digest: content,
            traits,
            links: Vec::new(),
            packages: Vec::new(),
            unresolved: Vec::new(),
            escape: None,
        };
        let mut hasher = Hasher::new();
        hasher.add(file).add(content);
        let is_read = |file: &str| self.is_source(file) || file.ends_with(".json");
        for Found { specifier, at, loading, resolved } in found.chain(runtime) {
            match resolved {
                Resolved::File { target, .. } if is_read(&target) => {
                    hasher.add(&specifier).add(&target);
                    node.links.push(Link { specifier, target, at });
                }
                Resolved::Package(name) => node.packages.push(PackageImport { specifier, name, loading }),
                Resolved::Builtin => {
                    node.packages.push(PackageImport { specifier, name: "@types/node".to_owned(), loading })
                }
                Resolved::Unresolved(UnresolvedReason::OutsideRoot, _)
                    if is_read(&specifier) || path::extension(&specifier).is_empty() =>
                {
                    node.escape = Some(specifier.clone());
                    node.unresolved.push(specifier);
                }
                _ => node.unresolved.push(specifier),
            }
        }
        Node { digest: hasher.finish(), ..node }
    }

    /// Whether the indexer can read the file's code. An ignored component is build output.
    fn is_source(&self, file: &str) -> bool {
        let is_component = || COMPONENT_EXTENSIONS.contains(&path::extension(file)) && self.cx.resolve(file).is_some();
        is_script(file) || (self.reads_components && is_component())
    }
}

fn implicit(importer: &Importer<'_>, specifier: String) -> Found {
    Found {
        resolved: importer.resolve(&specifier, Loader::Statement),
        specifier,
        at: None,
        loading: Loading::Statement,
    }
}

fn admitted(file: &str, node: Result<Node, ReadError>) -> Result<Node, Diagnostic> {
    let node = node?;
    if node.traits.is_too_deep {
        return Err(Diagnostic::new(TOO_DEEP, nesting::refusal()).path(file).blind(BlindSpotKind::TooLarge));
    }
    Ok(node)
}

fn is_script(file: &str) -> bool {
    SCRIPT_EXTENSIONS.contains(&path::extension(file))
}
