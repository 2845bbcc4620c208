//! Where the names that some files are given come from.

use std::sync::Arc;

use probe_sdk::prelude::*;
use probe_sdk::{BlindSpotKind, path};

use crate::configs::{self, Module, Value};
use crate::project::glob::escape;

#[derive(Default, Clone)]
pub(crate) struct Sources<'a> {
    /// The files that are given names.
    pub(crate) users: Vec<&'a str>,
    /// Globs of the scripts whose exports they are given.
    pub(crate) scripts: Vec<String>,
    pub(crate) component_folders: Vec<ComponentFolder>,
    pub(crate) named: Vec<Named>,
    /// The settings that could not be read.
    pub(crate) unread: Vec<Diagnostic>,
}

#[derive(Clone)]
pub(crate) struct ComponentFolder {
    pub(crate) folder: String,
    pub(crate) prefix: String,
    /// Whether the folders below it are part of a component's name.
    pub(crate) has_path_prefix: bool,
}

/// One name that a config gives to a module.
#[derive(Clone)]
pub(crate) struct Named {
    pub(crate) name: String,
    pub(crate) specifier: String,
    /// The file that the specifier counts from.
    pub(crate) config: String,
    pub(crate) is_component: bool,
}

impl Sources<'_> {
    /// Adds the scripts that `written` names from `base`: a file, a glob, or a folder with those directly in it.
    pub(crate) fn add_scripts(&mut self, base: &str, written: &str) {
        let Some(glob) = path::join(&escape(base), written) else { return };
        self.scripts.extend(["", ".*", "/*", "/*/index.*"].map(|ending| format!("{glob}{ending}")));
    }

    /// The settings of a config. One that cannot be read has none, and is a blind spot.
    pub(crate) fn evaluate(&mut self, cx: &Context, config: &str) -> Arc<Module> {
        configs::read(cx, config).unwrap_or_else(|fault| {
            self.unread.push(fault);
            Arc::default()
        })
    }

    /// The strings of each item in the `lists`. An item that is not known is a blind spot.
    pub(crate) fn folders(&mut self, lists: &[&Value], config: &str) -> Vec<String> {
        let mut folders = Vec::new();
        for item in lists.iter().flat_map(|list| list.items()) {
            let strings = item.strings();
            if strings.is_empty() || matches!(item, Value::Unknown { .. }) {
                let message = "a folder for auto-imports is computed, so what uses its files is not known";
                let mut spot =
                    Diagnostic::new("computed-auto-imports", message).path(config).blind(BlindSpotKind::Computed);
                spot.line = item.line();
                self.unread.push(spot);
            }
            folders.extend(strings);
        }
        folders
    }
}

/// The folder at the start of a glob.
pub(crate) fn folder_of(glob: &str) -> &str {
    glob.split_once(['*', '{']).map_or(glob, |(start, _)| start.rsplit_once('/').map_or(".", |(folder, _)| folder))
}
