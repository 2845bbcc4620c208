//! The Python files of the repository, with what each one says.

use std::sync::Arc;

use probe_sdk::prelude::*;

use crate::PYTHON;
use crate::syntax::{ReadSyntax, Syntax};

pub(crate) struct PythonFile<'a> {
    pub(crate) path: &'a str,
    /// Set for a symbolic link.
    pub(crate) links_to: Option<&'a str>,
    /// Empty if the file cannot be read.
    pub(crate) syntax: Arc<Syntax>,
    pub(crate) read_error: Option<ReadError>,
}

pub(crate) fn select() -> Select {
    Select::extensions(PYTHON.extensions.iter().copied())
}

/// Sorted. A symbolic link is a module in its own folder, whose relative imports count from there.
pub(crate) fn paths(cx: &Context) -> Vec<&str> {
    let mut paths = cx.files(&select());
    if !paths.is_empty() {
        paths.extend(cx.links().into_iter().filter(|link| PYTHON.has_file(link) && cx.resolve(link).is_some()));
        paths.sort_unstable();
    }
    paths
}

/// In the order of `paths`.
pub(crate) fn read<'a>(cx: &'a Context, paths: &[&'a str]) -> Vec<PythonFile<'a>> {
    let links = cx.links();
    let target = |path: &&str| links.binary_search(path).ok().and_then(|_| cx.resolve(path));
    let contents: Vec<&str> = paths.iter().map(|path| target(path).unwrap_or(path)).collect();
    let file = |(path, syntax): (&&'a str, Result<Arc<Syntax>, ReadError>)| PythonFile {
        path,
        links_to: target(path),
        read_error: syntax.as_ref().err().cloned(),
        syntax: syntax.unwrap_or_default(),
    };
    paths.iter().zip(cx.extract(&ReadSyntax, &contents)).map(file).collect()
}
