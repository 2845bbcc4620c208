//! Answers from an index of only the files that can bear on one name. The first question in a large repository then waits for
//! a few files, and not for all. They are cached, and the others are left for later.

use probe_engine::Focus;
use probe_sdk::facts::symbols::{Level, Role, SymbolId, SymbolKind};
use probe_sdk::facts::{Declarations, Export, Fact, NameMentions, Names, Symbols};
use probe_sdk::mentions::is_name_part;
use rayon::prelude::*;

use super::index::{Index, Mention};
use super::subject::Subject;
use super::{NoIndex, Symbol, choice};
use crate::{Error, View};

/// Each alias and each wrapper takes another round. After so many, the whole index is quicker.
const MOST_ROUNDS: usize = 3;
/// What is exported by one of these may have any name in an importer.
const NAMELESS_EXPORTS: [&str; 2] = ["default", "export="];

/// Which files a question needs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Need {
    FilesWithItsName,
    AllFiles,
}

/// Gives `answer` the index. If that has looked for a symbol which files outside the focus may have, it is asked again with those.
pub(super) fn with_index<T>(
    view: &View,
    subject: &Subject,
    need: Need,
    answer: impl Fn(Result<&Index, NoIndex>) -> Result<T, Error>,
) -> Result<T, Error> {
    let providers = match &subject.home {
        Some(home) => view.registry().providers_for(Symbols::KIND.name(), home),
        None => view.providers(&[Symbols::KIND]),
    };
    let mut focus = first_focus(view, subject).filter(|_| need == Need::FilesWithItsName);
    for round in 1.. {
        let index = match beside_other_facts(view, || Index::load(view, &providers, focus.clone()))? {
            Ok(index) => index,
            // No file of the focus could be indexed, and others may.
            Err(_) if providers.iter().any(|own| view.session().has_deferred(own)) && focus.take().is_some() => {
                continue;
            }
            Err(cause) => return answer(Err(cause)),
        };
        let result = answer(Ok(&index));
        let is_partial = providers.iter().any(|provider| view.session().has_deferred(provider));
        let Some(narrow) = focus.take().filter(|_| is_partial) else { return result };
        let wider =
            widened(view, &index, narrow.clone()).filter(|_| !matches!(result, Err(Error::UnknownSymbol { .. })));
        let needs_more = |wider: &Focus| {
            let is_new =
                |file: &str| wider.has(view.session().snapshot(), file) && !narrow.has(view.session().snapshot(), file);
            *wider != narrow && index.symbols.not_indexed.par_iter().any(|file| is_new(&file.path))
        };
        if wider.as_ref().is_some_and(|wider| !needs_more(wider)) {
            return result;
        }
        focus = wider.filter(|_| round < MOST_ROUNDS);
    }
    unreachable!("without a focus, the first round is the last")
}

/// Does `work` while another thread loads the mentions, which takes about as long as loading the index.
fn beside_other_facts<T>(view: &View, work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    view.need(&super::possible::KINDS)?;
    std::thread::scope(|scope| {
        scope.spawn(|| view.all::<NameMentions>().is_ok());
        work()
    })
}

fn first_focus(view: &View, subject: &Subject) -> Option<Focus> {
    let home = subject.home.as_deref()?;
    let word = Some(subject.word(view)).filter(|word| is_a_word(word) && !needs_all_files(view, home, word))?;
    let mut focus = Focus { words: [word].into(), files: [home.to_owned()].into() };
    if let Symbol::At(position) = &subject.symbol {
        focus.files.insert(position.path.clone());
    }
    Some(focus)
}

/// Which of several members with one name is meant may follow from files that do not have that name.
fn needs_all_files(view: &View, home: &str, word: &str) -> bool {
    if !view.registry().language_of(home).is_some_and(|language| language.joins_members) {
        return false;
    }
    let declarations = view.all::<Declarations>().unwrap_or_default();
    let files = declarations.files.iter().filter(|file| view.registry().can_import(home, &file.path));
    files.flat_map(|file| &file.declarations).filter(|own| own.name == word && own.container.is_some()).count() > 1
}

/// As [`needs_all_files`], for the members that only the index knows, such as those that a method assigns.
fn has_a_joined_namesake(view: &View, index: &Index, member: SymbolId) -> bool {
    let own = index.symbol(member);
    let is_a_namesake = |&id: &SymbolId| {
        let other = index.symbol(id);
        id != member && other.level == Level::Member && other.name == own.name
    };
    let joins = |mention: &Mention<'_>| view.registry().language_of(mention.path).is_some_and(|own| own.joins_members);
    own.level == Level::Member && index.definitions_of(index.symbols.ids().filter(is_a_namesake)).iter().any(joins)
}

fn is_a_word(name: &str) -> bool {
    !name.is_empty() && name.chars().all(is_name_part)
}

/// With all the names that the searched symbols go by. `None` if any file may have one of those symbols.
fn widened(view: &View, index: &Index, mut focus: Focus) -> Option<Focus> {
    let mut searched = index.searched();
    searched.retain(|&id| index.symbol(id).level != Level::Local);
    if searched.iter().any(|&id| has_a_joined_namesake(view, index, id)) {
        return None;
    }
    let names = view.all::<Names>().unwrap_or_default();
    let declarations = view.all::<Declarations>().unwrap_or_default();
    for mention in index.mentions_of(searched) {
        let symbol = index.symbol(index.class_of(mention.symbol).unwrap_or(mention.symbol));
        if symbol.kind == SymbolKind::Package
            || (symbol.kind == SymbolKind::Module && !add_importers(view, mention, &mut focus))
        {
            return None;
        }
        if symbol.kind != SymbolKind::Module && !focus.words.contains(symbol.name) {
            if !is_a_word(symbol.name) || needs_all_files(view, mention.path, symbol.name) {
                return None;
            }
            focus.words.insert(symbol.name.to_owned());
        }
        if mention.role == Role::Import {
            focus.words.extend(Some(choice::written(view, mention)).filter(|alias| is_a_word(alias)));
        }
        if symbol.level == Level::TopLevel || mention.is_definition() {
            add_exports(&names, mention, symbol.name, &mut focus);
        }
        if let Some(container) = symbol.container.filter(|_| mention.is_definition() && symbol.level == Level::Member) {
            // Where its type is declared, the index says which interfaces that satisfies.
            let name = index.symbol(container).name;
            let beside = declarations
                .files
                .iter()
                .filter(|file| probe_sdk::path::parent(&file.path) == probe_sdk::path::parent(mention.path));
            let declarers = beside.filter(|file| file.declarations.iter().any(|own| own.name == name));
            focus.files.extend(declarers.map(|file| file.path.to_string()));
        }
    }
    Some(focus)
}

/// For a file that is a symbol itself, as a component is. False if it is not known who imports it.
fn add_importers(view: &View, mention: Mention<'_>, focus: &mut Focus) -> bool {
    let names = view.all::<Names>().unwrap_or_default();
    let exports = names.file(mention.path).filter(|_| mention.is_definition());
    exports.inspect(|_| add_takers(&names, mention.path, NAMELESS_EXPORTS[0], focus)).is_some()
        || !mention.is_definition()
}

/// Adds the other names by which the file of `mention` exports its symbol, and the files that take it without a name.
fn add_exports(names: &Names, mention: Mention<'_>, name: &str, focus: &mut Focus) {
    let is_of_it = |export: &&Export| {
        export.name != name
            && export.origin.is_none()
            && (export.local.as_ref().is_some_and(|local| local.name == name) || export.line == mention.span.start.line)
    };
    for export in names.file(mention.path).into_iter().flat_map(|file| &file.exports).filter(is_of_it) {
        add_takers(names, mention.path, &export.name, focus);
    }
    if mention.is_definition() {
        add_takers(names, mention.path, name, focus);
    }
}

/// Adds what finds the users of one export, also where it is passed on.
fn add_takers(names: &Names, file: &str, name: &str, focus: &mut Focus) {
    let mut offers = vec![(file, name)];
    for other in &names.files {
        let is_its_origin = |export: &&Export| {
            export.origin.as_ref().is_some_and(|origin| origin.name == name && origin.path.as_deref() == Some(file))
        };
        offers.extend(
            other.exports.iter().filter(is_its_origin).map(|export| (other.path.as_str(), export.name.as_str())),
        );
    }
    for (file, name) in offers {
        if NAMELESS_EXPORTS.contains(&name) {
            let importers =
                names.files.iter().filter(|other| other.imports.iter().any(|own| own.target.as_deref() == Some(file)));
            focus.files.extend(importers.map(|importer| importer.path.to_string()));
        } else {
            focus.words.insert(name.to_owned());
        }
    }
}
