//! `name-uses`: which files use each declaration. It needs no index, so it ranks names and is no proof of a use.
//!
//! Where the names that an import takes are known, those count. Anywhere else, a file uses the declarations that it can
//! see and whose names it has as words.

mod linker;
mod words;

use probe_sdk::facts::{Declarations, Imports, NameUses, Names, UsedFile, UsedName};
use probe_sdk::prelude::*;
use probe_sdk::rayon::prelude::*;
use probe_sdk::text;

use self::linker::{Linker, Use};
use self::words::ReadWords;

const USERS_LISTED: usize = 5;

pub struct NameUsesProbe;

register!(NameUsesProbe);

impl Probe for NameUsesProbe {
    const INFO: ProbeInfo = ProbeInfo::new("name-uses", "b", "How many files use each declaration")
        .pass()
        .reads(&[Declarations::KIND, Imports::KIND, Names::KIND])
        .provides(&[NameUses::KIND])
        .weight(5)
        .follows_moves()
        .rejoins();
    type Config = NoConfig;
    type Slice = NameUses;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<NameUses>, ProbeError> {
        let declarations = cx.all::<Declarations>()?;
        if declarations.files.is_empty() {
            return Ok(Outcome::new(NameUses::default()).skipped("no source files"));
        }
        let imports = cx.all::<Imports>()?;
        let names = cx.all::<Names>()?;
        let linker = Linker::new(&declarations, &imports, &names, cx.languages());
        let paths: Vec<&str> = declarations.files.iter().map(|file| file.path.as_str()).collect();
        // The providers of the declarations have reported the files that cannot be read.
        let words = cx.extract(&ReadWords, &paths).into_par_iter().map(Result::unwrap_or_default);
        let uses: Vec<Vec<Use>> = words.enumerate().map(|(user, words)| linker.uses_in(user, &words)).collect();

        let mut by_file: Vec<Vec<UseBy>> = vec![Vec::new(); paths.len()];
        for (user, uses) in uses.into_iter().enumerate() {
            for used in uses {
                by_file[used.file].push(UseBy { user, used });
            }
        }
        let used_files = by_file.par_iter().enumerate().filter(|(_, uses)| !uses.is_empty());
        let files: Vec<UsedFile> = used_files.map(|(file, uses)| describe(&declarations, file, uses)).collect();
        let summary = text::count(files.iter().map(|file| file.names.len()).sum(), "used name");
        Ok(Outcome::new(NameUses { files }).summary(summary))
    }
}

#[derive(Clone, Copy)]
struct UseBy {
    user: usize,
    used: Use,
}

/// `uses` are those of one file's declarations, in the order of the users.
fn describe(declarations: &Declarations, file: usize, uses: &[UseBy]) -> UsedFile {
    let own = &declarations.files[file];
    // Overloads are several declarations of one name, and count as one.
    let full_names: Vec<_> = own.declarations.iter().map(|declaration| declaration.full_name()).collect();
    let name_of = |found: &UseBy| &full_names[found.used.declaration];
    let mut uses = uses.to_vec();
    uses.sort_by_key(name_of);

    let mut names = Vec::new();
    for of_one_name in uses.chunk_by(|left, right| name_of(left) == name_of(right)) {
        let mut used = UsedName { name: name_of(&of_one_name[0]).to_string(), ..UsedName::default() };
        for by_one_user in of_one_name.chunk_by(|left, right| left.user == right.user) {
            used.count += 1;
            used.by_word |= by_one_user.iter().all(|found| found.used.is_by_word);
            let first = by_one_user[0];
            if own.declarations[first.used.declaration].container.is_none() && used.users.len() < USERS_LISTED {
                used.users.push(declarations.files[first.user].path);
            }
        }
        names.push(used);
    }
    UsedFile { path: own.path, names }
}
