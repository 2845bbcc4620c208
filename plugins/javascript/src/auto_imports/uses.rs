//! The names that a file uses without declaring or importing them, and those that it exports.

use std::collections::BTreeSet;

use probe_sdk::prelude::*;
use probe_sdk::text::Positions;

use crate::auto_imports::templates;
use crate::syntax::{Dialect, Kind, Lexed, Tokens, bindings};

#[derive(Serialize)]
pub(crate) struct ReadUses;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Uses {
    pub(crate) names: Vec<Use>,
    pub(crate) components: Vec<Use>,
    /// An `import * from "#imports"`.
    pub(crate) all_names: Option<Use>,
    /// An `import * from "#components"`.
    pub(crate) all_components: Option<Use>,
    /// Each with whether it is only a type.
    pub(crate) exports: Vec<(String, bool)>,
    /// The specifiers of its `export *` statements.
    pub(crate) stars: Vec<String>,
}

/// The first use of a name.
#[derive(Serialize, Deserialize)]
pub(crate) struct Use {
    pub(crate) name: String,
    pub(crate) line: u32,
    pub(crate) column: u32,
}

/// Names with their offsets.
pub(crate) type Mentions = Vec<(usize, String)>;

#[derive(Default)]
struct Reading {
    uses: Uses,
    declared: BTreeSet<String>,
    names: Mentions,
    components: Mentions,
    /// Taken from Nuxt's own modules or named in a string, and so used whatever the file declares.
    asked_names: Mentions,
    asked_components: Mentions,
}

impl Extractor for ReadUses {
    type Facts = Uses;

    fn extract(&self, source: &Source<'_>) -> Uses {
        let text = source.text();
        let mut reading = Reading::default();
        let scripts = Lexed::of(source);
        for (script, lexed) in scripts.iter() {
            let tokens = lexed.tokens(text);
            reading.read_top_level(tokens, script.dialect);
            reading.read_strings(tokens);
            reading.names.extend(free_words(tokens, 0));
        }
        if matches!(source.extension(), "vue" | "jsx" | "tsx") {
            let mut skipped = crate::syntax::style_blocks(text, source.extension());
            skipped
                .extend(scripts.iter().filter(|_| source.extension() == "vue").map(|(script, _)| script.range.clone()));
            let (names, tags) = templates::read(text, &skipped, source.extension() == "vue");
            reading.names.extend(names);
            reading.components.extend(tags);
        }
        let Reading { mut uses, declared, mut names, mut components, asked_names, asked_components } = reading;
        names.retain(|(_, name)| !declared.contains(name));
        components.retain(|(_, name)| !declared.contains(name));
        uses.names = first_uses(text, [names, asked_names].concat());
        uses.components = first_uses(text, [components, asked_components].concat());
        uses.all_names = uses.names.extract_if(.., |used| used.name == "*").next();
        uses.all_components = uses.components.extract_if(.., |used| used.name == "*").next();
        uses
    }
}

fn first_uses(text: &str, mut mentions: Mentions) -> Vec<Use> {
    mentions.sort();
    let mut seen = BTreeSet::new();
    let mut positions = Positions::new(text);
    mentions.retain(|(_, name)| seen.insert(name.clone()));
    let locate = |(offset, name): (usize, String)| {
        let (line, column) = positions.at(offset);
        Use { name, line, column }
    };
    mentions.into_iter().map(locate).collect()
}

/// The words that are no member and no key. `start` is the offset of the tokens' text in its file.
pub(crate) fn free_words(tokens: Tokens<'_>, start: usize) -> impl Iterator<Item = (usize, String)> {
    let is_a_key = move |at: usize| {
        let starts_a_member = matches!(tokens.before(at), "{" | "," | "(" | ";")
            || (tokens.starts_line(at) && !matches!(tokens.before(at), "?" | "case"));
        starts_a_member && (tokens.text(at + 1) == ":" || tokens.are(at + 1, &["?", ":"]))
    };
    let is_free = move |&at: &usize| {
        tokens.kind(at) == Kind::Word
            && !tokens.is_member(at)
            && !is_a_key(at)
            && !matches!(tokens.before(at), "const" | "let" | "var" | "function")
    };
    (0..tokens.len()).filter(is_free).map(move |at| (start + tokens.offset(at), tokens.text(at).to_owned()))
}

impl Reading {
    fn read_top_level(&mut self, tokens: Tokens<'_>, dialect: Dialect) {
        for at in tokens
            .top_level()
            .filter(|&at| tokens.kind(at) == Kind::Word && (at == 0 || bindings::starts_statement(tokens, at)))
        {
            let is_export = tokens.text(at) == "export";
            let is_default = tokens.are(at, &["export", "default"]);
            if is_default {
                self.uses.exports.push(("default".to_owned(), false));
            }
            let list = at + 1 + usize::from(tokens.text(at + 1) == "type");
            if (tokens.text(at) == "import" && !matches!(tokens.text(at + 1), "(" | "."))
                || (is_export && matches!(tokens.text(list), "{" | "*"))
            {
                self.read_list(tokens, at, is_export);
                continue;
            }
            for (name, is_type) in
                bindings::read(tokens, at + usize::from(is_export) + usize::from(is_default), dialect)
            {
                self.declared.insert(tokens.text(name).to_owned());
                self.uses.exports.extend((is_export && !is_default).then(|| (tokens.text(name).to_owned(), is_type)));
            }
        }
    }

    /// Reads an import statement, or an export statement with a list or a star.
    fn read_list(&mut self, tokens: Tokens<'_>, start: usize, is_export: bool) {
        let ends = |&at: &usize| {
            at >= tokens.len() || tokens.is_literal(at) || (tokens.before(at) == "}" && tokens.text(at) != "from")
        };
        let end =
            std::iter::successors(Some(start + 1), |&at| Some(tokens.skip(at))).take(12).find(ends).unwrap_or(start);
        let specifier = (tokens.before(end) == "from").then(|| tokens.value(end));
        if is_export && tokens.text(end.wrapping_sub(2)) == "*" {
            self.uses.stars.extend(specifier.clone());
        }
        for at in (start + 1..end).filter(|&at| tokens.kind(at) == Kind::Word || tokens.text(at) == "*") {
            let mention = (tokens.offset(at), tokens.text(at).to_owned());
            match specifier.as_deref().filter(|_| tokens.before(at) != "as") {
                Some("#imports") => self.asked_names.push(mention.clone()),
                Some("#components") => self.asked_components.push(mention.clone()),
                _ => {}
            }
            if is_export && matches!(tokens.text(at + 1), "," | "}" | "from") && mention.1 != "*" {
                self.uses
                    .exports
                    .push((mention.1.clone(), tokens.text(start + 1) == "type" || tokens.before(at) == "type"));
            }
            if specifier.is_some() {
                self.declared.insert(mention.1);
            }
        }
    }

    fn read_strings(&mut self, tokens: Tokens<'_>) {
        for at in (2..tokens.len()).filter(|&at| tokens.is_literal(at) && tokens.before(at) == "(") {
            let mention = || (tokens.offset(at), tokens.value(at));
            match tokens.text(at - 2) {
                "mockNuxtImport" => self.asked_names.push(mention()),
                "resolveComponent" | "resolveDynamicComponent" | "mockComponent" => {
                    self.asked_components.push(mention())
                }
                _ => {}
            }
        }
    }
}
