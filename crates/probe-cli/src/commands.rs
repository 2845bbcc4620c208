//! One module for each group of commands, and what they share.

mod affected;
mod agents;
mod bisect;
mod cache;
mod check;
mod context;
mod diff;
mod doctor;
mod fix;
mod grammars;
mod init;
mod notes;
mod pictures;
mod query;
mod reference;
mod run;
mod status;
mod test;
mod walk;
mod watch;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use clap::{CommandFactory, ValueEnum};
use probe_answers::Project;
use probe_cache::Seal;
use probe_cache::remote::RemoteStore;
use probe_engine::{ByteSize, Options, Output, Places, Registry, Subject};

use crate::arguments::{Arguments, Command, Format, Global, Grammars};
use crate::progress::Progress;
use crate::{Answer, Error, terminal};

pub(crate) fn dispatch(Arguments { command, global }: Arguments) -> Result<Answer, Error> {
    let registry = Registry::linked()?;
    let formats = [&[Format::Text, Format::Json], command.other_formats()].concat();
    if !formats.contains(&global.format) {
        let names: Vec<String> =
            formats.iter().filter_map(|format| Some(format.to_possible_value()?.get_name().to_owned())).collect();
        return Err(Error::usage(format!(
            "this command does not have that --format; the choices are {}",
            names.join(", ")
        )));
    }
    let project = |rev: Option<&str>| global.project(registry.clone(), rev);
    // For the commands that print declarations, which may hold a secret that a scanner has found.
    let concealing = |rev: Option<&str>| project(rev).inspect(|project| terminal::conceal(project.secrets()));
    match command {
        Command::Query(arguments) => query::query(&concealing(arguments.rev.as_deref())?, &global, &arguments),
        Command::Context(arguments) => context::context(&concealing(None)?, global.format, arguments),
        Command::Affected(arguments) => {
            let options = global.options_with_remote(&registry, true, arguments.remote_cache.as_deref(), false)?;
            affected::affected(&Project::new(registry, options), global.format, &arguments)
        }
        Command::Test(arguments) => {
            let mut options = global.options_with_remote(
                &registry,
                true,
                arguments.remote_cache.as_deref(),
                arguments.remote_write,
            )?;
            // Shards write at the same time, so each has its own list in a shared cache.
            options.shard = arguments.shard;
            test::test(&Project::new(registry, options), global.format, arguments)
        }
        Command::Check(arguments) => check::check(&project(None)?, global.format, arguments),
        Command::Diff(arguments) => diff::diff(&concealing(None)?, global.format, &arguments),
        Command::Bisect(command) => {
            let root = global.root.clone().or_else(|| probe_bisect::home_of(&std::env::current_dir().ok()?));
            let global = Global { root, ..global };
            bisect::bisect(&global.project(registry, None)?, global.format, command)
        }
        Command::Fix(arguments) => fix::fix(&project(None)?, global.format, &arguments),
        Command::Watch(arguments) => watch::watch(&project(None)?.writing_sidecars(), global.format, arguments),
        Command::Walk { print, since } => walk::walk(&project(None)?, global.format, print, since),
        Command::Notes { command } => notes::notes(&project(None)?, global.format, command),
        Command::Graph(arguments) => pictures::graph(&project(arguments.rev.as_deref())?, global.format, &arguments),
        Command::Report { output } => pictures::report(&project(None)?, global.format, output),
        Command::Mcp => Ok(crate::mcp::serve(project(None)?).map(|()| Answer::Yes)?),
        Command::Run(arguments) => run::run(registry, global, arguments),
        Command::Refresh(arguments) => run::refresh(registry, &global, &arguments),
        Command::Rebuild(arguments) => run::rebuild(registry, &global, &arguments),
        Command::Status { ids, strict } => status::status(registry, &global, &ids, strict),
        Command::List => reference::list(&registry, global.format),
        Command::Schema { id, sidecar } => reference::schema(&registry, &id, sidecar),
        Command::Reference { folder } => reference::write(&registry, &folder),
        Command::Doctor => doctor::doctor(&registry, &global),
        Command::Init { agents: false } => init::init(&project(None)?, global.format),
        Command::Init { agents: true } => agents::set_up(&project(None)?, global.format),
        Command::Grammars(Grammars::Verify) => grammars::verify(&registry, &global),
        Command::Cache(command) => cache::run(registry, &global, &command),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "probe", &mut script);
            terminal::print_raw(script).map(|()| Answer::Yes)
        }
    }
}

impl Global {
    fn places(&self, uses_cache: bool) -> Result<Places, Error> {
        let cache = self.cache_dir.clone().or_else(|| variable("PROBE_CACHE_DIR").map(PathBuf::from));
        Ok(Places::new(
            probe_engine::find_root(self.root.as_deref())?,
            self.out.as_deref(),
            cache.as_deref(),
            uses_cache,
        )?)
    }

    fn options(&self, registry: &Registry, uses_cache: bool) -> Result<Options, Error> {
        let mut options = Options::new(self.places(uses_cache)?);
        if let Some(workspace) = probe_engine::enclosing_workspace(&options.places.root, registry) {
            let workspace = workspace.display();
            terminal::warn(&format!(
                "the root is inside the workspace {workspace}, whose other packages are not seen; probe that folder to include them"
            ));
        }
        options.cache_max_size = cache_max_size()?;
        options.seal = seal();
        options.tools = self.tool.clone();
        options.overrides = self.set.clone();
        options.grammar_folder = self.grammar_dir.clone();
        options.observer = Arc::new(Progress::new());
        // The process ends with its command, and freeing the facts one by one would only delay that.
        std::mem::forget(options.memory.clone());
        Ok(options)
    }

    fn options_with_remote(
        &self,
        registry: &Registry,
        uses_cache: bool,
        url: Option<&str>,
        may_write: bool,
    ) -> Result<Options, Error> {
        let mut options = self.options(registry, uses_cache)?;
        if let Some(url) = url {
            let observer = options.observer.clone();
            let remote = RemoteStore::new(url, may_write, move |message| observer.warn(&message));
            options.remote = Some(Arc::new(remote.map_err(Error::usage)?));
        }
        Ok(options)
    }

    /// With `rev`, the project is that commit, and leaves no sidecars.
    fn project(&self, registry: Registry, rev: Option<&str>) -> Result<Project, Error> {
        let mut options = self.options(&registry, true)?;
        if let Some(rev) = rev {
            options.subject = Subject::Commit(options.places.git()?.resolve(rev)?);
            options.output = Output::Nothing;
        }
        Ok(Project::new(registry, options))
    }
}

/// An empty variable counts as unset: that is what CI gives a job that may not see a secret.
fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

fn seal() -> Seal {
    variable("PROBE_CACHE_SIGNING_KEY").map_or_else(Seal::default, |secret| Seal::signing(secret.as_encoded_bytes()))
}

fn cache_max_size() -> Result<ByteSize, Error> {
    variable("PROBE_CACHE_MAX_SIZE").map_or(Ok(Options::DEFAULT_CACHE_MAX_SIZE), |size| {
        size.to_string_lossy()
            .parse()
            .map_err(|remedy| Error::usage(format!("PROBE_CACHE_MAX_SIZE is {size:?}; {remedy}")))
    })
}
