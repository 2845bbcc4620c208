//! The repositories that are measured on: always fresh copies, with one commit.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crate::Result;
use crate::measure::check;

pub(crate) struct Subject {
    pub(crate) name: String,
    pub(crate) root: PathBuf,
}

impl Subject {
    /// Copies `source`, or `only` one folder of it and its package.json, into `work`.
    pub(crate) fn copy(source: &Path, only: Option<&str>, work: &Path) -> Result<Self> {
        let source = source.canonicalize().map_err(|error| format!("{}: {error}", source.display()))?;
        let name = source.file_name().ok_or("a repository has a name")?.to_string_lossy().into_owned();
        let root = work.join(&name);
        copy_folder(&source.join(only.unwrap_or_default()), &root.join(only.unwrap_or_default()))?;
        if only.is_some() {
            fs::copy(source.join("package.json"), root.join("package.json"))?;
        }
        Self::commit(name, root)
    }

    /// `count` files in folders of 100, each with five imports.
    pub(crate) fn generate(count: usize, work: &Path) -> Result<Self> {
        let root = work.join(format!("generated-{count}"));
        let path = |number: usize| format!("d{}/f{number}", number / 100);
        for number in 0..count {
            let imports = (1..=5).map(|step| {
                format!("import {{ value as v{step} }} from \"../{}\";\n", path((number * 31 + step * 977) % count))
            });
            let file = root.join("src").join(path(number) + ".ts");
            fs::create_dir_all(file.parent().unwrap_or(&root))?;
            fs::write(
                file,
                imports.collect::<String>()
                    + &format!("export const value = () => v1() + v2() + v3() + v4() + v5() + {number};\n"),
            )?;
        }
        Self::commit(format!("{count} files"), root)
    }

    /// A later file replaces an earlier one of the same path.
    pub(crate) fn of_files(name: &str, files: impl IntoIterator<Item = (String, String)>, work: &Path) -> Result<Self> {
        let root = work.join(name);
        for (path, text) in files {
            let file = root.join(path);
            fs::create_dir_all(file.parent().unwrap_or(&root))?;
            fs::write(file, text)?;
        }
        Self::commit(name.to_owned(), root)
    }

    fn commit(name: String, root: PathBuf) -> Result<Self> {
        let git = [
            "-c",
            "user.name=benchmark",
            "-c",
            "user.email=benchmark@example.invalid",
            "-c",
            "commit.gpgsign=false",
            "-c",
            "gc.auto=0",
        ];
        for arguments in [&["init", "-q"][..], &["add", "-A"], &["commit", "-qm", "Benchmark", "--no-verify"]] {
            check(Command::new("git").args(git).args(arguments).current_dir(&root))?;
        }
        // probe hashes a file again for as long as it is less than two seconds old.
        std::thread::sleep(Duration::from_millis(2100));
        Ok(Self { name, root })
    }

    /// A depth-1 clone in another folder, as CI has it.
    pub(crate) fn fresh_clone(&self) -> Result<PathBuf> {
        let clone = self.root.with_file_name(format!("{}-clone", self.name));
        remove(&clone);
        check(
            Command::new("git")
                .args(["clone", "-q", "--depth", "1", &format!("file://{}", self.root.display())])
                .arg(&clone),
        )?;
        Ok(clone)
    }

    /// The middle one of the scripts under `folder`.
    pub(crate) fn some_source(&self, folder: &str) -> Result<PathBuf> {
        let patterns = ["ts", "js"].map(|extension| format!("{folder}/*.{extension}"));
        let listing = check(Command::new("git").args(["ls-files", "-z", "--"]).args(patterns).current_dir(&self.root))?;
        let files: Vec<&str> =
            listing.split('\0').filter(|file| !file.is_empty() && !file.ends_with(".d.ts")).collect();
        Ok(self.root.join(files.get(files.len() / 2).ok_or_else(|| format!("{folder} has no scripts"))?))
    }
}

/// Gives the file content that it never had before.
pub(crate) fn edit(file: &Path) -> Result {
    Ok(writeln!(fs::OpenOptions::new().append(true).open(file)?, "// edited")?)
}

pub(crate) fn remove(folder: &Path) {
    let _ = fs::remove_dir_all(folder);
}

pub(crate) fn copy_folder(from: &Path, to: &Path) -> Result {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let kind = entry.file_type()?;
        let target = to.join(entry.file_name());
        if kind.is_dir() && ![".git", ".probe", "node_modules"].iter().any(|name| entry.file_name() == *name) {
            copy_folder(&entry.path(), &target)?;
        } else if kind.is_file() && entry.file_name() != ".git" {
            fs::copy(entry.path(), target)?;
        }
    }
    Ok(())
}
