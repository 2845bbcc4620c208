//! Attributes the edits to some files to functions. Whatever cannot be attributed is left to the graph.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::parts::{Part, PartKind, Parts};
use probe_sdk::path;
use rustc_hash::FxHashMap;

use super::code::Code;
use super::ripple::{Ripple, Sight};

/// What a change amounts to.
#[derive(Default)]
pub(super) struct Difference {
    /// Every path that differs.
    pub(super) edited: BTreeSet<String>,
    /// Those of them that came or went.
    pub(super) added_or_deleted: BTreeSet<String>,
    /// The edited files whose changes are attributed.
    pub(super) attributed: BTreeSet<String>,
    /// The files that count as changed as a whole. One that was not edited has the reason.
    pub(super) whole: BTreeMap<String, Option<String>>,
    /// By file and key, the bodies that count as changed.
    pub(super) bodies: BTreeMap<String, BTreeMap<u32, ChangedBody>>,
    pub(super) new_imports: Vec<NewImport>,
    /// The files that may no longer load or compile. Some test must try.
    pub(super) to_load: BTreeSet<String>,
}

/// A file that another loads by a new import, directly or not.
pub(super) struct NewImport {
    pub(super) by: String,
    pub(super) target: String,
}

pub(super) struct ChangedBody {
    /// Of the function, or of the declaration around one without a name.
    pub(super) name: String,
    /// `None` if it is gone.
    pub(super) line: Option<u32>,
    /// Continues "which".
    pub(super) reason: String,
}

/// One path that differs.
pub(super) struct Edit {
    pub(super) path: String,
    pub(super) was_there: bool,
    /// It is known not to have been there.
    pub(super) is_new: bool,
    /// `None` if they are not known.
    pub(super) earlier: Option<Vec<Part>>,
}

impl Difference {
    pub(super) fn of(edits: Vec<Edit>, code: &Code<'_>) -> Self {
        let mut difference = Self::default();
        let mut ripples = Vec::new();
        for edit in edits {
            let is_there = code.view.is_listed(&edit.path);
            let present = code.parts(&edit.path).filter(|_| is_there && !code.now.is_read_as_data(&edit.path));
            // What does not compile breaks every test that links it.
            let parses = || {
                code.view
                    .session()
                    .parse(&edit.path, &code.view.text(&edit.path))
                    .is_none_or(|tree| !tree.root_node().has_error())
            };
            let present = present.filter(|parts| !parts.is_compiled || parses());
            // A new file of a package only adds declarations to it.
            let joins_a_package = edit.is_new && present.as_ref().is_some_and(|parts| parts.is_compiled);
            let earlier = if joins_a_package {
                code.view.parts_of(&edit.path, "").map(|parts| parts.parts)
            } else {
                edit.earlier
            };
            let attributed = earlier.as_deref().zip(present).and_then(|(earlier, present)| {
                Comparison { file: &edit.path, earlier, present: &present, code, difference: &mut difference }.run()
            });
            match attributed {
                Some(own) => {
                    ripples.extend(own);
                    difference.attributed.insert(edit.path.clone());
                }
                None => _ = difference.whole.insert(edit.path.clone(), None),
            }
            if is_there != edit.was_there {
                difference.added_or_deleted.insert(edit.path.clone());
            }
            difference.edited.insert(edit.path);
        }
        difference.attribute_new_modules(code);
        code.spread(ripples, &mut difference);
        difference
    }

    /// A new file that only declares, and that only new imports load, changes nothing but the functions which use it.
    fn attribute_new_modules(&mut self, code: &Code<'_>) {
        for file in self.added_or_deleted.iter().filter(|file| code.view.is_listed(file)) {
            let is_new = |importer: &str| {
                self.added_or_deleted.contains(importer)
                    || self.new_imports.iter().any(|own| own.by == importer && own.target == *file)
            };
            let is_imported = self.new_imports.iter().any(|own| own.target == *file) && code.is_quiet(file);
            if is_imported && code.edges_to(file).all(|(importer, _)| is_new(importer)) && !code.escapes(file) {
                self.whole.remove(file);
            }
        }
    }

    /// Counts the bodies at and inside the part at `position` as changed.
    pub(super) fn add_bodies(&mut self, file: &str, parts: &[Part], position: usize, reason: &str) {
        let inside = parts[position + 1..].iter().take_while(|part| part.parent >= position);
        for (offset, part) in [&parts[position]].into_iter().chain(inside).enumerate() {
            if part.kind == PartKind::Body {
                self.add_body(file, parts, position + offset, reason);
            }
        }
    }

    pub(super) fn add_body(&mut self, file: &str, parts: &[Part], position: usize, reason: &str) {
        let around = std::iter::successors(Some(position), |&own| (own > 0).then(|| parts[own].parent));
        let name = around.map(|own| &parts[own].name).find(|name| !name.is_empty()).cloned().unwrap_or_default();
        let line = Some(parts[position].lines.0).filter(|&line| line > 0);
        let bodies = self.bodies.entry(file.to_owned()).or_default();
        bodies.entry(parts[position].key).or_insert(ChangedBody { name, line, reason: reason.to_owned() });
    }
}

/// The two versions of one file.
struct Comparison<'a> {
    file: &'a str,
    earlier: &'a [Part],
    present: &'a Parts,
    code: &'a Code<'a>,
    difference: &'a mut Difference,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum How {
    Added,
    Edited,
    Removed,
}

impl Comparison<'_> {
    /// Returns the names whose users are affected too. `None` if the change cannot be attributed.
    fn run(mut self) -> Option<Vec<Ripple>> {
        let present = &self.present.parts[..];
        let [earlier_keys, present_keys] = [self.earlier, present]
            .map(|parts| FxHashMap::from_iter(parts.iter().enumerate().map(|(position, part)| (part.key, position))));
        // A declaration that has moved may now run before or after something that depends on it.
        let order = |parts: &[Part], others: &FxHashMap<u32, usize>| -> Vec<(u32, u32)> {
            let has_a_place = |part: &&Part| {
                !matches!(part.kind, PartKind::Body | PartKind::Annotation | PartKind::Erased)
                    && others.contains_key(&part.key)
            };
            parts.iter().filter(has_a_place).map(|part| (part.key, part.offset)).collect()
        };
        if order(self.earlier, &present_keys) != order(present, &earlier_keys) {
            return None;
        }
        let mut ripples = Vec::new();
        for (position, part) in present.iter().enumerate() {
            match earlier_keys.get(&part.key).map(|&own| &self.earlier[own]) {
                Some(earlier) if earlier.digest == part.digest => {}
                Some(earlier)
                    if earlier.is_active || (earlier.module != part.module && !self.keeps_module(earlier)) =>
                {
                    return None;
                }
                Some(_) => self.attribute(present, position, How::Edited, &mut ripples)?,
                None => self.attribute(present, position, How::Added, &mut ripples)?,
            }
        }
        for (position, _) in self.earlier.iter().enumerate().filter(|(_, part)| !present_keys.contains_key(&part.key)) {
            self.attribute(self.earlier, position, How::Removed, &mut ripples)?;
        }
        Some(ripples)
    }

    fn attribute(&mut self, parts: &[Part], position: usize, how: How, ripples: &mut Vec<Ripple>) -> Option<()> {
        let part = &parts[position];
        let is_compiled = self.present.is_compiled;
        if is_compiled || !(part.kind == PartKind::Body || part.is_literal) {
            self.difference.to_load.insert(self.file.to_owned());
        }
        let ripple = |name: &str, sight: Sight, is_of_a_value: bool| Ripple {
            file: self.file.to_owned(),
            name: name.to_owned(),
            sight,
            is_of_a_value,
            is_gone: how == How::Removed,
        };
        let class = Some(&parts[part.parent]).filter(|parent| parent.kind == PartKind::Class);
        let can_escape = || !part.is_private && self.code.escapes(self.file);
        match part.kind {
            PartKind::Erased => return Some(()),
            PartKind::Annotation => {
                let function = parts[part.parent].key;
                // The annotations of a function that came or went are covered by that.
                return match self.present.parts.iter().position(|own| own.key == function) {
                    Some(position) if self.earlier.iter().any(|own| own.key == function) => {
                        self.attribute(&self.present.parts, position, How::Edited, ripples)
                    }
                    _ => Some(()),
                };
            }
            PartKind::Body => {
                self.difference.add_body(self.file, parts, position, "changed");
                return Some(());
            }
            _ if part.is_active => return None,
            PartKind::Import => {
                self.attribute_import(part, &parts[part.parent], how)?;
                // Nothing else can have used a name that was not there.
                ripples.push(ripple(
                    &part.name,
                    if how == How::Added { Sight::File } else { Sight::Importers },
                    how != How::Added,
                ));
            }
            // A compiler may reject its users.
            PartKind::Function if is_compiled && how != How::Added => return None,
            PartKind::Value if is_compiled && how != How::Added && class.is_some() => return None,
            // A new method can make its type satisfy an interface.
            PartKind::Function if let [receiver] = &part.bases[..] => {
                ripples.push(ripple(receiver, Sight::Everywhere, false))
            }
            // Callers that were given a mock have not executed it.
            PartKind::Function if how == How::Edited && class.is_none() => {
                ripples.push(ripple(&part.name, Sight::Everywhere, false))
            }
            PartKind::Function if how == How::Edited => {
                let is_special = part.name.starts_with("__") || part.name == "constructor";
                ripples.push(ripple(
                    class.filter(|_| is_special).map_or(&part.name, |class| &class.name),
                    Sight::Bodies,
                    false,
                ));
            }
            PartKind::Function | PartKind::Value if let Some(class) = class => {
                self.attribute_member(part, class.key, ripples)?
            }
            PartKind::Class if !part.bases.is_empty() || class.is_some() || how != How::Added => return None,
            PartKind::Function | PartKind::Class | PartKind::Value if !can_escape() => {
                let sight = if how == How::Added && part.is_private { Sight::File } else { Sight::Everywhere };
                ripples.push(ripple(&part.name, sight, how != How::Added && part.kind == PartKind::Value));
            }
            _ => return None,
        }
        self.difference.add_bodies(self.file, parts, position, "changed");
        Some(())
    }

    /// For a method that came or went, and for a field. Only a test that has an instance of the class can notice.
    fn attribute_member(&mut self, member: &Part, class_key: u32, ripples: &mut Vec<Ripple>) -> Option<()> {
        let parts = &self.present.parts;
        let was_there = self.earlier.iter().any(|own| own.key == class_key);
        // The members of a class that came or went are covered by that.
        let Some(position) = parts.iter().position(|own| own.key == class_key).filter(|_| was_there) else {
            return Some(());
        };
        let class = &parts[position];
        let is_of_a_value = member.kind == PartKind::Value;
        let mut add = |name: &str, sight: Sight| {
            ripples.push(Ripple {
                file: self.file.to_owned(),
                name: name.to_owned(),
                sight,
                is_of_a_value,
                is_gone: false,
            });
        };
        let is_a_helper = member.is_private && member.is_named && !is_of_a_value;
        if is_a_helper {
            add(&member.name, Sight::Bodies);
        } else if self.code.escapes(self.file) || !self.code.is_closed(class) {
            return None;
        } else {
            add(&class.name, Sight::Everywhere);
        }
        if !class.bases.is_empty() {
            add(&member.name, if is_of_a_value { Sight::Bodies } else { Sight::Methods });
        }
        if !is_a_helper || !class.bases.is_empty() {
            let reason = format!("is in `{}`, whose `{}` changed", class.name, member.name);
            self.difference.add_bodies(self.file, parts, position, &reason);
        }
        Some(())
    }

    /// `statement` is the part around the import.
    fn attribute_import(&mut self, import: &Part, statement: &Part, how: How) -> Option<()> {
        // An import that nothing names is there for its effect, or for other files. A compiler would not allow that.
        if !import.is_named && !self.present.is_compiled {
            return None;
        }
        if how == How::Removed {
            return self.keeps_module(import).then_some(());
        }
        let edges = self.code.now.imports.file(self.file).into_iter().flat_map(|file| &file.imports);
        for edge in edges.filter(|edge| statement.has_line(edge.line)) {
            if self.code.may_close_a_cycle(self.file, edge) {
                return None;
            }
            for target in edge.targets().last().into_iter().flat_map(|target| self.code.loaded_with(target)) {
                self.difference.new_imports.push(NewImport { by: self.file.to_owned(), target: target.to_owned() });
            }
        }
        Some(())
    }

    /// Whether all that an earlier import loaded is still loaded, as far as that matters. Its name may have been a module's.
    fn keeps_module(&self, import: &Part) -> bool {
        let is_a_module = |file: &probe_sdk::facts::File| {
            path::extension(&file.path) == path::extension(self.file)
                && self.code.module_name(&file.path) == import.name
        };
        let has_submodules = self.code.view.registry().language_of(self.file).is_some_and(|own| own.has_dotted_modules);
        let is_still_imported = self.present.parts.iter().any(|part| part.module == import.module);
        import.is_harmless
            || (is_still_imported && !(has_submodules && self.code.now.imports.files.iter().any(is_a_module)))
    }
}
