//! The folder in which the commit under test is laid out.
//!
//! It is outside the repository. Inside, Node would find the checkout's node_modules, whose workspace
//! links lead to the checkout's code and not to the commit's.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use probe_answers::Project;
use probe_engine::{Output, Subject};
use probe_sdk::path;
use probe_source::CommitId;

use crate::Error;

const PREFIX: &str = "probe-bisect-";

/// The file that names the root whose session the folder belongs to.
const HOME: &str = "root";

/// The root whose session laid out `folder`, or a folder above it. Verdicts can be given from there too.
pub fn home_of(folder: &Path) -> Option<PathBuf> {
    let scratch = folder.ancestors().filter_map(|above| Scratch::reopen(Some(above))).last()?;
    fs::read_to_string(scratch.0.join(HOME)).ok().map(PathBuf::from)
}

pub(crate) struct Scratch(pub(crate) PathBuf);

impl Scratch {
    pub(crate) fn create() -> Result<Self, Error> {
        let created =
            tempfile::Builder::new().prefix(PREFIX).tempdir().and_then(|folder| probe_os::canonical(&folder.keep()));
        created.map(Self).map_err(Error::NoScratchFolder)
    }

    /// The folder that a session recorded, unless it is gone, or another user's has taken its name.
    pub(crate) fn reopen(folder: Option<&Path>) -> Option<Self> {
        let folder = folder.filter(|folder| {
            folder.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(PREFIX.as_bytes()))
        })?;
        let is_own = folder.symlink_metadata().is_ok_and(|found| found.is_dir() && probe_os::is_own(&found));
        is_own.then(|| Self(folder.to_owned()))
    }

    pub(crate) fn tree(&self) -> PathBuf {
        self.0.join("tree")
    }

    /// Whether the commit was laid out to the end.
    pub(crate) fn holds(&self, commit: &CommitId) -> bool {
        self.tree().is_dir()
            && fs::read_to_string(self.0.join("commit")).is_ok_and(|marked| marked == commit.to_string())
    }

    /// Marks the tree as one that must be laid out again, since a command is about to change it.
    pub(crate) fn spoil(&self) -> io::Result<()> {
        fs::write(self.0.join("commit"), "")
    }

    /// Replaces everything but node_modules folders by the commit's files, and writes its sidecars.
    pub(crate) fn lay_out(&self, project: &Project, commit: CommitId, probes: &[String]) -> Result<(), Error> {
        let tree = self.tree();
        let marker = self.0.join("commit");
        let open = |config: Option<String>| {
            project.view(|options| {
                options.subject = Subject::Commit(commit);
                options.config = config;
                options.output = Output::Sidecars;
                options.places.output = tree.join(".probe");
            })
        };
        let failed = |error: io::Error| Error::NotLaidOut {
            commit: commit.short(),
            folder: tree.clone(),
            cause: error.to_string(),
        };
        // The node_modules that the last commit itself had are not kept.
        let listing = self.0.join("tracked-modules");
        let home = project.places().root.as_os_str().as_encoded_bytes();
        let is_inside =
            |folder: &&str| !Path::new(folder).ancestors().skip(1).any(|above| tree.join(above).is_symlink());
        let tracked = fs::read_to_string(&listing).unwrap_or_default();
        self.spoil().and_then(|()| fs::write(self.0.join(HOME), home)).map_err(failed)?;
        tracked
            .split_terminator('\0')
            .filter(is_inside)
            .try_for_each(|folder| remove(&tree.join(folder)))
            .and_then(|()| clear(&tree))
            .map_err(failed)?;
        let view = open(None).or_else(|error| {
            project.warn(&format!("the probe.toml of {} is not used: {error}", commit.short()));
            open(Some(String::new()))
        })?;
        let files = view.session().snapshot().commit().expect("the subject is a commit");
        let modules = files.paths().filter_map(|file| {
            path::ancestors(file).filter(|above| path::file_name(above) == probe_sdk::path::INSTALLED_FOLDER).last()
        });
        fs::write(
            listing,
            modules.map(|folder| format!("{folder}\0")).collect::<BTreeSet<_>>().into_iter().collect::<String>(),
        )
        .map_err(failed)?;
        // What was kept is in the way if the commit has a node_modules of its own.
        let lay = || fs::create_dir_all(&tree).and_then(|()| files.lay_out("", &tree));
        lay()
            .or_else(|_| fs::remove_dir_all(&tree).and_then(|()| lay()))
            .and_then(|()| remove(&tree.join(".probe")))
            .map_err(failed)?;

        let registry = project.registry();
        let plan = if probes.is_empty() { registry.plan_in_process() } else { registry.plan(&[], probes)? };
        let mistake = view.session().run(&plan).err().map(|error| error.to_string());
        let failures = plan.ids().filter_map(|id| Some(format!("{id}: {}", view.session().failure(id)?)));
        mistake
            .into_iter()
            .chain(failures)
            .take(1)
            .for_each(|cause| project.warn(&format!("some slices of {} are missing: {cause}", commit.short())));
        fs::write(marker, commit.to_string()).map_err(failed)
    }

    pub(crate) fn remove(self) -> io::Result<()> {
        fs::remove_dir_all(self.0)
    }
}

fn clear(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder).into_iter().flatten() {
        let entry = entry?;
        if !entry.file_type()?.is_dir() {
            fs::remove_file(entry.path())?;
        } else if entry.file_name() != probe_sdk::path::INSTALLED_FOLDER {
            clear(&entry.path())?;
            // It stays if it holds a node_modules.
            let _ = fs::remove_dir(entry.path());
        }
    }
    Ok(())
}

fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}
