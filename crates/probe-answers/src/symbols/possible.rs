//! The places that have a symbol's name, and that no index has tied to it or to another symbol.
//!
//! A rare name counts wherever it stands. A common one counts where the file can see the declaration, and has the name as
//! such a symbol is written.

mod occurrences;
mod other_names;
mod sight;
mod stand_ins;

use std::cell::LazyCell;
use std::collections::BTreeSet;

use probe_sdk::facts::symbols::{Level, SymbolId, SymbolKind};
use probe_sdk::facts::{Declarations, Fact, Imports, Kind, NameMentions, PathMentions};
use probe_sdk::mentions::{self, Content, whole_words};
use probe_sdk::{BlindSpotKind, Diagnostic, path, text};
use rayon::prelude::*;

use self::occurrences::{Form, Occurrence, Specifiers, Text};
use self::sight::{Sight, Surroundings};
use super::index::Index;
use super::{Position, own_name};
use crate::blind_spots::BlindSpots;
use crate::mentions::{Possibilities, possible_use};
use crate::{Error, View};

/// A name with no more uses than this in the files that cannot be seen to know it is not so common after all.
const MOST_LISTED_OUT_OF_SIGHT: usize = 20;
/// A method has namesakes in its interface and its mocks. With more than these, the name is a convention.
const MOST_NAMESAKES: usize = 4;
/// What [`find`] reads.
pub(super) const KINDS: [Kind; 4] = [NameMentions::KIND, PathMentions::KIND, Imports::KIND, Declarations::KIND];

/// A symbol whose uses are wanted.
#[derive(Default)]
pub(super) struct Sought {
    /// Such as `Cart.total`.
    pub(super) name: String,
    pub(super) is_member: bool,
    /// Where it is declared. There is none for a symbol of a package.
    pub(super) declarations: Vec<Position>,
    /// What it is in the index.
    pub(super) symbols: Vec<SymbolId>,
}

impl Sought {
    /// `None` if the index sees every use of the first of `symbols`, as it does for a local one.
    pub(super) fn in_index(index: &Index, name: String, symbols: Vec<SymbolId>) -> Option<Self> {
        let first = index.symbol(*symbols.first()?);
        let declarations: Vec<Position> =
            index.definitions_of(symbols.iter().copied()).iter().map(|own| own.position()).collect();
        let is_local = first.kind == SymbolKind::Parameter
            || (first.level == Level::Local && !other_names::is_assigned_to_a_key(index, symbols[0]));
        if is_local && !declarations.iter().any(|own| index.has_markup(&own.path)) {
            return None;
        }
        // A constructor is used by the name of its class.
        let is_a_constructor = first.kind == SymbolKind::Constructor;
        let name = name.rsplit_once('.').filter(|_| is_a_constructor).map_or(&*name, |(class, _)| class).to_owned();
        let is_member = matches!(first.level, Level::Member | Level::Minor) && !is_a_constructor;
        Some(Self { name, is_member, declarations, symbols })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Uses {
    All,
    /// All but imports and declarations.
    Calls,
}

/// The order of the fields is that of the likelihood.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    /// It is only counted, unless there are few such.
    is_out_of_sight: bool,
    is_in_another_language: bool,
    /// It is no member of a value that is called as the symbol's type is.
    has_other_receiver: bool,
    sight: Sight,
    form: Form,
    position: Position,
}

/// The possible uses of the `sought` symbols, less the `known` ones. They are followed by those that the index has `suggested`.
pub(super) fn find(
    view: &View,
    index: Option<&Index>,
    sought: &[Sought],
    uses: Uses,
    known: &BTreeSet<&Position>,
    mut suggested: Vec<Position>,
    unseen: &mut BlindSpots,
) -> Result<Possibilities, Error> {
    if sought.is_empty() && suggested.is_empty() {
        return Ok(Possibilities::default());
    }
    view.need(&KINDS)?;
    let names = view.all::<NameMentions>()?;
    let declarations = view.all::<Declarations>().unwrap_or_default();
    let surroundings = Surroundings::new(view);
    let mut candidates = Vec::new();
    for sought in sought {
        let search = Search::new(view, index, &declarations, sought);
        suggested.extend(search.by_other_names(known));
        unseen.add(search.implicit_calls());
        let files = search.files(&names);
        let read: Vec<_> = files.into_par_iter().filter_map(|file| search.unexplained_in(file, known)).collect();
        if !read.is_empty() {
            let sights = surroundings.sights_of(&sought.declarations);
            let weigh = |(text, found): &(Text<'_>, Vec<Occurrence>)| search.weigh(text, found, &sights, uses);
            candidates.par_extend(read.par_iter().flat_map_iter(weigh));
        }
    }
    candidates.sort();
    let mut seen = BTreeSet::new();
    candidates.retain(|candidate| seen.insert(candidate.position.clone()));

    let name = sought.first().map_or("", |sought| own_name(&sought.name));
    let in_sight = candidates.partition_point(|candidate| !candidate.is_out_of_sight);
    if candidates.len() - in_sight > MOST_LISTED_OUT_OF_SIGHT {
        let left_out = candidates.split_off(in_sight);
        let Position { path, line, .. } = &left_out[0].position;
        let message = format!(
            "this and {} in files that do not name its type have a `{name}` that nothing has resolved, and are not listed",
            text::count(left_out.len() - 1, "more place")
        );
        unseen.add([Diagnostic::new("common-name", message).path(path).line(*line).blind(BlindSpotKind::Other)]);
    }
    let mut positions: Vec<Position> = candidates.into_iter().map(|candidate| candidate.position).collect();
    positions
        .extend(suggested.into_iter().filter(|position| !known.contains(position) && seen.insert(position.clone())));
    unseen.add(positions.first().map(|likeliest| possible_use(likeliest, positions.len(), "its name")));
    unseen.add(view.unsearched_files(NameMentions::KIND)?);
    let mut found = view.possibilities(positions);
    found.name_declarations_around(&declarations);
    Ok(found)
}

struct Search<'a> {
    view: &'a View,
    index: Option<&'a Index>,
    declarations: &'a Declarations,
    sought: &'a Sought,
    word: &'a str,
    /// The other symbols of that name which may stand for it.
    stand_ins: BTreeSet<SymbolId>,
    is_common: bool,
}

impl<'a> Search<'a> {
    fn new(view: &'a View, index: Option<&'a Index>, declarations: &'a Declarations, sought: &'a Sought) -> Self {
        let word = own_name(&sought.name);
        // Where there is an index, it tells the uses of a namesake apart.
        let may_be_confused = |file: &str| {
            !index.is_some_and(|index| index.has(file)) && sought.declarations.iter().all(|own| own.path != file)
        };
        let files = declarations.files.iter().filter(|file| file.declarations.iter().any(|own| own.name == word));
        let namesakes = files.filter(|file| may_be_confused(&file.path)).count();
        Self {
            view,
            index,
            declarations,
            sought,
            word,
            stand_ins: index.map(|index| stand_ins::of(view, index, declarations, sought)).unwrap_or_default(),
            is_common: !mentions::is_compound(word) || namesakes > MOST_NAMESAKES,
        }
    }

    fn files(&self, names: &'a NameMentions) -> Vec<&'a str> {
        if self.view.providers(&[NameMentions::KIND]).is_empty() {
            return Vec::from_iter(self.view.files().into_iter().filter(|file| Content::of(file).is_searched()));
        }
        let mut files = names.files_with(self.word);
        // A document that imports is code in part.
        let imports = self.view.all::<Imports>().unwrap_or_default();
        for file in imports.files.iter().filter(|file| Content::of(&file.path) == Content::Prose) {
            let is_its_home = |target: &str| self.sought.declarations.iter().any(|own| own.path == target);
            if file.imports.iter().flat_map(|edge| edge.targets()).any(is_its_home) {
                files.push(file.path.as_str());
            }
        }
        files
    }

    fn by_other_names(&self, known: &BTreeSet<&Position>) -> Vec<Position> {
        let Some(index) = self.index else { return Vec::new() };
        let mut found = other_names::nameless_imports(self.view, index, self.sought, known);
        for (file, alias) in other_names::aliases(self.view, index, self.sought) {
            let is_explained = |position: &Position, _| self.is_explained(position, false);
            let open = Text::read(self.view, file).occurrences(self.view, &alias, is_explained);
            let is_code = |own: &Occurrence| !own.is_in_a_string && matches!(own.form, Form::Call | Form::Word);
            found.extend(open.into_iter().filter(is_code).map(|own| own.position));
        }
        found
    }

    fn implicit_calls(&self) -> Option<Diagnostic> {
        let Position { path, line, .. } = self.sought.declarations.first()?;
        self.view.registry().language_of(path).filter(|language| (language.calls_implicitly)(self.word))?;
        let message = format!("the language calls `{}` without its name, and those calls are not listed", self.word);
        Some(Diagnostic::new("implicit-calls", message).path(path).line(*line).blind(BlindSpotKind::Other))
    }

    fn unexplained_in(&self, file: &'a str, known: &BTreeSet<&Position>) -> Option<(Text<'a>, Vec<Occurrence>)> {
        let text = Text::read(self.view, file);
        let found = text.occurrences(self.view, self.word, |position, is_destructured| {
            known.contains(position)
                || self.sought.declarations.contains(position)
                || self.is_explained(position, is_destructured)
        });
        (!found.is_empty()).then_some((text, found))
    }

    /// The variable that a destructured name declares says nothing of the member that it takes.
    fn is_explained(&self, position: &Position, is_destructured: bool) -> bool {
        let Some(index) = self.index else { return false };
        let there = index.on_line(&position.path, position.line).filter(|own| own.span.holds(position.point()));
        let mut symbols: Vec<SymbolId> = there.map(|mention| mention.symbol).collect();
        if is_destructured && self.sought.is_member {
            symbols.retain(|&symbol| matches!(index.symbol(symbol).level, Level::Member | Level::Minor));
        }
        symbols.iter().any(|symbol| self.sought.symbols.contains(symbol))
            || (!symbols.is_empty()
                && !symbols.iter().any(|symbol| self.stand_ins.contains(symbol))
                && !index.doubts(position))
    }

    /// Whether the file, or a script of its name beside it, declares a namesake.
    fn is_declared_beside(&self, file: &str) -> bool {
        let start = &file[..file.len() - path::extension(file).len()];
        let all = &self.declarations.files;
        let rest = &all[all.partition_point(|own| own.path.as_str() < start)..];
        let mut beside = rest.iter().take_while(|own| own.path.starts_with(start));
        beside.any(|own| own.declarations.iter().any(|declaration| declaration.name == self.word))
    }

    /// Those of one file's occurrences that may be uses.
    fn weigh(&self, text: &Text<'_>, found: &[Occurrence], sights: &sight::Sights<'_>, uses: Uses) -> Vec<Candidate> {
        let file = text.path;
        let home = self.sought.declarations.first().map(|own| own.path.as_str());
        let is_source = self.view.is_source(file);
        let is_data = !is_source && Content::of(file) == Content::Data;
        let is_in_another_language = is_data || home.is_some_and(|home| !self.view.registry().can_import(file, home));
        let container = self.sought.name.rsplit('.').nth(1).filter(|_| self.sought.is_member);
        let names_its_type = container.is_some_and(|name| whole_words(&text.content, name).next().is_some());
        let sight = if names_its_type && !is_in_another_language { Sight::Direct } else { sights.of(file) };
        let has_markup = !is_source || self.index.is_some_and(|index| index.has_markup(file));
        let declared: Vec<_> = self.declarations.of(file).iter().filter(|own| own.name == self.word).collect();
        let is_at_home = self.sought.declarations.iter().any(|own| own.path == file);
        // The file's own function of that name hides the one that is sought.
        let is_hidden = !is_at_home && declared.iter().any(|own| own.container.is_none());
        let specifiers = LazyCell::new(|| Specifiers::new(text, sights.imports().file(file)));
        // A template may also have what its component inherits, or what a framework gives to all.
        let is_an_open_template = has_markup && !is_data && !self.is_declared_beside(file);

        let mut candidates = Vec::new();
        for Occurrence { position, offset, form, is_in_a_string } in found {
            let is_declaration = declared.iter().any(|own| (own.line, own.column) == (position.line, position.column));
            let is_imported = || text.is_in_an_import(*offset, &specifiers);
            if uses == Uses::Calls && (is_declaration || is_imported()) {
                continue;
            }
            let is_in_sight = if !self.is_common {
                let is_its_namesake = is_hidden && !self.sought.is_member && matches!(form, Form::Call | Form::Word);
                if is_its_namesake && sight != Sight::Direct {
                    continue;
                }
                true
            } else if is_declaration {
                continue;
            } else if is_in_another_language {
                match form {
                    // A setting or a command may name the file, and the symbol after it.
                    Form::Member if sight == Sight::Direct => true,
                    // Nothing says what such a file can see.
                    Form::Call if is_source && sights.imports().file(file).is_none() => false,
                    _ => continue,
                }
            } else if self.sought.is_member {
                // A template names the members of its component alone.
                let is_a_template = has_markup || (*is_in_a_string && is_at_home);
                match form {
                    Form::Member => sight == Sight::Direct || (sight == Sight::Indirect && !is_source),
                    Form::Call | Form::Word if sight == Sight::Direct && (is_a_template || is_at_home) => true,
                    Form::Key | Form::Quoted if sight == Sight::Direct => true,
                    Form::Call if is_an_open_template => false,
                    Form::Word if is_an_open_template && sight == Sight::Indirect => false,
                    _ => continue,
                }
            } else {
                let qualifier = text.qualifier_of(*offset);
                let is_of_its_module =
                    || home.map(module_name) == Some(qualifier) || specifiers.names_beside.contains(qualifier);
                match form {
                    Form::Member if sight != Sight::None && is_of_its_module() => true,
                    Form::Member if sight == Sight::Direct && !is_source => true,
                    Form::Member => continue,
                    _ if sight == Sight::Direct && !is_hidden => true,
                    // Another file may pass it on in a way that is not known.
                    _ if sight == Sight::Indirect && is_imported() => true,
                    Form::Call if is_an_open_template && !is_source => false,
                    _ => continue,
                }
            };
            let form = if is_declaration { Form::Key } else { *form };
            let position = position.clone();
            let has_other_receiver = container.is_some_and(|container| match form {
                Form::Member => !is_called_alike(text.qualifier_of(*offset), container),
                _ => is_source || sight != Sight::Direct,
            });
            candidates.push(Candidate {
                is_out_of_sight: !is_in_sight,
                is_in_another_language,
                has_other_receiver,
                sight,
                form,
                position,
            });
        }
        candidates
    }
}

/// The name of the file without its extension.
fn module_name(file: &str) -> &str {
    let name = path::file_name(file);
    name.split_once('.').map_or(name, |(stem, _)| stem)
}

/// As `cartService` and `service` are called like the type `CartService`.
fn is_called_alike(value: &str, type_name: &str) -> bool {
    const SHORTEST_PART: usize = 3;
    let value = value.replace('_', "").to_lowercase();
    let type_name = type_name.to_lowercase();
    value.contains(&type_name) || (value.len() >= SHORTEST_PART && type_name.contains(&value))
}
