//! The names that a file exports, and those that it takes from each module.

use borsh::{BorshDeserialize, BorshSerialize};
use probe_sdk::{PositionVisitor, text};

use crate::summary::erasure::Erasure;
use crate::summary::imports::{self, Import};
use crate::summary::{ParsedFile, Part, Place, Slot, exports};
use crate::syntax::{Dialect, Tree};

#[derive(Default, BorshSerialize, BorshDeserialize)]
pub(crate) struct Module {
    /// Sorted by name, and unique.
    pub(crate) exports: Vec<Exported>,
    pub(crate) stars: Vec<Star>,
    /// The line of an `export` statement that is too broken to tell its names.
    pub(crate) lost_export: Option<u32>,
    /// Sorted by place.
    pub(crate) uses: Vec<Use>,
}

#[derive(BorshSerialize, BorshDeserialize)]
pub(crate) struct Exported {
    pub(crate) name: String,
    pub(crate) line: u32,
    /// It is declared as a type only, or passes through `type` on its way out.
    pub(crate) is_type: bool,
    pub(crate) home: Home,
}

/// Where an exported name comes from.
#[derive(BorshSerialize, BorshDeserialize)]
pub(crate) enum Home {
    Declared {
        /// The name in the declaration, if that is another.
        local: Option<String>,
        place: Place,
        /// Whether the file names it other than to list it as an export.
        is_used_here: bool,
    },
    Imported {
        specifier: Place,
        /// As that module exports it, or `*`.
        name: String,
    },
    /// The default export of a component, which is the whole file.
    Component,
}

/// `export * from`.
#[derive(BorshSerialize, BorshDeserialize)]
pub(crate) struct Star {
    pub(crate) specifier: Place,
    pub(crate) is_type: bool,
}

/// What is taken from the module of one specifier.
#[derive(BorshSerialize, BorshDeserialize)]
pub(crate) struct Use {
    pub(crate) specifier: Place,
    pub(crate) syntax: ImportSyntax,
    /// Sorted by name, and unique.
    pub(crate) names: Vec<UsedName>,
    /// Sorted by the local name.
    pub(crate) aliases: Vec<Alias>,
}

/// What the compiler may make of an import.
#[derive(Clone, Copy, PartialEq, BorshSerialize, BorshDeserialize)]
pub(crate) enum ImportSyntax {
    /// A call, a type such as `import("m").T`, or any import in JavaScript.
    Other,
    /// A statement of TypeScript, which is erased if it brings in only types.
    Erasable,
    /// `import type` or `export type`.
    OfTypes,
}

#[derive(BorshSerialize, BorshDeserialize)]
pub(crate) struct UsedName {
    /// As the module exports it. `*` stands for all its names.
    pub(crate) name: String,
    /// It is imported with `type`.
    pub(crate) is_type: bool,
    /// A name that is never used is not: what is being written should not hide a cycle.
    pub(crate) is_only_used_as_type: bool,
    pub(crate) is_in_decorated_signature: bool,
    /// The first place at which it is a mistake if the module lacks the name.
    pub(crate) needed_at: Option<Place>,
}

#[derive(BorshSerialize, BorshDeserialize)]
pub(crate) struct Alias {
    pub(crate) name: String,
    pub(crate) local: String,
}

impl Module {
    pub(crate) fn use_at(&self, specifier: Place) -> Option<&Use> {
        self.uses.binary_search_by_key(&specifier, |used| used.specifier).ok().map(|index| &self.uses[index])
    }
}

impl Exported {
    pub(crate) fn is_imported(&self) -> bool {
        matches!(self.home, Home::Imported { .. })
    }
}

impl Use {
    pub(crate) fn name(&self, name: &str) -> Option<&UsedName> {
        self.names.binary_search_by(|used| used.name.as_str().cmp(name)).ok().map(|index| &self.names[index])
    }
}

impl Part for Module {
    const SLOT: Slot = Slot::Module;

    fn read(file: &ParsedFile<'_, '_>) -> Self {
        let mut module = Self::default();
        let unchecked = UncheckedLines::of(file);
        for tree in file.trees {
            let imports = imports::of(tree);
            if tree.script.is_module {
                exports::read(file, tree, &imports, &mut module);
            }
            // A component's template uses names too, and is not in the tree.
            let erasure =
                (!file.is_component() && tree.script.dialect != Dialect::JavaScript).then(|| Erasure::of(tree));
            module.uses.extend(imports.iter().map(|import| describe(file, tree, import, erasure.as_ref(), &unchecked)));
        }
        if file.is_component() {
            module.exports.push(Exported {
                name: "default".to_owned(),
                line: 1,
                is_type: false,
                home: Home::Component,
            });
        }
        // Declarations merge: a name that is a type and a value is a value.
        module.exports.sort_by(|left, right| (&left.name, left.is_type).cmp(&(&right.name, right.is_type)));
        module.exports.dedup_by(|later, earlier| later.name == earlier.name);
        module.uses.sort_by_key(|used| used.specifier);
        module
    }

    fn positions(&mut self, visitor: &mut PositionVisitor) {
        for export in &mut self.exports {
            visitor.line(&mut export.line);
            if let Home::Declared { place, .. } | Home::Imported { specifier: place, .. } = &mut export.home {
                place.show_to(visitor);
            }
        }
        for star in &mut self.stars {
            star.specifier.show_to(visitor);
        }
        for used in &mut self.uses {
            used.specifier.show_to(visitor);
            used.names.iter_mut().filter_map(|name| name.needed_at.as_mut()).for_each(|place| place.show_to(visitor));
        }
    }
}

fn describe(
    file: &ParsedFile<'_, '_>,
    tree: &Tree<'_>,
    import: &Import<'_>,
    erasure: Option<&Erasure<'_, '_>>,
    unchecked: &UncheckedLines,
) -> Use {
    let mut names = Vec::with_capacity(import.taken.len());
    // All the members of a namespace share its symbol, which may have many references.
    for of_one_symbol in import.taken.chunk_by(|left, right| left.symbol == right.symbol) {
        let roles =
            erasure.zip(of_one_symbol[0].symbol).map(|(erasure, symbol)| erasure.roles(symbol)).unwrap_or_default();
        for taken in of_one_symbol {
            let place = taken.is_needed.then(|| file.place(tree, taken.span));
            names.push(UsedName {
                name: taken.name.to_owned(),
                is_type: taken.is_type,
                is_only_used_as_type: roles.is_only_a_type,
                is_in_decorated_signature: roles.is_in_decorated_signature,
                needed_at: place.filter(|place| !unchecked.contains(place.line)),
            });
        }
    }
    names.sort_by(|left, right| left.name.cmp(&right.name));
    names.dedup_by(|later, earlier| {
        let is_same = later.name == earlier.name;
        if is_same {
            earlier.is_type &= later.is_type;
            earlier.is_only_used_as_type &= later.is_only_used_as_type;
            earlier.is_in_decorated_signature |= later.is_in_decorated_signature;
            earlier.needed_at = earlier.needed_at.into_iter().chain(later.needed_at).min();
        }
        is_same
    });

    let mut aliases = Vec::new();
    for binding in &import.bindings {
        if binding.name != "*" && binding.local.name != binding.name {
            aliases.push(Alias { name: binding.name.to_owned(), local: binding.local.name.to_string() });
        }
    }
    aliases.sort_by(|left, right| left.local.cmp(&right.local));
    let syntax = if tree.script.dialect == Dialect::JavaScript { ImportSyntax::Other } else { import.syntax };
    Use { specifier: file.place(tree, import.specifier), syntax, names, aliases }
}

/// The lines that a comment tells the compiler not to check.
pub(crate) enum UncheckedLines {
    All,
    /// Sorted.
    Some(Vec<u32>),
}

impl UncheckedLines {
    pub(crate) fn of(file: &ParsedFile<'_, '_>) -> Self {
        let mut lines = Vec::new();
        for tree in file.trees {
            for comment in &tree.program.comments {
                let range = tree.range(comment.span);
                let content = &file.text[range.clone()];
                if !content.contains('@') {
                    continue;
                }
                if content.contains("@ts-nocheck") {
                    return Self::All;
                }
                if content.contains("@ts-ignore") || content.contains("@ts-expect-error") {
                    let last_line = file.place_at(range.end).line;
                    // An earlier comment has already looked past this one.
                    if lines.last().is_some_and(|&line| line > last_line) {
                        continue;
                    }
                    // Further comments may stand between it and the line that it is for.
                    let rest = text::lines(&file.text[range.end..]).skip(1).map(str::trim);
                    let between = rest.take_while(|line| line.is_empty() || line.starts_with("//")).count();
                    lines.push(last_line + 1 + between as u32);
                }
            }
        }
        Self::Some(lines)
    }

    pub(crate) fn contains(&self, line: u32) -> bool {
        match self {
            Self::All => true,
            Self::Some(lines) => lines.binary_search(&line).is_ok(),
        }
    }
}
