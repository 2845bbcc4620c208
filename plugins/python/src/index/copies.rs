//! The copy of a file that pyrefly gets.
//!
//! All files become modules of one package, named after their paths, and each absolute import is rewritten to lead where the
//! import graph says. So no search path is needed, a module has one name, and two projects may both have a `tests`.

use std::borrow::Cow;
use std::fmt::Write;
use std::ops::Range;

use probe_sdk::facts::{Edge, EdgeKind};
use probe_sdk::path;
use ruff_python_stdlib::identifiers::is_identifier;

use super::surface::{ImportForm, ImportSite, Surface};
use crate::modules::place_of;

/// The package that holds the whole repository.
pub(super) const ROOT: &str = "probe_root";
/// It stands before the bytes, in hexadecimal, of a name that is no identifier.
const ESCAPE: &str = "probe_x";
/// Each is replaced by a text of the same length. pyrefly skips the code for other platforms and versions, which it then cannot
/// tell. For a script with inline metadata, it would start a package manager.
const DISGUISES: [(&str, &str); 4] = [
    ("sys.platform", "sys.platfor_"),
    ("sys.version_info", "sys.version_inf_"),
    ("os.name", "os.nam_"),
    ("/// script", "... script"),
];

pub(super) struct Copy {
    /// From the temporary folder.
    pub(super) path: String,
    pub(super) text: String,
    pub(super) original: String,
    /// The bytes of each rewritten import, here and in the original. They are sorted.
    rewritten: Vec<(Range<usize>, Range<usize>)>,
}

impl Copy {
    pub(super) fn new(file: &str, original: String, surface: &Surface, edges: &[Edge]) -> Self {
        let mut disguised = original.clone();
        for (written, disguise) in DISGUISES.iter().filter(|(written, _)| original.contains(written)) {
            disguised = disguised.replace(written, disguise);
        }
        // pyrefly gives no symbols for what is in quotes.
        for &(start, end) in &surface.quoted_annotations {
            let inside = disguised.get(start + 1..end - 1).map(|inside| format!("({inside})"));
            inside.inspect(|annotation| disguised.replace_range(start..end, annotation));
        }

        let mut text = String::with_capacity(disguised.len());
        let mut rewritten = Vec::new();
        let mut copied = 0;
        for site in &surface.imports {
            let Some((before, module)) = disguised.get(copied..site.start).zip(rewrite(site, edges)) else { continue };
            text += before;
            rewritten.push((text.len()..text.len() + module.len(), site.start..site.end));
            text += &module;
            copied = site.end;
        }
        text += disguised.get(copied..).unwrap_or_default();
        let (stem, extension) = file.rsplit_once('.').unwrap_or((file, ""));
        Self { path: format!("{}.{extension}", module_at(stem).replace('.', "/")), text, original, rewritten }
    }

    /// The bytes in the original. A rewritten import is there as a whole or not at all.
    pub(super) fn in_original(&self, bytes: Range<usize>) -> Option<Range<usize>> {
        let start = match self.rewritten[..self.rewritten.partition_point(|(own, _)| own.start <= bytes.start)].last() {
            Some((own, original)) if own.start == bytes.start => return Some(original.clone()),
            Some((own, _)) if own.contains(&bytes.start) => return None,
            _ => self.offset_in_original(bytes.start),
        };
        Some(start..self.offset_in_original(bytes.end))
    }

    fn offset_in_original(&self, offset: usize) -> usize {
        let before = &self.rewritten[..self.rewritten.partition_point(|(own, _)| own.end <= offset)];
        before.last().map_or(offset, |(own, original)| original.end + offset - own.end)
    }
}

/// The edges of one import, less those to the packages on its way. `edges` are the file's.
pub(super) fn edges_of<'a>(site: &ImportSite, edges: &'a [Edge]) -> impl Iterator<Item = &'a Edge> + use<'a> {
    let place = (site.line, site.column);
    let rest = &edges[edges.partition_point(|edge| (edge.line, edge.column) < place)..];
    rest.iter().take_while(move |edge| (edge.line, edge.column) == place).filter(|edge| edge.kind != EdgeKind::Parent)
}

/// What takes the place of the module's name, if the import is absolute and leads into the repository.
pub(super) fn rewrite(site: &ImportSite, edges: &[Edge]) -> Option<String> {
    let edge = edges_of(site, edges).find(|edge| edge.target.is_some()).filter(|_| !site.module.starts_with('.'))?;
    let mut place = match edge.folder() {
        Some(folder) => path::unshown(folder),
        None => place_of(edge.target.as_deref()?),
    };
    // The edge is that of a submodule which the import takes.
    if edge.specifier != site.module {
        place = path::parent(place);
    }
    let module = module_at(place);
    if site.form != ImportForm::Plain {
        return Some(module);
    }
    let (first, _) = site.module.split_once('.').unwrap_or((&site.module, ""));
    let top = path::ancestors(place).nth(site.module.matches('.').count())?;
    Some(if top == place { format!("{module} as {first}") } else { format!("{module}, {} as {first}", module_at(top)) })
}

fn module_at(place: &str) -> String {
    let mut module = ROOT.to_owned();
    for name in place.split('/').filter(|name| !name.is_empty()) {
        module.push('.');
        if is_identifier(name) && !name.starts_with(ESCAPE) {
            module += name;
        } else {
            module += ESCAPE;
            name.bytes().for_each(|byte| _ = write!(module, "{byte:02x}"));
        }
    }
    module
}

/// The [place](place_of) of a module of the copy.
pub(super) fn place_of_module(module: &str) -> Option<String> {
    let names = module.strip_prefix(ROOT)?.split('.').skip(1).map(|name| -> Cow<'_, str> {
        let Some(digits) = name.strip_prefix(ESCAPE) else { return name.into() };
        let byte = |at: usize| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok();
        String::from_utf8_lossy(&Vec::from_iter((0..digits.len()).step_by(2).filter_map(byte))).into_owned().into()
    });
    Some(Vec::from_iter(names).join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_path_has_a_module_that_leads_back_to_it() {
        for place in ["", "src/shop", ".ci/my-tool/class", "größe/a.b", "probe_x41"] {
            let module = module_at(place);
            assert!(module.split('.').all(is_identifier), "{module}");
            assert_eq!(place_of_module(&module).unwrap(), place);
        }
    }
}
