//! The columns of a framework's table.

use probe_sdk::Context;
use probe_sdk::facts::Influence;

use crate::auto_imports::{Search, Sources};
use crate::frameworks::Runner;
use crate::influences::Repository;

type Names = &'static [&'static str];

/// A framework, a tool or a library. One with several packages that behave differently has a table for each.
pub(crate) struct Framework {
    /// As messages write it.
    pub(crate) name: &'static str,
    /// The packages that provide it.
    pub(crate) packages: Names,
    /// The names of its configs. A name may hold one `*`.
    pub(crate) configs: Names,

    // How specifiers resolve.
    /// The names of the configs that may declare aliases.
    pub(crate) alias_configs: Names,
    /// Such a config counts for all of its package, also from a folder such as `build`.
    pub(crate) aliases_serve_the_package: bool,
    /// The aliases that it adds beside such a config: the start of a specifier, and a folder.
    pub(crate) aliases: &'static [(&'static str, &'static str)],
    /// Whether it provides a module itself to the code under such a config.
    pub(crate) provides_module: Option<fn(&str) -> bool>,
    /// The starts of the specifiers of its virtual modules, which mean nothing else anywhere.
    pub(crate) virtual_modules: Names,
    /// The names of the modules that it generates in any folder.
    pub(crate) generated_modules: Names,

    // What it loads without an import.
    /// Globs of the files that it loads for where they are. They count from the folder of an app, which is beside one of
    /// the `configs`, is given to its command, or is a package or an Nx project at or below one that declares one of the `packages`.
    pub(crate) entries: Names,
    /// Takes the folder of an app and the files there that match the `entries`, and removes those that it does not load after all.
    pub(crate) narrow_entries: Option<fn(&Context, &str, &mut Vec<&str>)>,
    /// The starts of the names, in lower case, of the scripts that it looks for beside `NAME.config.js` and `.NAMErc.js`.
    pub(crate) tool_files: Names,
    /// The parts of a name that make a file a story.
    pub(crate) story_tags: Names,
    /// The names of the folders that hold its helpers for tests or stories.
    pub(crate) support_folders: Names,
    pub(crate) loading: Option<Loading>,
    /// Finds the names and components that it gives to files.
    pub(crate) auto_imports: Option<for<'a> fn(&Search<'a>) -> Vec<Sources<'a>>>,
    /// Finds any other way in which it makes one file depend on another.
    pub(crate) influences: Option<fn(&Repository<'_>) -> Vec<Influence>>,

    // Tests.
    pub(crate) runner: Option<Runner>,
    /// A test that imports one of the `packages` drives a browser.
    pub(crate) drives_a_browser: bool,
    /// The settings whose strings are commands that start a server for browser tests.
    pub(crate) server_commands: Names,

    // Which dependencies are in use.
    /// The packages that it loads, or makes a compiler import. A name may end in `*`.
    pub(crate) loads: Names,
    /// The words in a config that show it to be in use, as the names of its `packages` do.
    pub(crate) config_words: Names,
    /// The packages that code may import without declaring them, since it resolves them.
    pub(crate) supplies: Names,
    /// The word in the names of the packages that it loads by a short name, as `eslint` is in `eslint-plugin-react`.
    pub(crate) plugin_word: Option<&'static str>,
    /// The commands of its `packages`, for lockfiles that do not record them.
    pub(crate) commands: Names,
    /// The extensions of the files whose mere presence needs it.
    pub(crate) compiles: Names,
    /// The extensions of the files into which a compiler puts an import of it.
    pub(crate) imported_into: Names,
    /// A folder beside the manifest that shows it to be in use.
    pub(crate) own_folder: Option<&'static str>,
    /// The starts of the names of its packages that only a file that imports them can notice, such as a linter's.
    pub(crate) inert_packages: Names,
}

/// How it loads files by rules that are not modelled.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Loading {
    /// It assembles an app from all the folders of a package.
    WholeApp,
    /// It loads every file of a folder.
    Folders,
    /// It loads the files that a glob or a folder in its options names, if there is one.
    Patterns,
    /// It is `require` or `import` under another name.
    Specifiers,
}

impl Framework {
    /// A table that says nothing more.
    pub(super) const fn new(name: &'static str, packages: Names) -> Self {
        Self {
            name,
            packages,
            configs: &[],
            alias_configs: &[],
            aliases_serve_the_package: false,
            aliases: &[],
            provides_module: None,
            virtual_modules: &[],
            generated_modules: &[],
            entries: &[],
            narrow_entries: None,
            tool_files: &[],
            story_tags: &[],
            support_folders: &[],
            loading: None,
            auto_imports: None,
            influences: None,
            runner: None,
            drives_a_browser: false,
            server_commands: &[],
            loads: &[],
            config_words: &[],
            supplies: &[],
            plugin_word: None,
            commands: &[],
            compiles: &[],
            imported_into: &[],
            own_folder: None,
            inert_packages: &[],
        }
    }
}
