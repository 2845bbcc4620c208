//! The Python files of the repository, with what each one says.

use probe_sdk::prelude::*;

use crate::PYTHON;
use crate::syntax::{ReadSyntax, Syntax};

pub(crate) struct PythonFile<'a> {
    pub(crate) path: &'a str,
    /// Empty if the file cannot be read.
    pub(crate) syntax: Syntax,
    pub(crate) read_error: Option<ReadError>,
}

pub(crate) fn select() -> Select {
    Select::extensions(PYTHON.extensions.iter().copied())
}

/// In the order of `paths`.
pub(crate) fn read<'a>(cx: &Context, paths: &[&'a str]) -> Vec<PythonFile<'a>> {
    let file = |(&path, syntax): (&&'a str, Result<Syntax, ReadError>)| PythonFile {
        path,
        read_error: syntax.as_ref().err().cloned(),
        syntax: syntax.unwrap_or_default(),
    };
    paths.iter().zip(cx.extract(&ReadSyntax, paths)).map(file).collect()
}
