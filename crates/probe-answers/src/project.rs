//! A repository, and the views of it that answers are drawn from.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use probe_engine::{Config, Focus, Memory, Observer, Options, Output, Places, Registry, Session, Subject};
use probe_sdk::facts::{Fact, Kind};
use probe_sdk::{Select, path, text};
use probe_source::{Changes, CommitId, Git, Hidden};

use crate::secrets::KnownSecrets;
use crate::{Error, near};

#[derive(Clone)]
pub struct Project {
    registry: Registry,
    options: Options,
    heavy_work: Arc<Mutex<()>>,
    pub(crate) known_secrets: KnownSecrets,
}

/// One snapshot, and the probes that have run on it so far.
pub struct View {
    session: Session,
    heavy_work: Arc<Mutex<()>>,
    /// The project's output folder.
    pub(crate) output: PathBuf,
    pub(crate) known_secrets: KnownSecrets,
    /// The scanners whose secrets are among those, each with whether it had run in this view.
    pub(crate) secrets_read: Mutex<BTreeSet<(&'static str, bool)>>,
    /// The changes since the commit that it was last compared with.
    changes: Mutex<Option<(CommitId, Changes)>>,
}

impl Project {
    /// Its answers write no sidecars.
    pub fn new(registry: Registry, mut options: Options) -> Self {
        if options.output == Output::Sidecars {
            options.output = Output::Report;
        }
        Self { registry, options, heavy_work: Arc::default(), known_secrets: KnownSecrets::default() }
    }

    /// The same repository, for a process that keeps the sidecars up to date.
    pub fn writing_sidecars(mut self) -> Self {
        self.options.output = Output::Sidecars;
        self
    }

    /// The same repository, for a process that answers many questions.
    pub fn for_server(mut self) -> Self {
        self.options.memory = Arc::new(Memory::for_server(&self.options.places.root));
        self
    }

    /// The same repository, for a question that has an observer of its own.
    pub fn observed_by(&self, observer: Arc<dyn Observer>) -> Self {
        Self { options: Options { observer, ..self.options.clone() }, ..self.clone() }
    }

    pub fn places(&self) -> &Places {
        &self.options.places
    }

    pub fn registry(&self) -> &Registry {
        &self.registry
    }

    /// The name of the root's folder.
    pub(crate) fn name(&self) -> String {
        self.places().root.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn warn(&self, message: &str) {
        self.options.observer.warn(message);
    }

    /// The folder for what must last.
    pub fn state_folder(&self) -> Result<PathBuf, Error> {
        Ok(self.places().state(Git::open(&self.places().root)?.as_ref())?)
    }

    /// The work tree as it is now, or the commit that the options name.
    pub fn now(&self) -> Result<View, Error> {
        self.view(|_| {})
    }

    /// Like [`now`](Self::now). Where the output folder cannot be written, it leaves no sidecars.
    pub fn now_even_if_read_only(&self) -> Result<View, Error> {
        let output = &self.places().output;
        let existing = output.ancestors().find(|folder| folder.exists()).unwrap_or(output);
        let can_write = probe_os::stage_in(existing).is_ok();
        self.view(|options| {
            if !can_write {
                options.output = Output::Nothing;
            }
        })
    }

    /// A commit under the settings `config`, so that the same rules apply on both sides of a
    /// comparison. It leaves no sidecars.
    pub fn at(&self, commit: CommitId, config: &str) -> Result<View, Error> {
        self.view(|options| {
            options.subject = Subject::Commit(commit);
            options.config = Some(config.to_owned());
            options.output = Output::Nothing;
        })
    }

    /// A view with other options than the project's own.
    pub fn view(&self, adjust: impl FnOnce(&mut Options)) -> Result<View, Error> {
        let mut options = self.options.clone();
        adjust(&mut options);
        Ok(View {
            session: Session::open(self.registry.clone(), options)?,
            heavy_work: self.heavy_work.clone(),
            output: self.places().output.clone(),
            known_secrets: self.known_secrets.clone(),
            secrets_read: Mutex::default(),
            changes: Mutex::default(),
        })
    }

    /// Today's probe.toml: the work tree's, or in a bare repository that of `commit`.
    pub fn config_text(&self, git: &Git, commit: &CommitId) -> Result<String, Error> {
        if git.has_work_tree() {
            Ok(Config::read(&self.places().root, Some(git))?)
        } else {
            Ok(text::decode(git.file(commit, Config::FILE)?.unwrap_or_default()))
        }
    }
}

impl View {
    pub fn session(&self) -> &Session {
        &self.session
    }

    /// Runs those providers of `kinds` that have not run yet, together.
    pub fn need(&self, kinds: &[Kind]) -> Result<(), Error> {
        Ok(self.session.need(self.providers(kinds))?)
    }

    pub fn providers(&self, kinds: &[Kind]) -> Vec<&'static str> {
        kinds.iter().flat_map(|kind| self.registry().providers(kind.name())).collect()
    }

    /// False if probe.toml switches off a provider of `kind`, or a probe that one needs.
    pub(crate) fn is_switched_on(&self, kind: Kind) -> bool {
        let plan = self.registry().plan_for(self.providers(&[kind]));
        let is_on =
            |id| self.registry().find(id).is_ok_and(|probe| self.session.config().switched_off_by(probe).is_none());
        plan.is_ok_and(|plan| plan.ids().all(is_on))
    }

    /// All facts of one kind, from every probe that provides it.
    pub fn all<F: Fact>(&self) -> Result<Arc<F>, Error> {
        Ok(self.session.all()?)
    }

    pub fn registry(&self) -> &Registry {
        self.session.registry()
    }

    /// From `base` to this view, which is the work tree.
    pub(crate) fn changes_since(&self, git: &Git, base: CommitId) -> Result<Changes, Error> {
        let mut known = self.changes.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, changes)) = known.as_ref().filter(|(commit, _)| *commit == base) {
            return Ok(changes.clone());
        }
        let changes = git.changes_since(&base, self.session.snapshot())?;
        *known = Some((base, changes.clone()));
        Ok(changes)
    }

    /// Whether the file is in a language that some probe declares.
    pub fn is_source(&self, file: &str) -> bool {
        self.registry().language_of(file).is_some()
    }

    pub(crate) fn is_listed(&self, file: &str) -> bool {
        self.session.snapshot().resolve(file) == Some(file)
    }

    /// A listed file's text; empty if it cannot be read.
    pub fn text(&self, file: &str) -> String {
        self.session.snapshot().read(file).map(|(bytes, _)| text::decode(bytes)).unwrap_or_default()
    }

    pub fn files(&self) -> Vec<&str> {
        self.session.snapshot().files(&Select::all())
    }

    /// The hidden file that `file` is, or the hidden folder that it is in.
    pub(crate) fn hiding(&self, file: &str) -> Option<&Hidden> {
        self.session.snapshot().hidden().iter().find(|hidden| path::is_inside(file, &hidden.path))
    }

    /// The listed file that a user means by `place`, or all those in that folder.
    pub(crate) fn files_at(&self, place: &str) -> Result<Vec<&str>, Error> {
        match self.files_in(place) {
            inside if inside.is_empty() => Ok(vec![self.file(place)?]),
            inside => Ok(inside),
        }
    }

    /// The listed files in `folder` and below it. A file has none.
    pub(crate) fn files_in(&self, folder: &str) -> Vec<&str> {
        let snapshot = self.session.snapshot();
        if snapshot.resolve(folder).is_some() { Vec::new() } else { snapshot.files(&Select::all().under(folder)) }
    }

    /// Runs probes that start programs. Views of one project take turns at it, since each run uses every core and the next
    /// one finds its work cached.
    pub(crate) fn need_in_turn(&self, probes: &[&str], focus: Option<Focus>) -> Result<(), Error> {
        let _turn = self.heavy_work.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(self.session.need_for(probes, focus)?)
    }

    /// The listed file that a user means by `file`. The error suggests near ones.
    pub fn file(&self, file: &str) -> Result<&str, Error> {
        let snapshot = self.session.snapshot();
        snapshot.resolve(file).ok_or_else(|| {
            let cause = match snapshot.files(&Select::all().under(file)).first() {
                Some(inside) => format!("is a folder; name a file, such as {inside}"),
                None if let Some(hidden) = self.hiding(file) => match hidden.path == file {
                    true => format!("is not seen: {}", hidden.cause),
                    false => format!("is in {}, which is not seen: {}", hidden.path, hidden.cause),
                },
                None if snapshot.is_ignored(file) => "is ignored or excluded, so it is not probed".to_owned(),
                None => format!("is not a file of this repository{}", near::files(file, &self.files())),
            };
            Error::NotAFile { file: path::shown(file).to_owned(), cause }
        })
    }
}
