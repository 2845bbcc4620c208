//! The reverse of resolving: a specifier for a file, in the style of one that is already written.

use probe_sdk::path;

use super::{Importer, Loader, Resolved, is_relative};
use crate::project::documents::nested_strings;
use crate::syntax::{SCRIPT_EXTENSIONS, is_declaration_file};

/// The start of a specifier, and the folder that it stands for.
type Mapping = (String, String);

impl Importer<'_> {
    /// A specifier that resolves to `target`, and is as much like `like` as can be: an alias or
    /// relative, with the same kind of ending, and the same query. `known` are specifiers that lead
    /// to `target` from other files.
    pub(crate) fn specifier_for(&self, target: &str, like: &str, known: &[&str], loader: Loader) -> Option<String> {
        let (loaders, rest) = like.split_at(like.rfind('!').map_or(0, |mark| mark + 1));
        let (plain, query) = rest.split_at(rest.find('?').unwrap_or(rest.len()));
        let spellings = self.spellings(target, plain);
        // An alias may add the ending itself.
        let for_aliases = [&spellings[..], &[module_path(target).to_owned()]].concat();
        let under = |(start, folder): Mapping| {
            let inside = for_aliases.iter().filter(|spelling| path::is_inside(spelling, &folder));
            inside
                .map(|spelling| {
                    path::child(&start, spelling[folder.len()..].trim_start_matches('/'))
                        .trim_end_matches('/')
                        .to_owned()
                })
                .collect::<Vec<_>>()
        };
        let mut candidates: Vec<String> = Vec::new();
        if !is_relative(plain) {
            let mut others: Vec<String> = self.configured_mappings().into_iter().flat_map(under).collect();
            others.sort_by_key(|specifier| specifier.matches('/').count());
            candidates.extend(self.own_mappings(plain, loader).into_iter().flat_map(under).chain(others));
        }
        // A path into another package would go around its name.
        let home = self.layout().manifests.above(path::parent(target)).next();
        let is_foreign = home.map(|manifest| manifest.index) != self.manifest.map(|manifest| manifest.index);
        let by_name = known.iter().filter(|specifier| !is_relative(specifier) && (is_foreign || !is_relative(plain)));
        candidates.extend(by_name.map(|specifier| (*specifier).to_owned()));
        let is_declared = |name: &&str| is_foreign && self.manifest.is_some_and(|own| own.dependency(name).is_some());
        if let Some((home, name)) = home.and_then(|home| Some((home, home.name().filter(is_declared)?))) {
            let folders = path::ancestors(path::parent(target)).filter(|folder| path::is_inside(folder, home.folder()));
            let mut named: Vec<String> =
                folders.flat_map(|folder| under((name.to_owned(), folder.to_owned()))).collect();
            named.insert(0, name.to_owned());
            candidates.extend(named);
        }
        // `.` and `..` are specifiers only where the file already writes them so.
        let relative = spellings.iter().map(|spelling| path::relative(self.folder, spelling));
        let is_dots = |specifier: &str| matches!(path::file_name(specifier), "." | ".." | "");
        candidates.extend(relative.filter(|specifier| !is_dots(specifier) || is_dots(plain)));

        let leads_there = |specifier: &String| match self.resolve(specifier, loader) {
            Resolved::File { target: found, runtime_target, .. } => {
                found == target || runtime_target.as_deref() == Some(target)
            }
            _ => false,
        };
        candidates.into_iter().find(leads_there).map(|specifier| format!("{loaders}{specifier}{query}"))
    }

    /// The paths that can stand for `target`, the one most like `like` first.
    fn spellings(&self, target: &str, like: &str) -> Vec<String> {
        let stem = module_path(target);
        let extension = path::extension(target);
        if stem == target {
            let bare = target.strip_suffix(&format!(".{extension}")).filter(|_| path::extension(like) != extension);
            return bare.into_iter().chain([target]).map(str::to_owned).collect();
        }
        let emitted = match extension {
            "tsx" if path::extension(like) == "jsx" => "jsx",
            "ts" | "tsx" => "js",
            "mts" => "mjs",
            "cts" => "cjs",
            other => other,
        };
        let emitted = format!("{stem}.{emitted}");
        let folder = stem.strip_suffix("/index").or((stem == "index").then_some(""));
        // Node's own resolution of ES modules wants the ending spelled out.
        let runs_in_node = like.starts_with('#') && matches!(path::extension(self.file), "js" | "mjs");
        let needs_ending = (self.rules.strategy == "node16" || runs_in_node) && !self.is_commonjs;
        let ordered = match path::extension(like) {
            "ts" | "tsx" | "mts" | "cts" => vec![target, &emitted, stem],
            "js" | "jsx" | "mjs" | "cjs" => vec![&emitted, target],
            _ if needs_ending || matches!(extension, "mts" | "cts" | "mjs" | "cjs") => vec![&emitted, target],
            _ if path::file_name(like) == "index" => vec![stem, &emitted, target],
            _ => folder.into_iter().chain([stem, &emitted, target]).collect(),
        };
        ordered.into_iter().map(str::to_owned).collect()
    }

    /// What `specifier` shows of its own alias: all that is left when the ending that it shares with its path is taken off.
    fn own_mappings(&self, specifier: &str, loader: Loader) -> Vec<Mapping> {
        let paths = match self.resolve(specifier, loader) {
            Resolved::Unresolved(_, sought) => sought,
            Resolved::File { target, .. } => vec![module_path(&target).trim_end_matches("/index").to_owned()],
            _ => Vec::new(),
        };
        let mappings = paths.iter().flat_map(|sought| {
            let pairs = path::ancestors(module_path(specifier).trim_end_matches("/index"))
                .zip(path::ancestors(module_path(sought).trim_end_matches("/index")));
            pairs
                .filter(|(start, _)| !start.is_empty())
                .map(|(start, folder)| (start.to_owned(), folder.to_owned()))
                .collect::<Vec<_>>()
        });
        mappings.collect()
    }

    fn configured_mappings(&self) -> Vec<Mapping> {
        let mut mappings = Vec::new();
        let start = |text: &str| text.split('*').next().unwrap_or_default().trim_end_matches('/').to_owned();
        if let Some((manifest, imports)) = self.manifest.and_then(|own| Some((own, own.json["imports"].as_object()?))) {
            for (pattern, targets) in imports.iter().filter(|(pattern, _)| pattern.contains('*')) {
                let folders = nested_strings(targets)
                    .into_iter()
                    .filter_map(|target| path::join(manifest.folder(), &start(target)));
                mappings.extend(folders.map(|folder| (start(pattern), folder)));
            }
        }
        for project in self.projects() {
            for (paths, pattern) in
                project.paths.iter().flat_map(|paths| paths.patterns.keys().map(move |key| (paths, key)))
            {
                let folder =
                    |target| if pattern.contains('*') { start(target) } else { module_path(target).to_owned() };
                mappings.extend(paths.targets(pattern).map(|target| (start(pattern), folder(target))));
            }
            mappings.extend(project.path_option("baseUrl").map(|base| (String::new(), base.to_owned())));
        }
        mappings
    }
}

/// A script's path without its ending, `.d.ts` included. Any other path stays whole.
pub(crate) fn module_path(file: &str) -> &str {
    let extension = path::extension(file);
    let stem = file
        .strip_suffix(extension)
        .and_then(|rest| rest.strip_suffix('.'))
        .filter(|_| SCRIPT_EXTENSIONS.contains(&extension));
    stem.map_or(file, |stem| stem.strip_suffix(".d").filter(|_| is_declaration_file(file)).unwrap_or(stem))
}

/// `specifier` as a string literal between `quote`s.
pub(crate) fn quoted(specifier: &str, quote: char) -> String {
    let escaped =
        specifier.replace('\\', "\\\\").replace(quote, &format!("\\{quote}")).replace('\n', "\\n").replace('\r', "\\r");
    format!("{quote}{}{quote}", if quote == '`' { escaped.replace("${", "\\${") } else { escaped })
}
