//! Follows a changed declaration to the code that names it.

use std::collections::BTreeSet;

use probe_sdk::parts::{Part, PartKind, Parts};
use probe_sdk::path;

use super::code::Code;
use super::difference::Difference;

/// A name that now means something else.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Ripple {
    /// Where it is declared.
    pub(super) file: String,
    pub(super) name: String,
    pub(super) sight: Sight,
    /// What is worked out from it as a file loads has changed too.
    pub(super) is_of_a_value: bool,
    pub(super) is_gone: bool,
}

/// Where a name can be used.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Sight {
    File,
    /// Its file, and those that import that.
    Importers,
    /// It is a member's, which any body may use.
    Bodies,
    /// It is a new member's, which displaces any method of its name.
    Methods,
    Everywhere,
}

impl Code<'_> {
    pub(super) fn spread(&self, mut pending: Vec<Ripple>, difference: &mut Difference) {
        let mut seen = BTreeSet::from_iter(pending.iter().cloned());
        while let Some(ripple) = pending.pop() {
            let word = ripple.name.trim_start_matches('#');
            let importers: BTreeSet<&str> = self.edges_to(&ripple.file).map(|(importer, _)| importer).collect();
            let is_compiled = self.parts(&ripple.file).is_some_and(|parts| parts.is_compiled);
            let package = path::parent(&ripple.file);
            let imports_it = |file: &str| {
                self.now
                    .imports
                    .file(file)
                    .is_some_and(|own| own.imports.iter().any(|edge| edge.folder() == Some(path::shown(package))))
            };
            let can_see = |file: &&str| match ripple.sight {
                _ if *file == ripple.file => true,
                Sight::File => false,
                Sight::Everywhere if is_compiled => path::parent(file) == package || imports_it(file),
                Sight::Importers => importers.contains(file),
                Sight::Bodies | Sight::Methods | Sight::Everywhere => {
                    self.view.registry().can_import(file, &ripple.file)
                }
            };
            for file in self.files_with(word).into_iter().filter(can_see) {
                let further = self.parts(file).and_then(|parts| self.follow(&ripple, word, file, &parts, difference));
                match further {
                    Some(further) => pending.extend(further.into_iter().filter(|own| seen.insert(own.clone()))),
                    None => {
                        let reason = format!("may use `{word}` as it loads, which changed in {}", ripple.file);
                        difference.whole.entry(file.to_owned()).or_insert(Some(reason));
                    }
                }
            }
        }
    }

    /// Returns the names that `file` declares with this one. `None` if the file may use it in any way.
    fn follow(
        &self,
        ripple: &Ripple,
        word: &str,
        file: &str,
        all: &Parts,
        difference: &mut Difference,
    ) -> Option<Vec<Ripple>> {
        let parts = &all.parts;
        let is_elsewhere = file != ripple.file;
        let means_another = |part: &Part| match part.kind {
            PartKind::Import if ripple.sight == Sight::Importers => {
                !self.targets_of(file, all, part).contains(&ripple.file.as_str())
            }
            PartKind::Import => !self.imports_from_the_repository(file, all, part),
            _ => false,
        };
        // Then only its bodies can mean ours, as in `module.name` or in a string.
        let has_its_own = is_elsewhere && parts.iter().any(|part| part.name == word && means_another(part));
        if has_its_own
            && ![".", "\"", "'"].iter().any(|before| self.view.text(file).contains(&format!("{before}{word}")))
        {
            return Some(Vec::new());
        }
        let is_only_for_bodies = matches!(ripple.sight, Sight::Bodies | Sight::Methods) || has_its_own;
        let reason = format!("names `{word}`, which changed in {}", ripple.file);
        let mut further = Vec::new();
        for (position, part) in parts.iter().enumerate().filter(|(_, part)| part.has_word(word)) {
            let passing_on = |name: &str, sight: Sight| Ripple {
                file: file.to_owned(),
                name: name.to_owned(),
                sight,
                is_gone: false,
                ..ripple.clone()
            };
            let class = Some(&parts[part.parent]).filter(|parent| parent.kind == PartKind::Class);
            match part.kind {
                PartKind::Body if ripple.sight != Sight::Methods => difference.add_body(file, parts, position, &reason),
                PartKind::Function if ripple.sight == Sight::Methods && part.name == word => {
                    difference.add_bodies(file, parts, position, &format!("`{word}` in {} may displace", ripple.file));
                }
                _ if is_only_for_bodies => continue,
                PartKind::Erased => {}
                // A list of exports only has the name.
                PartKind::Value if part.name.starts_with("__") && class.is_none() && !ripple.is_gone => continue,
                // Whoever makes an instance names its class, so an annotation matters only if the name means something else now.
                PartKind::Annotation if !ripple.is_of_a_value => continue,
                PartKind::Annotation if !parts[part.parent].is_active => {
                    difference.add_bodies(file, parts, part.parent, &reason)
                }
                _ if !is_elsewhere && part.name == word && class.is_none() => continue,
                PartKind::Import
                    if ripple.is_gone
                        || part.is_active
                        || (ripple.is_of_a_value && !part.is_private && self.escapes(file)) =>
                {
                    return None;
                }
                PartKind::Import => {
                    further.push(passing_on(&part.name, if part.is_private { Sight::File } else { Sight::Importers }))
                }
                PartKind::Function if !(part.is_active && ripple.is_of_a_value) => {
                    difference.add_bodies(file, parts, position, &reason)
                }
                PartKind::Class | PartKind::Value if !part.is_active => {
                    let owner = if class.is_some() { part.parent } else { position };
                    let is_open = parts[owner].kind == PartKind::Class && !self.is_closed(&parts[owner]);
                    if is_open || (!parts[owner].is_private && self.escapes(file)) {
                        return None;
                    }
                    difference.add_bodies(file, parts, owner, &reason);
                    further.push(passing_on(&parts[owner].name, Sight::Everywhere));
                    further.extend(class.map(|_| passing_on(&part.name, Sight::Bodies)));
                }
                _ => return None,
            }
            if all.is_compiled {
                difference.to_load.insert(file.to_owned());
            }
        }
        Some(further)
    }
}
