//! Imports that name many files: globs, computed specifiers and `require.context`.

use probe_sdk::{Select, path};
use regex_lite::Regex;

use super::{Importer, is_relative, substitute};
use crate::project::glob::{Globs, escape};
use crate::project::{Manifest, package_name};
use crate::syntax::SCRIPT_EXTENSIONS;

impl<'a> Importer<'a> {
    /// The files that `import.meta.glob` finds. Like Vite, it leaves out the importer and hidden files.
    pub(crate) fn glob(&self, pattern: &str, except: &[String]) -> Vec<&'a str> {
        let anchored = |pattern: &str| {
            if pattern.starts_with("**") {
                Some((String::new(), pattern.to_owned()))
            } else {
                self.split(pattern, &['*', '?', '{', '[', '('])
            }
        };
        // `!(a|b)` is anything, except what `@(a|b)` matches.
        if let Some((start, (_, end))) =
            pattern.split_once("!(").and_then(|(start, rest)| Some((start, rest.split_once(')')?)))
        {
            return self.glob(&format!("{start}*{end}"), &[except, &[pattern.replacen("!(", "@(", 1)]].concat());
        }
        let whole = |(folder, rest): (String, String)| path::child(&escape(&folder), &rest);
        let excepted = Globs::new(except.iter().filter_map(|pattern| anchored(pattern)).map(whole));
        let Some((folder, rest)) = anchored(pattern) else { return Vec::new() };
        let wants_hidden = rest.starts_with('.') || rest.contains("/.");
        let included = Globs::new([whole((folder.clone(), rest))]);
        let is_hidden = |file: &str| file[folder.len()..].split('/').any(|name| name.starts_with('.'));
        self.files_under(&folder, |file| {
            included.matches(file) && !excepted.matches(file) && (wants_hidden || !is_hidden(file))
        })
    }

    /// The files that a computed specifier can name, where each `*` stands for part of one name.
    pub(crate) fn matching(&self, pattern: &str) -> Vec<&'a str> {
        let Some((folder, rest)) = self.split(pattern.split('?').next().unwrap_or(pattern), &['*']) else {
            return Vec::new();
        };
        let rest = rest.split('*').map(escape).collect::<Vec<_>>().join("*");
        let scripts = format!(".{{{},json,vue,svelte}}", SCRIPT_EXTENSIONS.join(","));
        let stem = [".js", ".jsx", ".mjs", ".cjs"].iter().find_map(|ending| rest.strip_suffix(ending));
        let variants = match stem {
            Some(stem) => vec![rest.clone(), format!("{stem}.{{ts,tsx,mts,cts}}")],
            None => vec![rest.clone(), format!("{rest}{scripts}"), format!("{rest}/index{scripts}")],
        };
        let included = Globs::new(variants.iter().map(|variant| path::child(&escape(&folder), variant)));
        self.files_under(&folder, |file| included.matches(file) && !crate::syntax::is_declaration_file(file))
    }

    /// The files that `require.context` finds. A filter that cannot be read keeps them all.
    pub(crate) fn context(&self, folder: &str, is_recursive: bool, filter: Option<&str>) -> Vec<&'a str> {
        let Some((folder, _)) = self.split(&format!("{folder}/*"), &['*']) else { return Vec::new() };
        let filter = filter.and_then(|filter| Regex::new(filter).ok());
        self.files_under(&folder, |file| {
            (is_recursive || path::parent(file) == folder)
                && filter.as_ref().is_none_or(|filter| filter.is_match(&path::relative(&folder, file)))
        })
    }

    fn files_under(&self, folder: &str, is_wanted: impl Fn(&str) -> bool) -> Vec<&'a str> {
        let mut files = self.layout().files.cx.files(&Select::all().under(folder));
        files.retain(|file| *file != self.file && is_wanted(file));
        files
    }

    /// The folder that the part of `pattern` before its first wildcard names, and the rest.
    fn split(&self, pattern: &str, wildcards: &[char]) -> Option<(String, String)> {
        let slash = pattern[..pattern.find(wildcards).unwrap_or(pattern.len())].rfind('/')?;
        let (start, rest) = pattern.split_at(slash + 1);
        let folder = if is_relative(start) {
            path::join(self.folder, start)
        } else if let Some(served) = start.strip_prefix('/') {
            path::join(self.manifest.map_or("", Manifest::folder), served)
        } else {
            // Aliases map files, so the folder is found as that of a file in it.
            let file = format!("{start}_");
            let mapped =
                self.projects().flat_map(|project| substitute(project, &file).0).map(|(candidate, _)| candidate);
            let aliased = self
                .alias_scope
                .into_iter()
                .flat_map(|scope| self.resolver.aliases.expand(scope, &file))
                .map(|expansion| expansion.path);
            let based = self.projects().filter_map(|project| path::join(project.path_option("baseUrl")?, &file));
            let name = package_name(&file);
            let linked = self
                .layout()
                .manifests
                .linked(self.folder, name)
                .map(|package| path::child(package.folder(), file[name.len()..].trim_start_matches('/')));
            let mut folders =
                mapped.chain(aliased).chain(based).chain(linked).map(|file| path::parent(&file).to_owned());
            folders.find(|folder| !self.files_under(folder, |_| true).is_empty())
        };
        Some((folder?, rest.to_owned()))
    }
}
