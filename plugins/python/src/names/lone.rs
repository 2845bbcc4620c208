//! The declarations that only code which has their names can use.

use probe_sdk::facts::{EdgeKind, LoneDeclaration};
use probe_sdk::{Role, path};
use rustc_hash::FxHashSet;

use super::Modules;
use crate::layout::Layout;

pub(super) fn find(modules: &Modules<'_>) -> Vec<LoneDeclaration> {
    let mut imported = FxHashSet::default();
    // Whatever loads a module by its name, or hands it on, may look its functions up by theirs.
    let mut looked_into: FxHashSet<&str> = FxHashSet::default();
    for edge in modules.files.iter().flat_map(|(file, _)| &file.imports) {
        match edge.kind {
            EdgeKind::Import => imported.extend(edge.targets()),
            EdgeKind::Dynamic | EdgeKind::Glob | EdgeKind::Path => looked_into.extend(edge.targets()),
            _ => {}
        }
    }
    let is_shipped = |file: &&str| crate::role(file) == Role::Ordinary;
    looked_into.extend(
        modules.handlers.iter().filter(|(_, handlers)| handlers.iter().any(is_shipped)).map(|(module, _)| *module),
    );
    let layout = Layout::read(modules.cx, &modules.index);

    let mut lone = Vec::new();
    for (file, names) in modules.files.iter().filter(|(file, names)| !names.may_have_any && !file.only_declares) {
        let role = crate::role(&file.path);
        if role == Role::Sample || path::file_name(&file.path) == "conftest.py" {
            continue;
        }
        // A module that nothing imports is loaded by a convention, which may also say what its functions are called.
        let is_closed = role == Role::Ordinary && imported.contains(&*file.path) && !looked_into.contains(&*file.path);
        let is_internal = || file.path.split('/').any(is_private) || !is_published(&layout, &file.path);
        for name in names.lone.iter().filter(|name| is_private(name) || (is_closed && is_internal())) {
            lone.push(LoneDeclaration { path: file.path, name: name.clone(), is_folder_private: false });
        }
    }
    lone
}

fn is_private(name: &str) -> bool {
    name.starts_with('_') && !name.starts_with("__")
}

/// The public names of a project that can be installed may have users elsewhere.
fn is_published(layout: &Layout<'_>, file: &str) -> bool {
    let Some(project) = layout.around(file).next() else { return false };
    project.files.iter().any(|manifest| {
        let settings = &layout.manifests[manifest];
        let is_off = |key: &&str| settings.values(key).iter().any(|value| value.as_bool() == Some(false));
        let is_built = manifest.contains("setup.")
            || ["build-system", "tool/poetry"].iter().any(|key| !settings.values(key).is_empty());
        is_built && !["tool/uv/package", "tool/poetry/package-mode"].iter().any(is_off)
    })
}
