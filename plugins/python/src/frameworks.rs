//! What probe knows of Python's frameworks and tools, with one file for each. The language and its standard library are
//! in `syntax`.

mod alembic;
mod celery;
pub(crate) mod django;
mod plugin_managers;
pub(crate) mod pytest;
pub(crate) mod sphinx;
mod web_servers;

use std::collections::BTreeSet;

use probe_sdk::facts::{Edge, File, Imports, Influence};

use crate::resolver::Repository;

pub(crate) static ALL: [Framework; 6] =
    [django::TABLE, alembic::TABLE, celery::TABLE, plugin_managers::TABLE, pytest::TABLE, web_servers::TABLE];

pub(crate) struct Framework {
    /// A file that imports one of these may be part of a server.
    pub(crate) server_modules: &'static [&'static str],
    /// Its distributions whose top-level modules are not called as they are.
    pub(crate) distributions: &'static [(&'static str, &'static [&'static str])],
    pub(crate) calls: &'static [Call],
    /// The variables that list modules for it to load.
    pub(crate) module_lists: &'static [&'static str],
    /// The modules that it loads from each of Django's installed apps.
    pub(crate) app_modules: &'static [&'static str],
    /// A file that has one of these words may start a program by any word in its strings.
    pub(crate) program_starters: &'static [&'static str],
    /// What depends on what by its conventions. The last argument is the test files.
    pub(crate) influences: fn(&Repository<'_>, &Imports, &BTreeSet<&str>) -> Vec<Influence>,
}

impl Framework {
    const EMPTY: Self = Self {
        server_modules: &[],
        distributions: &[],
        calls: &[],
        module_lists: &[],
        app_modules: &[],
        program_starters: &[],
        influences: |_, _, _| Vec::new(),
    };
}

pub(crate) struct Call {
    name: &'static str,
    /// The last name before its dot, or `None` for a call without one. Any will do if this is empty.
    receivers: &'static [Option<&'static str>],
    effect: Effect,
}

impl Call {
    const fn anywhere(name: &'static str, effect: Effect) -> Self {
        Self { name, receivers: &[], effect }
    }
}

/// What a call does. Most do it with their first argument.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effect {
    /// It loads that module if it is there.
    LoadsIfPresent,
    /// It takes that module, or something in it.
    Refers,
    /// The same if it has a dot, since the call's name is too common to go by.
    RefersIfDotted,
    /// It replaces that thing for a test.
    Patches,
    SetsEnvironmentVariable,
    AddsSearchPath,
    /// It asks for the plugins that installed projects declare.
    LoadsEntryPoints,
    /// Its `with` block is meant to fail.
    ExpectsError,
}

pub(crate) fn effect_of(name: &str, receiver: Option<&str>) -> Option<Effect> {
    let fits = |call: &&Call| call.name == name && (call.receivers.is_empty() || call.receivers.contains(&receiver));
    ALL.iter().flat_map(|framework| framework.calls).find(fits).map(|call| call.effect)
}

pub(crate) fn is_module_list(variable: &str) -> bool {
    ALL.iter().any(|framework| framework.module_lists.contains(&variable))
}

pub(crate) fn may_serve(file: &File) -> bool {
    imports_one(file, |module| ALL.iter().any(|framework| framework.server_modules.contains(&module)))
}

fn imports_one(file: &File, is_wanted: impl Fn(&str) -> bool) -> bool {
    let fits = |edge: &Edge| {
        edge.module_paths().any(|name| is_wanted(&name)) || edge.package.as_deref().is_some_and(&is_wanted)
    };
    file.imports.iter().any(fits)
}
