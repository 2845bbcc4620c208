//! What an index says: the [`Symbols`] of a language, and where each of them occurs.
//!
//! The crate probe-scip builds them from a SCIP index.

mod file;

use borsh::{BorshDeserialize, BorshSerialize};

pub use self::file::{CallRoles, IndexedFile, Occurrence, Point, Role, Span};
use super::{Kind, repository_path};
use crate::prelude::*;

/// How many containers a symbol can have. It also ends a loop among them.
const DEEPEST_NESTING: usize = 256;

/// The symbols of the indexed files, with their relations and occurrences.
///
/// A large repository has some hundred thousand symbols, and a question is about a few. So nothing is allocated for each
/// symbol, and a file's occurrences stay packed until they are asked for.
#[derive(Debug, Default, Clone, PartialEq, Validate, BorshSerialize, BorshDeserialize)]
#[garde(allow_unvalidated)]
pub struct Symbols {
    /// The symbols' names, one after the other.
    names: String,
    symbols: Vec<StoredSymbol>,
    /// Sorted.
    relations: Vec<Relation>,
    /// Sorted by path.
    files: Vec<IndexedFile>,
    /// The source files that the index lacks, or has only in part.
    pub not_indexed: Vec<NotIndexed>,
    /// The members of which some uses are missing.
    pub incomplete_references: Vec<IncompleteReferences>,
    /// The extensions of the files that mix code with markup, of which only the code is indexed.
    pub markup_extensions: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, BorshSerialize, BorshDeserialize)]
struct StoredSymbol {
    name_end: u32,
    kind: SymbolKind,
    level: Level,
    is_static: bool,
    container: Option<SymbolId>,
}

impl Symbols {
    /// A [`SymbolId`] is a place in `symbols`. Two files with one path become one.
    ///
    /// # Panics
    /// If an id has no symbol.
    pub fn new<'a>(
        symbols: impl IntoIterator<Item = Symbol<'a>>,
        relations: Vec<Relation>,
        files: Vec<IndexedFile>,
    ) -> Self {
        let mut all = Self { relations, files, ..Self::default() };
        for symbol in symbols {
            all.push(symbol);
        }
        all.sort();

        let containers = all.symbols.iter().filter_map(|symbol| symbol.container);
        let related = all.relations.iter().flat_map(|relation| [relation.symbol, relation.base]);
        let mentioned = all.files.iter().flat_map(IndexedFile::mentioned).copied();
        let highest = containers.chain(related).chain(mentioned).max();
        assert!(highest.is_none_or(|id| id.index() < all.symbols.len()), "{highest:?} has no symbol");
        all
    }

    fn push(&mut self, Symbol { name, kind, level, is_static, container }: Symbol<'_>) {
        self.names.push_str(name);
        self.symbols.push(StoredSymbol { name_end: self.names.len() as u32, kind, level, is_static, container });
    }

    fn sort(&mut self) {
        self.relations.sort_unstable();
        self.relations.dedup();
        self.files.sort_by_key(IndexedFile::path);
        self.files.dedup_by(|later, earlier| {
            let is_the_same = later.path() == earlier.path();
            if is_the_same {
                let occurrences = [earlier.occurrences(), later.occurrences()].concat();
                *earlier = IndexedFile::new(&earlier.path(), earlier.calls(), occurrences);
            }
            is_the_same
        });
    }

    /// The id of every symbol, in order.
    pub fn ids(&self) -> impl ExactSizeIterator<Item = SymbolId> + use<> {
        (0..self.symbols.len() as u32).map(SymbolId)
    }

    /// The symbol with this id.
    pub fn get(&self, id: SymbolId) -> Symbol<'_> {
        let StoredSymbol { name_end, kind, level, is_static, container } = self.symbols[id.index()];
        let name_start = id.index().checked_sub(1).map_or(0, |previous| self.symbols[previous].name_end);
        Symbol { name: &self.names[name_start as usize..name_end as usize], kind, level, is_static, container }
    }

    /// The symbol, then its container, then the container of that, and so on.
    pub fn outwards(&self, id: SymbolId) -> impl Iterator<Item = (SymbolId, Symbol<'_>)> {
        let ids = std::iter::successors(Some(id), |&inner| self.get(inner).container);
        ids.take(DEEPEST_NESTING).map(|id| (id, self.get(id)))
    }

    /// Its name below its module, such as `Cart.total`. A module and a local symbol have only their own names.
    pub fn full_name(&self, id: SymbolId) -> String {
        let own = self.get(id);
        if own.level == Level::Local || own.kind.holds_files() {
            return own.name.to_owned();
        }
        let inside_module = self.outwards(id).take_while(|(_, symbol)| !symbol.kind.holds_files());
        let mut names: Vec<&str> = inside_module.map(|(_, symbol)| symbol.name).collect();
        names.retain(|name| !name.is_empty());
        names.reverse();
        names.join(".")
    }

    /// All relations, sorted.
    pub fn relations(&self) -> &[Relation] {
        &self.relations
    }

    /// What one symbol implements or overrides.
    pub fn bases_of(&self, id: SymbolId) -> impl Iterator<Item = &Relation> {
        let first = self.relations.partition_point(|relation| relation.symbol < id);
        self.relations[first..].iter().take_while(move |relation| relation.symbol == id)
    }

    /// The indexed files, sorted by path.
    pub fn files(&self) -> &[IndexedFile] {
        &self.files
    }
}

impl Fact for Symbols {
    const KIND: Kind = Kind::of::<Self>("symbols");

    stored_with_borsh!();

    fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Each provider keeps its own symbols, even where their names are the same.
    fn merge(&mut self, other: &Self) {
        let first = self.symbols.len() as u32;
        let moved = |id: SymbolId| SymbolId(first + id.0);
        for id in other.ids() {
            let symbol = other.get(id);
            self.push(Symbol { container: symbol.container.map(moved), ..symbol });
        }
        for &Relation { symbol, kind, base } in &other.relations {
            self.relations.push(Relation { symbol: moved(symbol), kind, base: moved(base) });
        }
        self.files.extend(other.files.iter().map(|file| file.clone().renumbered(moved)));
        self.sort();
        self.not_indexed.extend(other.not_indexed.iter().cloned());
        self.incomplete_references.extend(other.incomplete_references.iter().cloned());
        self.markup_extensions.extend(other.markup_extensions.iter().cloned());
    }
}

/// A symbol's place among the [`Symbols`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, BorshSerialize, BorshDeserialize)]
pub struct SymbolId(pub u32);

impl SymbolId {
    /// For a table with one entry for each symbol.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Something that a name can mean. It is defined outside the repository if no file has its definition.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub struct Symbol<'a> {
    /// Its own name, such as `total`. It is empty for what only groups others, such as the literal around a key.
    pub name: &'a str,
    /// What sort of thing it is.
    pub kind: SymbolKind,
    /// How likely it is to be what someone means by its name.
    pub level: Level,
    /// It is a member of a type itself, and not of its instances.
    pub is_static: bool,
    /// What it is declared in. The outermost ones are its module and its package.
    pub container: Option<SymbolId>,
}

/// What sort of thing a symbol is.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub enum SymbolKind {
    /// What is published and installed as a whole.
    Package,
    /// What an import names: a file, or in some languages a folder.
    Module,
    /// A named group of declarations inside a module.
    Namespace,
    /// A class or a struct.
    Class,
    /// An interface, a trait or a protocol.
    Interface,
    /// An enumeration.
    Enum,
    /// Any other type, or one of which the index says no more.
    Type,
    /// A function that is no member.
    Function,
    /// A member that is a function.
    Method,
    /// What runs when its container is constructed.
    Constructor,
    /// A variable or a constant.
    Variable,
    /// Any other member: a field, an accessor or a case of an enumeration.
    Property,
    /// A parameter of a function or of a type.
    Parameter,
    /// Any other symbol, or one of which the index does not say.
    #[default]
    Other,
    /// No symbol, but a name that a file calls and that the index cannot place.
    Unresolved,
}

impl SymbolKind {
    /// Whether it is a package or a module.
    pub fn holds_files(self) -> bool {
        matches!(self, Self::Package | Self::Module)
    }

    /// Whether it is a class, an interface, an enumeration or any other type.
    pub fn is_type(self) -> bool {
        matches!(self, Self::Class | Self::Interface | Self::Enum | Self::Type)
    }

    /// Whether it is a function, a method or a constructor.
    pub fn is_function(self) -> bool {
        matches!(self, Self::Function | Self::Method | Self::Constructor)
    }
}

/// Where a symbol is declared. Of several with one name, a question means the one whose level comes first.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, BorshSerialize, BorshDeserialize)]
pub enum Level {
    /// Directly in its module.
    #[default]
    TopLevel,
    /// In another declaration.
    Member,
    /// A parameter, a key of a literal, or a part of one.
    Minor,
    /// Only its own file can see it. It is found by its position, and not by its name.
    Local,
}

/// One symbol can stand where another is expected.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, BorshSerialize, BorshDeserialize)]
pub struct Relation {
    /// The one that implements or overrides.
    pub symbol: SymbolId,
    /// Which of the two it does.
    pub kind: RelationKind,
    /// The one that is implemented or overridden.
    pub base: SymbolId,
}

/// How a symbol relates to its base.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub enum RelationKind {
    /// A type derives from another, or satisfies an interface.
    Implements,
    /// A member takes the place of another, so a call of that one may reach it.
    Overrides,
    /// Either of those, as far as the index can see.
    MayOverride,
}

/// A file that is missing from an index.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate, BorshSerialize, BorshDeserialize)]
#[garde(allow_unvalidated)]
pub struct NotIndexed {
    /// From the root.
    #[garde(custom(repository_path))]
    pub path: FileId,
    /// Why it is missing.
    #[garde(length(min = 1))]
    pub reason: String,
}

/// Members whose uses in other files could not be joined to their declarations.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate, BorshSerialize, BorshDeserialize)]
#[garde(allow_unvalidated)]
pub struct IncompleteReferences {
    /// The file that declares them.
    #[garde(custom(repository_path))]
    pub path: FileId,
    /// The members' own names.
    pub names: Vec<String>,
}
