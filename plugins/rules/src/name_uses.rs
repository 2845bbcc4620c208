//! `name-uses`: which files use each declaration. It needs no index, so it ranks names and is no proof of a use.
//!
//! Where the names that an import takes are known, those count. Anywhere else, a file uses the declarations that it can
//! see and whose names it has as words.

mod linker;
mod words;

use std::collections::BTreeMap;

use probe_sdk::facts::{Declarations, Imports, NameUses, Names, UsedFile, UsedName};
use probe_sdk::prelude::*;
use probe_sdk::rayon::prelude::*;
use probe_sdk::text;

use crate::name_uses::linker::{Linker, Use};
use crate::name_uses::words::ReadWords;

const USERS_LISTED: usize = 5;

pub struct NameUsesProbe;

register!(NameUsesProbe);

impl Probe for NameUsesProbe {
    const INFO: ProbeInfo = ProbeInfo::new("name-uses", "b", "How many files use each declaration")
        .pass()
        .reads(&[Declarations::KIND, Imports::KIND, Names::KIND])
        .provides(&[NameUses::KIND])
        .weight(5);
    type Config = NoConfig;
    type Slice = NameUses;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<NameUses>, ProbeError> {
        let declarations = cx.all::<Declarations>()?;
        let mut slice = NameUses::default();
        if declarations.files.is_empty() {
            return Ok(Outcome::new(slice).skipped("no source files"));
        }
        let imports = cx.all::<Imports>()?;
        let names = cx.all::<Names>()?;
        let linker = Linker::new(&declarations, &imports, &names, cx.languages());
        let paths: Vec<&str> = declarations.files.iter().map(|file| file.path.as_str()).collect();
        // The providers of the declarations have reported the files that cannot be read.
        let words = cx.extract(&ReadWords, &paths).into_par_iter().map(Result::unwrap_or_default);
        let uses: Vec<Vec<Use>> = words.enumerate().map(|(user, words)| linker.uses_in(user, &words)).collect();

        let mut by_file: Vec<Vec<(usize, Use)>> = vec![Vec::new(); paths.len()];
        for (user, uses) in uses.into_iter().enumerate() {
            for used in uses {
                by_file[used.file].push((user, used));
            }
        }
        let used_files = by_file.par_iter().enumerate().filter(|(_, uses)| !uses.is_empty());
        slice.files = used_files.map(|(file, uses)| describe(&declarations, file, uses)).collect();
        let summary = text::count(slice.files.iter().map(|file| file.names.len()).sum(), "used name");
        Ok(Outcome::new(slice).summary(summary))
    }
}

/// `uses` are those of one file's declarations, each with its user, in the order of the users.
fn describe(declarations: &Declarations, file: usize, uses: &[(usize, Use)]) -> UsedFile {
    let own = &declarations.files[file];
    // Overloads are several declarations of one name, so each name remembers its last user.
    let mut by_name: BTreeMap<_, (Option<usize>, UsedName)> = BTreeMap::new();
    for &(user, used) in uses {
        let declaration = &own.declarations[used.declaration];
        let (last_user, name) = by_name.entry(declaration.full_name()).or_default();
        if last_user.replace(user) == Some(user) {
            continue;
        }
        name.count += 1;
        name.by_word |= used.is_by_word;
        if declaration.container.is_none() && name.users.len() < USERS_LISTED {
            name.users.push(declarations.files[user].path.clone());
        }
    }
    let mut described = UsedFile::default();
    described.path = own.path.clone();
    for (name, (_, mut used)) in by_name {
        used.name = name.into_owned();
        described.names.push(used);
    }
    described
}
