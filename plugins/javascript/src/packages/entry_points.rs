//! The files that a manifest offers to the outside, each with its source.

use probe_sdk::{Context, path};
use serde_json::Value;

use crate::packages::slice::EntryPoint;
use crate::project::documents::entries;
use crate::project::{Layout, Manifest};

pub(crate) fn of(cx: &Context, layout: &Layout, manifest: &Manifest) -> Vec<EntryPoint> {
    let mut found = Vec::new();
    let mut add = |field: &str, key: Option<&str>, conditions: &[&str], target: &str| {
        let mut entry = EntryPoint {
            field: field.to_owned(),
            key: key.map(str::to_owned),
            target: target.to_owned(),
            conditions: conditions.iter().map(|name| (*name).to_owned()).collect(),
            source: path::join(manifest.folder(), target).filter(|file| !file.contains('*')).and_then(|file| {
                let mut candidates = ["", ".js", "/index.js"].into_iter().map(|ending| [&file, ending].concat());
                candidates.find_map(|file| layout.source_of(&file).or_else(|| cx.resolve(&file)).map(str::to_owned))
            }),
            ..EntryPoint::default()
        };
        // The conditions of one subpath nearly always lead to the same sources, which are listed once.
        let is_listed = || found.iter().any(|other: &EntryPoint| other.key == entry.key && !other.sources.is_empty());
        if let Some(pattern) = path::join(manifest.folder(), target).filter(|file| file.contains('*') && !is_listed()) {
            entry.sources = layout.sources_of_pattern(manifest, &pattern).into_iter().map(str::to_owned).collect();
        }
        found.push(entry);
    };
    for (field, shown) in
        [("main", "main"), ("module", "module"), ("types", "types"), ("typings", "types"), ("browser", "browser")]
    {
        manifest.json[field].as_str().into_iter().for_each(|target| add(shown, None, &[], target));
    }
    commands(manifest).for_each(|(command, target)| add("bin", Some(command), &[], target));
    walk(&manifest.json["exports"], ".", &[], &mut |subpath, conditions, target| {
        add("exports", Some(subpath), conditions, target)
    });
    found
}

/// The commands that a package installs, each with its file.
pub(crate) fn commands(manifest: &Manifest) -> impl Iterator<Item = (&str, &str)> {
    let only = manifest.name().map(path::file_name).zip(manifest.json["bin"].as_str());
    only.into_iter()
        .chain(entries(&manifest.json["bin"]).filter_map(|(name, file)| Some((name.as_str(), file.as_str()?))))
}

fn walk(value: &Value, subpath: &str, conditions: &[&str], visit: &mut dyn FnMut(&str, &[&str], &str)) {
    value.as_str().into_iter().for_each(|target| visit(subpath, conditions, target));
    value.as_array().into_iter().flatten().for_each(|alternative| walk(alternative, subpath, conditions, visit));
    for (key, inner) in entries(value) {
        if key.starts_with('.') {
            walk(inner, key, conditions, visit);
        } else {
            walk(inner, subpath, &[conditions, &[key.as_str()]].concat(), visit);
        }
    }
}
