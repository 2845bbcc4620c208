//! What one file says about its exports and imports, read from its tokens.
//!
//! Tokens rather than a tree, since the grammars reject valid code: half the files of some libraries.

use std::collections::BTreeMap;

use probe_sdk::facts::{Alias, LocalName};
use probe_sdk::prelude::*;
use probe_sdk::text::Positions;

use crate::exports::{commonjs, uses};
use crate::syntax::imports::{self, Declaration, Form};
use crate::syntax::{COMPONENT_EXTENSIONS, Dialect, Kind, Lexed, Tokens, bindings};

/// How many unclosed brackets to read past. Each costs a search to the end of the file.
const MOST_OPEN_BRACKETS: u32 = 8;

/// The line and column of a specifier, which is how it is found in the import graph.
pub(crate) type At = (u32, u32);

#[derive(Serialize)]
pub(crate) struct ReadModule {
    /// In a declaration file, everything is exported unless a statement lists what is.
    pub(crate) only_declares: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Module {
    /// Sorted by name, and unique.
    pub(crate) exports: Vec<Exported>,
    pub(crate) stars: Vec<Star>,
    /// Sorted by position.
    pub(crate) uses: Vec<Use>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Exported {
    pub(crate) name: String,
    pub(crate) line: u32,
    /// It is declared as a type only, or passes through `type` on its way out.
    pub(crate) is_type: bool,
    /// The specifier and the name there, for a re-export.
    pub(crate) from: Option<(At, String)>,
    /// The name in the declaration, for what this file declares.
    pub(crate) declared: Option<LocalName>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Star {
    pub(crate) at: At,
    pub(crate) is_type: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Use {
    pub(crate) at: At,
    pub(crate) names: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) type_names: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) aliases: Vec<Alias>,
}

/// What a name at the top of a script stands for. Positions are still token indices.
#[derive(Clone, Default)]
pub(crate) struct Binding {
    pub(crate) is_type: bool,
    pub(crate) from: Option<(usize, String)>,
}

/// One script being read.
pub(crate) struct Reader<'a> {
    pub(crate) tokens: Tokens<'a>,
    pub(crate) dialect: Dialect,
    locals: BTreeMap<String, (usize, Binding)>,
    /// Each exported name with its token and what it is.
    pub(crate) exports: Vec<(String, usize, Binding)>,
    /// `export { local as name }`, which may come before the declaration.
    listed: Vec<(String, usize, String, bool)>,
    pub(crate) stars: Vec<(usize, bool)>,
    /// The names, each with whether it is a type, by the specifier's token.
    pub(crate) uses: BTreeMap<usize, Vec<(String, bool)>>,
    /// Each local name for a whole module, with its own token and the specifier's.
    pub(crate) namespaces: BTreeMap<&'a str, (usize, usize)>,
    /// The token of the declared name behind an export, by the export's token, where they differ.
    declared: BTreeMap<usize, usize>,
    is_module: bool,
    lists_its_exports: bool,
}

impl Extractor for ReadModule {
    type Facts = Module;

    fn extract(&self, source: &Source<'_>) -> Module {
        let text = source.text();
        let mut module = Module::default();
        for (script, lexed) in Lexed::of(source).iter() {
            let mut reader = Reader::new(lexed.tokens(text), script.dialect);
            reader.read_statements();
            uses::read(&mut reader, text);
            reader.settle(self.only_declares);
            if !script.is_module {
                (reader.exports, reader.stars) = Default::default();
            }
            reader.write(text, &mut module);
        }
        if COMPONENT_EXTENSIONS.contains(&source.extension()) {
            module.exports.push(Exported {
                name: "default".to_owned(),
                line: 1,
                is_type: false,
                from: None,
                declared: None,
            });
        }
        // Declarations merge: a name that is a type and a value is a value.
        module.exports.sort_by(|left, right| (&left.name, left.is_type).cmp(&(&right.name, right.is_type)));
        module.exports.dedup_by(|later, earlier| later.name == earlier.name);
        module
    }
}

impl<'a> Reader<'a> {
    fn new(tokens: Tokens<'a>, dialect: Dialect) -> Self {
        let (locals, exports, listed, stars, uses, namespaces) = Default::default();
        Self {
            tokens,
            dialect,
            locals,
            exports,
            listed,
            stars,
            uses,
            namespaces,
            declared: BTreeMap::new(),
            is_module: false,
            lists_its_exports: false,
        }
    }

    fn read_statements(&mut self) {
        let tokens = self.tokens;
        let mut index = 0;
        let mut mistakes_left = MOST_OPEN_BRACKETS;
        while index < tokens.len() {
            let word =
                if tokens.kind(index) == Kind::Word && !tokens.is_member(index) { tokens.text(index) } else { "" };
            let declaration = matches!(word, "import" | "export").then(|| Declaration::read(tokens, index)).flatten();
            match (declaration, word) {
                (Some(declaration), _) => {
                    self.read_declaration(index, &declaration);
                    index = declaration.specifier;
                }
                (None, "export") => self.read_export(index),
                (None, _) if !word.is_empty() && bindings::starts_statement(tokens, index) => _ = self.declare(index),
                _ => {}
            }
            // A bracket that a mistake left open must not hide the statements after it.
            let end = tokens.skip(index);
            let is_left_open = end >= tokens.len() && tokens.nesting(end - 1) >= 0 && mistakes_left > 0;
            mistakes_left -= u32::from(is_left_open);
            index = if is_left_open { index + 1 } else { end };
        }
    }

    /// Records what the declaration at `index` binds, and returns the names.
    fn declare(&mut self, index: usize) -> Vec<(usize, bool)> {
        let names = bindings::read(self.tokens, index, self.dialect);
        for &(name, is_type) in &names {
            self.bind(name, Binding { is_type, from: None });
        }
        names
    }

    fn bind(&mut self, name: usize, binding: Binding) {
        let (_, known) = self.locals.entry(self.tokens.text(name).to_owned()).or_insert((name, binding.clone()));
        if known.is_type && !binding.is_type {
            *known = binding;
        }
    }

    fn read_declaration(&mut self, keyword: usize, declaration: &Declaration) {
        let tokens = self.tokens;
        let specifier = declaration.specifier;
        let is_reexport = declaration.form == Form::Reexport;
        self.is_module = true;
        self.lists_its_exports = self.lists_its_exports || is_reexport;
        self.uses.entry(specifier).or_default();
        for imports::Binding { name, local: token, is_type } in declaration.bindings(tokens, keyword) {
            if tokens.text(token) == "*" {
                self.stars.push((specifier, declaration.has_type_keyword));
                self.uses.entry(specifier).or_default().push((name, false));
                continue;
            }
            let binding =
                Binding { is_type: is_type || declaration.has_type_keyword, from: Some((specifier, name.clone())) };
            if name == "*" && !is_reexport {
                self.namespaces.insert(tokens.text(token), (token, specifier));
            } else {
                self.uses.entry(specifier).or_default().push((name, binding.is_type));
            }
            if is_reexport || tokens.before(keyword) == "export" {
                self.exports.extend(tokens.name(token).map(|name| (name, token, binding)));
            } else {
                self.bind(token, binding);
            }
        }
    }

    /// Reads an export statement that names no module.
    fn read_export(&mut self, keyword: usize) {
        let tokens = self.tokens;
        let next = keyword + 1;
        self.is_module = true;
        match (tokens.text(next), tokens.text(next + 1)) {
            ("{", _) | ("type", "{") => {
                let are_types = tokens.text(next) == "type";
                for imports::Binding { name: local, local: token, is_type } in
                    imports::Binding::list(tokens, next + usize::from(are_types))
                {
                    self.listed.extend(tokens.name(token).map(|name| (name, token, local, is_type || are_types)));
                }
                self.lists_its_exports = true;
            }
            (word @ ("default" | "="), _) => {
                let name = if word == "=" { "export=" } else { "default" }.to_owned();
                let declared = self.declare(next + 1);
                let is_lone_name =
                    matches!(tokens.text(next + 2), ";" | "") || tokens.follows_implied_semicolon(next + 2);
                self.lists_its_exports |= declared.is_empty() && !matches!(tokens.text(next + 1), "function" | "class");
                if declared.is_empty() && is_lone_name && tokens.kind(next + 1) == Kind::Word {
                    self.listed.push((name, keyword, tokens.text(next + 1).to_owned(), false));
                } else {
                    self.declared.extend(declared.first().map(|(token, _)| (keyword, *token)));
                    self.exports.push((
                        name,
                        keyword,
                        Binding { is_type: tokens.text(next + 1) == "interface", from: None },
                    ));
                }
            }
            _ => {
                let declared = self.declare(next).into_iter();
                self.exports.extend(
                    declared
                        .map(|(name, is_type)| (tokens.text(name).to_owned(), name, Binding { is_type, from: None })),
                );
            }
        }
    }

    /// Joins the lists to the declarations, now that all are known.
    fn settle(&mut self, only_declares: bool) {
        for (name, token, local, is_type) in std::mem::take(&mut self.listed) {
            self.declared.extend(self.locals.get(&local).map(|(declared, _)| (token, *declared)));
            let binding = self.locals.get(&local).map(|(_, binding)| binding.clone()).unwrap_or_default();
            self.exports.push((name, token, Binding { is_type: is_type || binding.is_type, ..binding }));
        }
        if only_declares && self.is_module && !self.lists_its_exports {
            let is_default = |token: usize| (1..=3).any(|back| self.tokens.text(token.wrapping_sub(back)) == "default");
            let declared =
                self.locals.iter().filter(|(_, (token, binding))| binding.from.is_none() && !is_default(*token));
            self.exports.extend(
                declared.map(|(name, (token, binding))| (name.clone(), *token, binding.clone())).collect::<Vec<_>>(),
            );
        } else if self.exports.is_empty() && self.stars.is_empty() {
            commonjs::read(self);
        }
    }

    fn write(self, text: &str, module: &mut Module) {
        // Positions are cheap only in rising order.
        let froms = self.exports.iter().flat_map(|(_, token, binding)| {
            [*token].into_iter().chain(binding.from.as_ref().map(|(specifier, _)| *specifier))
        });
        let mut places: BTreeMap<usize, At> = froms
            .chain(self.stars.iter().map(|(token, _)| *token))
            .chain(self.uses.keys().chain(self.declared.values()).copied())
            .map(|token| (token, (0, 0)))
            .collect();
        let mut positions = Positions::new(text);
        for (token, place) in &mut places {
            *place = positions.at(self.tokens.offset(*token));
        }

        for (name, token, Binding { is_type, from }) in self.exports {
            let declared = self.declared.get(&token).copied().unwrap_or(token);
            let mut local = LocalName::default();
            (local.line, local.column) = places[&declared];
            local.name = self.tokens.name(declared).filter(|word| word != "export").unwrap_or_else(|| name.clone());
            module.exports.push(Exported {
                declared: from.is_none().then_some(local),
                name,
                line: places[&token].0,
                is_type,
                from: from.map(|(specifier, name)| (places[&specifier], name)),
            });
        }
        module.stars.extend(self.stars.into_iter().map(|(token, is_type)| Star { at: places[&token], is_type }));
        let mut aliases: BTreeMap<usize, Vec<Alias>> = BTreeMap::new();
        for (local, (_, binding)) in self.locals {
            if let Some((specifier, name)) = binding.from.filter(|(_, name)| *name != local && name != "*") {
                let mut alias = Alias::default();
                alias.name = name;
                alias.local = local;
                aliases.entry(specifier).or_default().push(alias);
            }
        }
        for (token, mut names) in self.uses {
            names.sort();
            names.dedup_by(|later, earlier| later.0 == earlier.0);
            let type_names = names.iter().filter(|(_, is_type)| *is_type).map(|(name, _)| name.clone()).collect();
            module.uses.push(Use {
                aliases: aliases.remove(&token).unwrap_or_default(),
                at: places[&token],
                names: names.into_iter().map(|(name, _)| name).collect(),
                type_names,
            });
        }
    }
}
