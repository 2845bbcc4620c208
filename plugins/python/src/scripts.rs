//! The imports of Python code that is in no `.py` file: notebooks, and scripts that start with `#!`.

use probe_sdk::prelude::*;
use probe_sdk::serde_json::{self, Value};
use probe_sdk::text::{self, Positions};
use probe_sdk::{BlindSpotKind, path};

use crate::syntax::{Import, import_statements};

const NOTEBOOK: &str = "ipynb";

#[derive(Serialize, Deserialize)]
struct ReadScript;

register_extractor!(ReadScript);

impl Extractor for ReadScript {
    /// `None` for a notebook that is no JSON.
    type Facts = Option<Vec<Import>>;

    fn extract(&self, source: &Source<'_>) -> Option<Vec<Import>> {
        let text = source.text();
        if source.extension() == NOTEBOOK {
            return in_notebook(text);
        }
        let interpreter = text::lines(text).next().and_then(|line| line.strip_prefix("#!")).unwrap_or_default();
        let is_python = interpreter.split(['/', ' ']).any(|word| word.starts_with("python") || word == "uv");
        let mut positions = Positions::new(text);
        let place = |(offset, mut import): (usize, Import)| {
            (import.line, import.column) = positions.at(offset);
            import
        };
        Some(if is_python { import_statements(text).into_iter().map(place).collect() } else { Vec::new() })
    }

    fn positions(imports: &mut Option<Vec<Import>>, visitor: &mut PositionVisitor) {
        for import in imports.iter_mut().flatten() {
            visitor.place(&mut import.line, &mut import.column);
        }
    }
}

/// Each cell is parsed alone, so that one in another language hides nothing else. An import is placed at its line in the JSON.
fn in_notebook(text: &str) -> Option<Vec<Import>> {
    let notebook: Value = serde_json::from_str(text).ok()?;
    let mut imports = Vec::new();
    let mut positions = Positions::new(text);
    let mut searched = 0;
    for cell in notebook["cells"].as_array().into_iter().flatten().filter(|cell| cell["cell_type"] == "code") {
        let pieces = cell["source"].as_array().map_or(std::slice::from_ref(&cell["source"]), Vec::as_slice);
        let source: String = pieces.iter().filter_map(Value::as_str).collect();
        let is_magic = |line: &str| line.trim_start().starts_with(['%', '!']);
        let code: String = source.split_inclusive('\n').filter(|line| !is_magic(line)).collect();
        for (offset, mut import) in import_statements(&code) {
            let line_start = code[..offset].rfind('\n').map_or(0, |end| end + 1);
            let written = code.get(line_start..offset + import.module.len()).unwrap_or(&import.module).trim_start();
            searched += text[searched..].find(written).unwrap_or(0);
            (import.line, import.column) = positions.at(searched);
            imports.push(import);
        }
    }
    Some(imports)
}

/// Each such file that imports anything, and a blind spot for each notebook that cannot be read.
pub(crate) fn read(cx: &Context) -> (Vec<(&str, Vec<Import>)>, Vec<Diagnostic>) {
    let files = cx.files(&Select::extensions([NOTEBOOK, ""]));
    let mut scripts = Vec::new();
    let mut unread = Vec::new();
    for (&file, imports) in files.iter().zip(cx.extract(&ReadScript, &files)) {
        match imports {
            Ok(Some(imports)) if imports.is_empty() => {}
            Ok(Some(imports)) => scripts.push((file, imports)),
            Ok(None) => {
                let message = "it is not valid JSON, so the imports of its cells are not known";
                unread.push(Diagnostic::new("malformed-notebook", message).path(file).blind(BlindSpotKind::Malformed));
            }
            // A command without an extension may well be a large binary.
            Err(error) => unread.extend((path::extension(file) == NOTEBOOK).then(|| error.into())),
        }
    }
    (scripts, unread)
}
