//! Builds each grammar that a lock names from the crate that Cargo.lock pins, and pins the result.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use probe_grammar::{Library, Lock, LockedGrammar, TARGET};
use probe_sdk::Digest;

use crate::Result;

const HEADER: &str = "# Written by `cargo xtask grammars`; see docs/grammars.md.\n";

pub(crate) fn rebuild(folder: &Path) -> Result {
    let lock_file = folder.join("grammars.lock");
    let text = fs::read_to_string(&lock_file).map_err(|error| format!("{}: {error}", lock_file.display()))?;
    let mut lock = Lock::parse(&text)?;
    let metadata = cargo_metadata::MetadataCommand::new()
        .current_dir(folder)
        .other_options(["--filter-platform", TARGET].map(String::from))
        .exec()?;

    for grammar in &mut lock.grammars {
        let package = metadata.packages.iter().find(|package| *package.name == grammar.source);
        let package = package.ok_or_else(|| format!("no crate of the workspace depends on {}", grammar.source))?;
        let crate_folder = package.manifest_path.parent().ok_or("a manifest has a folder")?.as_std_path();
        // A crate with several grammars keeps each in a folder named after it.
        let sources = [crate_folder.join(&grammar.language).join("src"), crate_folder.join("src")];
        let sources = sources.iter().find(|sources| sources.join("parser.c").is_file());
        let sources = sources.ok_or_else(|| format!("{} has no parser.c for {}", grammar.source, grammar.language))?;

        let version = package.version.to_string();
        let outdated = |library: &mut Library| library.target == TARGET || grammar.version != version;
        for library in grammar.libraries.extract_if(.., outdated).filter(|library| library.target != TARGET) {
            println!("{}: dropped the library for {}; run this task there", grammar.language, library.target);
            let _ = fs::remove_file(library_path(folder, &library));
        }
        grammar.version = version;
        grammar.abi = abi(sources)?;

        let (file, bytes) = compile(grammar, sources)?;
        let library = Library { target: TARGET.to_owned(), file, blake3: Digest::of(&bytes) };
        let changed = write_if_changed(&library_path(folder, &library), &bytes)?;
        println!("{} {} {}", grammar.language, grammar.version, if changed { "rebuilt" } else { "unchanged" });
        grammar.libraries.push(library);
        grammar.libraries.sort_by(|left, right| left.target.cmp(&right.target));
    }
    write_if_changed(&lock_file, format!("{HEADER}{}", toml::to_string(&lock)?).as_bytes())?;
    Ok(())
}

fn library_path(folder: &Path, library: &Library) -> PathBuf {
    folder.join("grammars").join(&library.target).join(&library.file)
}

fn abi(sources: &Path) -> Result<usize> {
    let parser = fs::read_to_string(sources.join("parser.c"))?;
    let line = parser.lines().find_map(|line| line.strip_prefix("#define LANGUAGE_VERSION "));
    Ok(line.ok_or("parser.c does not define LANGUAGE_VERSION")?.trim().parse()?)
}

/// It compiles by relative paths, without symbols or a build id, so that one compiler gives the
/// same bytes in any folder.
fn compile(grammar: &LockedGrammar, sources: &Path) -> Result<(String, Vec<u8>)> {
    let file = format!("libtree-sitter-{}.{}", grammar.language, std::env::consts::DLL_EXTENSION);
    let scratch = tempfile::tempdir()?;
    let compiler = std::env::var_os("CC").unwrap_or_else(|| "cc".into());
    let mut command = Command::new(&compiler);
    command.current_dir(sources).args(["-std=c11", "-O2", "-DNDEBUG", "-fPIC", "-shared", "-w", "-I."]);
    if cfg!(target_os = "macos") {
        command.args(["-install_name", &file]);
    } else {
        command.args(["-s", "-Wl,--build-id=none"]);
    }
    command.args(["parser.c", "scanner.c"].iter().filter(|name| sources.join(name).is_file()));
    let status = command.arg("-o").arg(scratch.path().join(&file)).status();
    let status = status
        .map_err(|error| format!("cannot run {}: {error}; install a C compiler or set CC", compiler.display()))?;
    if !status.success() {
        return Err(format!("compiling {} failed: {status}", grammar.language).into());
    }
    let bytes = fs::read(scratch.path().join(&file))?;
    Ok((file, bytes))
}

fn write_if_changed(path: &Path, bytes: &[u8]) -> Result<bool> {
    let changed = !fs::read(path).is_ok_and(|existing| existing == bytes);
    if changed {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        fs::write(path, bytes)?;
    }
    Ok(changed)
}
