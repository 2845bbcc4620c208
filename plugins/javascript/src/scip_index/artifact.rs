//! The file index.scip, and what both indexers put in it alike.

use std::collections::{BTreeMap, BTreeSet};

use probe_scip::Converted;
pub(crate) use probe_scip::artifact::{corrupt, encode, range};
use probe_sdk::{ProbeError, Scratch, path};
use scip::types::{Document, PositionEncoding, SymbolInformation};

use super::adapter::ScriptAdapter;

/// What an indexer found.
pub(crate) struct Parts {
    /// Sorted by path.
    pub(crate) documents: Vec<Finished>,
    pub(crate) external_symbols: Vec<SymbolInformation>,
    /// By the file that declares them, the members whose uses elsewhere could not be joined to them.
    pub(crate) incomplete: BTreeMap<String, BTreeSet<String>>,
}

/// One file's part of the artifact, and of the symbols.
pub(crate) struct Finished {
    pub(crate) encoded: Vec<u8>,
    /// With the templates that it has in other files.
    pub(crate) converted: Vec<Converted>,
}

impl Finished {
    /// Converting a document while it is in memory costs a fraction of decoding it from the artifact.
    pub(crate) fn new(mut document: Document, adapter: &ScriptAdapter<'_>) -> Result<Self, ProbeError> {
        let converted = adapter.convert(&mut document)?;
        Ok(Self { encoded: encode(&document)?, converted })
    }
}

/// A file's document, without occurrences and symbols.
pub(crate) fn document(file: &str) -> Document {
    // The names in SCIP's list of languages, which lacks Astro.
    let language = match path::extension(file) {
        "ts" | "mts" | "cts" => "TypeScript",
        "tsx" => "TypeScriptReact",
        "jsx" => "JavaScriptReact",
        "vue" => "Vue",
        "svelte" => "Svelte",
        "astro" => "Astro",
        _ => "JavaScript",
    };
    Document {
        relative_path: file.to_owned(),
        language: language.to_owned(),
        position_encoding: PositionEncoding::UTF16CodeUnitOffsetFromLineStart.into(),
        ..Document::default()
    }
}

/// The type of an imported namespace prints with its absolute path. `None` if the signature has none.
pub(crate) fn relative_signature(signature: &str, copy: &Scratch) -> Option<String> {
    (signature.contains("(\"/") || (cfg!(windows) && signature.contains(":/")))
        .then(|| copy.relativize(signature).replace("import(\"/", "import(\""))
}

/// A signature as the first text of a symbol's documentation.
pub(crate) fn fenced(signature: &str) -> String {
    format!("```ts\n{signature}\n```")
}
