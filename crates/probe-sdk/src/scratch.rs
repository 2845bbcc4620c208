use std::path::Path;

use crate::ProbeError;
use crate::host::ScratchFolder;

/// A temporary folder for an external tool to work in. It is deleted when dropped.
///
/// A process's reads cannot be traced, so a tool never sees the repository itself. It sees the
/// files put here, and those were read through the [`Context`](crate::Context).
pub struct Scratch(pub(crate) Box<dyn ScratchFolder>);

impl Scratch {
    /// Its absolute path. The engine removes it from diagnostics; keep it out of the slice.
    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// Its absolute path with slashes, also on Windows, as compilers write it.
    pub fn path_text(&self) -> String {
        self.path().to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
    }

    /// Writes a file, creating its folders.
    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) -> Result<(), ProbeError> {
        self.0.write(path, bytes.as_ref())
    }

    /// Lets a file that was written here be run.
    pub fn make_executable(&self, path: &str) -> Result<(), ProbeError> {
        self.0.make_executable(path)
    }

    /// Reads a file that the tool wrote.
    pub fn read(&self, path: &str) -> Result<Vec<u8>, ProbeError> {
        self.0.read(path)
    }

    /// Links the work tree's folder `path` to the same place here, for one too large to copy.
    ///
    /// This is not traced: read what identifies its content through [`Unlisted`](crate::Unlisted).
    pub fn mount(&self, path: &str) -> Result<(), ProbeError> {
        self.0.mount(path)
    }

    /// Removes the absolute paths of this folder and of the repository from a tool's output.
    pub fn relativize(&self, text: &str) -> String {
        self.0.relativize(text)
    }
}
