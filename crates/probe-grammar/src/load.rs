//! Loads a library from bytes that were just verified, leaving no moment in which to swap them.

use std::collections::BTreeMap;
use std::error::Error;
use std::io::Write;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use probe_sdk::Digest;
use tree_sitter_language::LanguageFn;

/// A library is never unloaded, so a program that opens many sessions must load each only once.
pub(crate) fn once(language: &str, digest: Digest, bytes: &[u8]) -> Result<LanguageFn, String> {
    static LOADED: Mutex<BTreeMap<(String, Digest), LanguageFn>> = Mutex::new(BTreeMap::new());
    let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
    let key = (language.to_owned(), digest);
    let entry = loaded.get(&key).copied().map_or_else(|| library(language, bytes), Ok)?;
    Ok(*loaded.entry(key).or_insert(entry))
}

/// The bytes go into an anonymous file that is sealed against any change before it is loaded.
#[cfg(target_os = "linux")]
fn library(language: &str, bytes: &[u8]) -> Result<LanguageFn, String> {
    use std::os::fd::IntoRawFd;

    use rustix::fs::{MemfdFlags, SealFlags};

    let seal = || -> std::io::Result<i32> {
        let flags = MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING;
        let mut file = std::fs::File::from(rustix::fs::memfd_create(language, flags)?);
        file.write_all(bytes)?;
        rustix::fs::fcntl_add_seals(&file, SealFlags::WRITE | SealFlags::GROW | SealFlags::SHRINK | SealFlags::SEAL)?;
        // It stays open for good. The loader knows libraries by path, and would answer a later
        // request for the same descriptor number with this library.
        Ok(file.into_raw_fd())
    };
    // Some sandboxes forbid executable memory files, or have no /proc.
    seal()
        .ok()
        .and_then(|descriptor| open(language, Path::new(&format!("/proc/self/fd/{descriptor}"))).ok())
        .map_or_else(|| from_private_folder(language, bytes), Ok)
}

#[cfg(not(target_os = "linux"))]
fn library(language: &str, bytes: &[u8]) -> Result<LanguageFn, String> {
    from_private_folder(language, bytes)
}

fn from_private_folder(language: &str, bytes: &[u8]) -> Result<LanguageFn, String> {
    let load = || -> Result<LanguageFn, Box<dyn Error>> {
        let folder = probe_os::private_folder(&std::env::temp_dir())?;
        let path = folder.path().join(language);
        std::fs::File::create_new(&path)?.write_all(bytes)?;
        open(language, &path)
    };
    load().map_err(|error| error.source().map_or_else(|| error.to_string(), |cause| format!("{error}: {cause}")))
}

#[expect(unsafe_code, reason = "loading native code is this function's job")]
fn open(language: &str, path: &Path) -> Result<LanguageFn, Box<dyn Error>> {
    // SAFETY: the bytes match the lock, so they are a grammar that `cargo xtask grammars` built. Such
    // a library runs nothing when loaded, and its entry point has the type named here. It is never
    // unloaded, so the pointer stays valid.
    unsafe {
        let library = Box::leak(Box::new(libloading::Library::new(path)?));
        let entry = library.get::<unsafe extern "C" fn() -> *const ()>(format!("tree_sitter_{language}"))?;
        Ok(LanguageFn::from_raw(*entry))
    }
}
