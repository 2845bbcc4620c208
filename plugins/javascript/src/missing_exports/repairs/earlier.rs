//! What became of a declaration, by the last version of its file that had it.

use oxc_ast::ast::{ExportDefaultDeclarationKind, Statement};
use oxc_span::{GetSpan, Span};
use probe_sdk::facts::Names;
use probe_sdk::prelude::*;
use probe_sdk::{History, path};

use crate::missing_exports::listing::behind_barrels;
use crate::syntax::{Dialect, Lexed, bound_names, declaration_in, with_tree};

/// How many commits to go back, and how many earlier versions of files to read in all.
const MOST_STEPS: usize = 50;
const MOST_READS: usize = 3000;
/// A shorter declaration shows a rename only if the names are alike too.
const FEWEST_TELLING_TOKENS: usize = 10;

#[derive(Default)]
pub(super) struct Earlier<'a> {
    /// The target's names whose declarations differ from the earlier one in nothing but the name.
    pub(super) renamed_to: Vec<&'a str>,
    /// The other names that the declaring file has gained since.
    pub(super) new_names: Vec<&'a str>,
    /// The files that have gained the same declaration since.
    pub(super) moved_to: Vec<&'a str>,
}

/// The files that declare and export `name`.
pub(super) fn declarers<'a>(names: &'a Names, name: &str) -> Vec<&'a str> {
    let declaring = names
        .files
        .iter()
        .filter(|file| name != "default" && file.export(name).is_some_and(|export| export.origin.is_none()));
    declaring.map(|file| file.path.as_str()).collect()
}

impl<'a> Earlier<'a> {
    pub(super) fn find(cx: &Context, names: &'a Names, target: &'a str, name: &str, history: &History<'_>) -> Self {
        let mut files = behind_barrels(names, target);
        // A barrel may also have passed it on by name.
        let reexported = files.iter().filter_map(|file| names.file(file)).flat_map(|file| &file.exports);
        let mut origins: Vec<&str> = reexported.filter_map(|export| export.origin.as_ref()?.path.as_deref()).collect();
        origins.sort_unstable();
        origins.dedup();
        origins.retain(|origin| !files.contains(origin));
        files.extend(origins);

        let versions =
            history.steps().take(MOST_STEPS).flat_map(|step| files.iter().map(move |file| (step.clone(), *file)));
        let last = versions.take(MOST_READS).find_map(|(step, file)| {
            let text = history.text_before(&step, file).filter(|text| text.contains(name))?;
            Some((declaration(&text, file, name)?, text, step, file))
        });
        let Some((old, old_text, step, file)) = last else { return Self::default() };

        let mut earlier = Self::default();
        let text = cx.read_text(file).unwrap_or_default();
        let offered = names.file(target).into_iter().flat_map(|target| &target.exports);
        for export in offered
            .filter(|export| export.origin.as_ref().map_or(Some(target), |origin| origin.path.as_deref()) == Some(file))
        {
            if let Some(new) =
                declaration(&text, file, &export.name).filter(|_| declaration(&old_text, file, &export.name).is_none())
            {
                // Two constants or two empty classes may well be equal by chance.
                let is_telling = old.len() >= FEWEST_TELLING_TOKENS || strsim::jaro_winkler(name, &export.name) >= 0.85;
                if new == old && is_telling { &mut earlier.renamed_to } else { &mut earlier.new_names }
                    .push(&export.name);
            }
        }
        earlier.new_names.truncate(super::MOST_OPTIONS);
        let has_gained_it = |other: &&str| {
            let declared = |text: Option<String>| declaration(&text?, other, name);
            declared(cx.read_text(other).ok()).as_ref() == Some(&old)
                && declared(history.text_before(&step, other)).is_none()
        };
        earlier.moved_to = declarers(names, name).into_iter().filter(has_gained_it).collect();
        earlier
    }
}

/// The tokens of the statement at the top of `text` that declares `name`, with an empty one wherever the name stands.
fn declaration(text: &str, file: &str, name: &str) -> Option<Vec<String>> {
    let dialect = Dialect::of_extension(path::extension(file));
    let span =
        with_tree(text, dialect, |tree| tree.program.body.iter().find_map(|statement| declaring(statement, name)))?;
    let code = span.source_text(text);
    let lexed = Lexed::of_text(code, dialect);
    let tokens = lexed.tokens(code);
    let word = |at: usize| if tokens.text(at) == name && !tokens.is_member(at) { "" } else { tokens.text(at) };
    let mut words: Vec<String> = (0..tokens.len()).map(|at| word(at).to_owned()).collect();
    words.pop_if(|last| last == ";");
    Some(words)
}

/// The declaration of `name` in a statement, without any `export` before it.
fn declaring(statement: &Statement<'_>, name: &str) -> Option<Span> {
    if let Statement::ExportDefaultDeclaration(export) = statement {
        let id = match &export.declaration {
            ExportDefaultDeclarationKind::FunctionDeclaration(function) => function.id.as_ref(),
            ExportDefaultDeclarationKind::ClassDeclaration(class) => class.id.as_ref(),
            _ => None,
        };
        return id.filter(|id| id.name == name).map(|_| export.declaration.span());
    }
    let declaration = declaration_in(statement)?;
    bound_names(declaration).iter().any(|id| id.name == name).then(|| declaration.span())
}
