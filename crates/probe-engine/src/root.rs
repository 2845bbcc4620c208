//! Where a command works: the root, the output folder and the cache folder.

use std::path::{Path, PathBuf};

use probe_source::{CommitId, Git};

use crate::{Error, Registry, config};

const DEFAULT_OUTPUT: &str = ".probe";

/// The canonical root: `given`, or else the nearest folder with a probe.toml, the git root or the
/// current folder.
pub fn find_root(given: Option<&Path>) -> Result<PathBuf, Error> {
    let start = given.unwrap_or(Path::new("."));
    let remedy = "give the folder of the repository to probe";
    let folder = probe_os::canonical(start).map_err(|error| match error.kind() {
        std::io::ErrorKind::NotFound => Error::Usage(format!("{} does not exist; {remedy}", start.display())),
        _ => Error::Usage(format!("cannot open {}: {error}; {remedy}", start.display())),
    })?;
    if !folder.is_dir() {
        return Err(Error::Usage(format!("{} is not a folder; {remedy}", start.display())));
    }
    let configured = || folder.ancestors().find(|above| above.join(config::FILE).is_file());
    let found = (given.is_none() && !Git::is_bare(&folder))
        .then(|| configured().or_else(|| Git::work_tree_of(&folder)))
        .flatten();
    Ok(found.unwrap_or(&folder).to_owned())
}

/// The workspace above `root`, if there is one within the same repository.
pub fn enclosing_workspace<'a>(root: &'a Path, registry: &Registry) -> Option<&'a Path> {
    let is_workspace = |folder: &&Path| {
        let mut manifests =
            registry.languages().flat_map(|language| language.manifests.iter().map(move |name| (language, *name)));
        manifests.any(|(language, name)| {
            let file = folder.join(name);
            file.is_file()
                && std::fs::read(file).is_ok_and(|bytes| (language.is_workspace)(name, &probe_sdk::text::decode(bytes)))
        })
    };
    let top = Git::work_tree_of(root);
    root.ancestors().skip(1).take_while(|above| top.is_none_or(|top| above.starts_with(top))).find(is_workspace)
}

/// Absolute paths, with links resolved as far as they exist.
#[derive(Debug, Clone)]
pub struct Places {
    pub root: PathBuf,
    pub output: PathBuf,
    pub cache: PathBuf,
}

impl Places {
    /// The folders that the user names are trusted. The default ones are the repository's to tamper
    /// with, so they must not be links. `uses_cache` is false where the cache folder is never touched.
    pub fn new(root: PathBuf, output: Option<&Path>, cache: Option<&Path>, uses_cache: bool) -> Result<Self, Error> {
        let place = |given: Option<&Path>, default: PathBuf, flag: &str, is_used: bool| {
            let Some(given) = given else {
                let mut inside_root = default.ancestors().take_while(|above| *above != root);
                return match inside_root.find(|above| is_used && above.is_symlink()) {
                    Some(link) => Err(Error::Usage(format!(
                        "{} is a link, and a repository may not choose where probe writes; remove it, or pass {flag} DIR",
                        link.display()
                    ))),
                    None => Ok(default),
                };
            };
            let folder =
                resolve(given).map_err(|error| Error::Usage(format!("{flag} {}: {error}", given.display())))?;
            if folder == root {
                return Err(Error::Usage(format!("{flag} names the root itself; give it a folder of its own")));
            }
            Ok(folder)
        };
        let default = root.join(DEFAULT_OUTPUT);
        let output = place(output, default.clone(), "--out", true)?;
        let cache = place(cache, default.join("cache"), "--cache-dir", uses_cache)?;
        Ok(Self { root, output, cache })
    }

    /// These places, with an output folder of its own for `commit`.
    pub fn for_commit(&self, commit: &CommitId) -> Result<Self, Error> {
        let output = self.output.join(format!("revs/{commit}"));
        match output.ancestors().take(2).find(|above| above.is_symlink()) {
            Some(link) => Err(Error::Usage(format!("{} is a link; remove it, or pass --out DIR", link.display()))),
            None => Ok(Self { output, ..self.clone() }),
        }
    }

    /// The folder for what must outlast the output folder: `probe` in the git directory, or without
    /// git one in the user's state folder.
    pub fn state(&self, git: Option<&Git>) -> Result<PathBuf, Error> {
        let name = |place: &[u8]| format!("roots/{:.16}", probe_sdk::Digest::of(place).to_string());
        if let Some(git) = git {
            let folder = resolve(git.folder()).map_err(Error::usage)?.join("probe");
            return Ok(if git.prefix().is_empty() { folder } else { folder.join(name(git.prefix().as_bytes())) });
        }
        let chosen = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
        let home = chosen.or_else(|| Some(std::env::home_dir()?.join(".local/state")));
        let home =
            home.ok_or_else(|| Error::usage("there is no folder to keep state in; set XDG_STATE_HOME or HOME"))?;
        Ok(home.join("probe").join(name(self.root.as_os_str().as_encoded_bytes())))
    }

    /// The repository. It is an error if there is none.
    pub fn git(&self) -> Result<Git, Error> {
        Git::open(&self.root)?.ok_or_else(|| self.outside_git())
    }

    /// Turns a path that a user gave into one from the root. A relative one counts from `folder`, or
    /// from the root if that would lead outside. The file need not exist.
    pub fn inside(&self, given: &str, folder: &Path) -> Result<String, Error> {
        let below_root = |start: &Path| {
            let whole = start.join(given);
            // The last name stays as it is, since a link is listed by its own.
            let real = whole
                .file_name()
                .zip(whole.parent())
                .map_or_else(|| resolve(&whole), |(name, above)| Ok(resolve(above)?.join(name)));
            probe_sdk::path::join("", &probe_os::relative(&real.ok()?, &self.root)?)
        };
        let found = below_root(folder).or_else(|| (!folder.starts_with(&self.root)).then(|| below_root(&self.root))?);
        found.ok_or_else(|| {
            Error::Usage(format!(
                "{given} is outside the root {}; choose another root with -C DIR",
                self.root.display()
            ))
        })
    }

    pub fn outside_git(&self) -> Error {
        Error::Usage(format!(
            "{} is not in a git repository, so it has no commits; run this in a clone",
            self.root.display()
        ))
    }

    /// An output or cache folder that the user chose inside the root, and that holds files of theirs.
    pub(crate) fn hiding_other_files(&self) -> Option<&Path> {
        const OWN_NAMES: [&str; 7] = [".gitignore", "artifacts", "cache", "local", "probe-v1", "run.json", "slices"];
        let is_foreign = |entry: std::fs::DirEntry| {
            !OWN_NAMES.iter().any(|name| entry.file_name() == *name) && !self.cache.starts_with(entry.path())
        };
        let chosen = [&self.output, &self.cache]
            .into_iter()
            .filter(|folder| folder.starts_with(&self.root) && !folder.starts_with(self.root.join(DEFAULT_OUTPUT)));
        chosen
            .map(PathBuf::as_path)
            .find(|folder| std::fs::read_dir(folder).into_iter().flatten().flatten().any(is_foreign))
    }

    pub(crate) fn has_default_output(&self) -> bool {
        self.output.file_name().is_some_and(|name| name == DEFAULT_OUTPUT)
    }

    /// The folder whose programs must not run: the whole git work tree, unless that takes in the
    /// user's home, as a repository of dotfiles does.
    pub fn untrusted(&self) -> &Path {
        let holds_home = |top: &&Path| std::env::home_dir().is_some_and(|home| home.starts_with(top));
        Git::work_tree_of(&self.root).filter(|top| !holds_home(top)).unwrap_or(&self.root)
    }
}

fn resolve(path: &Path) -> std::io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    let real = |above: &Path| {
        Some(probe_os::canonical(above).ok()?.join(path.strip_prefix(above).ok()?).components().collect())
    };
    Ok(path.ancestors().find_map(real).unwrap_or_else(|| path.clone()))
}
