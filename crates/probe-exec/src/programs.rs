//! Builds a probe's own program into the user's cache folder.

use std::fs;
use std::path::{Path, PathBuf};

use probe_sdk::{Command, Hasher, ProbeError, Program, Tool};

use crate::{Processes, TemporaryFolder, Tools, user_cache_folder};

/// The executable, which is built now if it is not there. `compiler` is the file of `tool`.
pub(crate) fn built(
    tools: &Tools,
    tool: &Tool,
    compiler: &Path,
    program: &Program,
    processes: &Processes,
) -> Result<PathBuf, ProbeError> {
    let fail = |cause: String| ProbeError::failed("tool-failed", format!("cannot build {}: {cause}", program.name));
    let no_folder = || fail("there is no cache folder for this user; set XDG_CACHE_HOME".to_owned());
    let folder = user_cache_folder().ok_or_else(no_folder)?.join("tools");
    let mut key = Hasher::new();
    // A compiler may write the place of its own library into what it builds.
    key.add(probe_os::canonical(compiler).unwrap_or_default().as_os_str().as_encoded_bytes());
    key.add(format!("{:?} {:?}", tools.identity(tool), program.build_arguments));
    for (name, text) in program.sources {
        key.add(name).add(text);
    }
    let name = format!("{}-{}{}", program.name, &key.finish().to_string()[..12], std::env::consts::EXE_SUFFIX);
    let executable = folder.join(&name);
    if probe_os::is_executable(&executable) {
        return Ok(executable);
    }

    let unwritable = |error: std::io::Error| fail(format!("{}: {error}; set XDG_CACHE_HOME", folder.display()));
    fs::create_dir_all(&folder).map_err(unwritable)?;
    // Built aside and renamed, so that a half-written file is never run.
    let staging = TemporaryFolder::new_in(&folder).map_err(unwritable)?;
    for (name, text) in program.sources {
        fs::write(staging.path().join(name), text).map_err(unwritable)?;
    }
    let staged = staging.path().join(&name);
    let build = Command::new(tool).args(program.build_arguments).arg(&staged).folder(staging.path());
    let output = tools.run(&build, processes)?;
    if !output.success() {
        return Err(fail(format!("{} {}", tool.name, output.last_words())));
    }
    match fs::rename(staged, &executable) {
        Err(error) if !executable.exists() => Err(unwritable(error)),
        _ => Ok(executable),
    }
}
