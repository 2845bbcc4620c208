//! The files that describe a project or configure its tests. Each format is read into the shape of a pyproject.toml.

mod ini;
mod requirements;

use std::collections::BTreeMap;

use probe_formats::requirements::{Requirement, normalized};
use probe_sdk::{Context, ReadError, path, text};
use toml::{Table, Value};

pub(crate) use self::requirements::{is_requirements_file, requirements_folder};
use crate::PYTHON;
use crate::syntax::Parse;

/// Those that make their folder a project, the one that speaks for it first.
pub(crate) const PROJECT_FILES: [&str; 4] = ["pyproject.toml", "setup.cfg", "setup.py", "Pipfile"];

/// The keys whose strings are source roots. In these paths, `*` is every entry of a table.
const ROOT_KEYS: [&str; 9] = [
    "tool/setuptools/packages/find/where",
    "tool/poetry/packages/from",
    "tool/hatch/build/targets/wheel/sources",
    "tool/hatch/build/sources",
    "tool/hatch/build/targets/wheel/dev-mode-dirs",
    "tool/hatch/build/dev-mode-dirs",
    "tool/pdm/build/package-dir",
    "tool/maturin/python-source",
    "tool/uv/build-backend/module-root",
];
/// The keys whose strings are the folders of packages, and so lie in source roots.
const PACKAGE_KEYS: [&str; 3] =
    ["tool/hatch/build/targets/wheel/packages", "tool/hatch/build/packages", "tool/scikit-build/wheel/packages"];
/// The keys whose strings are requirements.
pub(crate) const REQUIREMENT_KEYS: [&str; 5] = [
    "project/dependencies",
    "project/optional-dependencies/*",
    "dependency-groups/*",
    "tool/uv/dev-dependencies",
    "tool/pdm/dev-dependencies/*",
];
/// The tables that have an entry for each requirement.
pub(crate) const REQUIREMENT_TABLES: [&str; 6] = [
    "tool/poetry/dependencies",
    "tool/poetry/dev-dependencies",
    "tool/poetry/group/*/dependencies",
    "tool/uv/sources",
    "packages",
    "dev-packages",
];
const SCRIPT_TABLES: [&str; 5] = [
    "project/scripts",
    "project/gui-scripts",
    "project/entry-points/console_scripts",
    "project/entry-points/gui_scripts",
    "tool/poetry/scripts",
];
const PLUGIN_TABLES: [&str; 2] = ["project/entry-points/*", "tool/poetry/plugins/*"];

#[derive(Default)]
pub(crate) struct Manifest {
    pub(crate) table: Table,
    /// The line of a mistake, and its cause. What comes before it may still have been read.
    pub(crate) mistake: Option<(u32, String)>,
}

impl Manifest {
    pub(crate) fn read(cx: &Context, file: &str) -> Result<Self, ReadError> {
        if !PYTHON.has_file(file) {
            return Ok(Self::parse(file, &cx.read_text(file)?));
        }
        let script = cx.extract_shared(&Parse, &[file]).remove(0)?;
        Ok(Self { table: script.setup.clone(), mistake: None })
    }

    /// For any but a setup.py.
    pub(crate) fn parse(file: &str, content: &str) -> Self {
        let name = path::file_name(file);
        match path::extension(name) {
            "cfg" | "ini" => ini::parse(name, content),
            "txt" | "in" => Self { table: requirements::parse(content), mistake: None },
            _ => {
                let mut manifest = parse_toml(content);
                if name.ends_with("pytest.toml") {
                    let settings = manifest.table.remove("pytest").unwrap_or(Table::new().into());
                    insert(&mut manifest.table, "tool/pytest", settings);
                }
                manifest
            }
        }
    }

    /// The values at a path of keys. Each array on the way, and at its end, stands for its elements.
    pub(crate) fn values(&self, keys: &str) -> Vec<&Value> {
        let (first, rest) = keys.split_once('/').unwrap_or((keys, ""));
        let mut values: Vec<&Value> = self.table.get(first).into_iter().flat_map(elements).collect();
        for key in rest.split_terminator('/') {
            let entries = values.into_iter().filter_map(Value::as_table).flatten();
            values =
                entries.filter(|(name, _)| key == "*" || *name == key).flat_map(|(_, value)| elements(value)).collect();
        }
        values
    }

    pub(crate) fn strings<'a>(&'a self, keys: &[&str]) -> Vec<&'a str> {
        keys.iter().flat_map(|keys| self.values(keys)).filter_map(Value::as_str).collect()
    }

    fn entries<'a>(&'a self, keys: &[&str]) -> Vec<(&'a String, &'a Value)> {
        keys.iter().flat_map(|keys| self.values(keys)).filter_map(Value::as_table).flatten().collect()
    }

    pub(crate) fn name(&self) -> Option<String> {
        self.strings(&["project/name", "tool/poetry/name", "tool/flit/metadata/module"])
            .first()
            .map(|name| normalized(name))
    }

    /// Folders from the manifest's own. Each has the dotted name of the package that it is, which is empty for a source root.
    pub(crate) fn roots(&self) -> Vec<(&str, &str)> {
        let mapped = self.entries(&["tool/setuptools/package-dir"]).into_iter();
        let mut roots: Vec<_> =
            mapped.filter_map(|(package, folder)| Some((package.as_str(), folder.as_str()?))).collect();
        roots.extend(self.strings(&ROOT_KEYS).into_iter().map(|folder| ("", folder)));
        roots.extend(
            self.strings(&PACKAGE_KEYS).into_iter().map(|folder| ("", path::parent(folder.trim_end_matches('/')))),
        );
        let rewritten = self.entries(&ROOT_KEYS).into_iter();
        roots.extend(rewritten.filter_map(|(folder, package)| Some((package.as_str()?, folder.as_str()))));
        roots
    }

    /// Each distribution that it requires, by the normalised name, with the versions that it pins.
    pub(crate) fn requirements(&self) -> BTreeMap<String, Vec<String>> {
        self.requirements_in(&REQUIREMENT_KEYS, &REQUIREMENT_TABLES)
    }

    /// The same without the groups for development. Extras count, since users install them.
    pub(crate) fn requirements_for_users(&self) -> BTreeMap<String, Vec<String>> {
        let tables = ["tool/poetry/dependencies", "tool/poetry/group/main/dependencies", "packages"];
        self.requirements_in(&["project/dependencies", "project/optional-dependencies/*"], &tables)
    }

    fn requirements_in(&self, keys: &[&str], tables: &[&str]) -> BTreeMap<String, Vec<String>> {
        let mut found: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for line in self.strings(keys) {
            if let Some(Requirement { name, pin }) = Requirement::parse(line) {
                found.entry(name).or_default().extend(pin);
            }
        }
        for (name, value) in self.entries(tables).into_iter().filter(|(name, _)| *name != "python") {
            let versions = value.get("version").unwrap_or(value).as_str().unwrap_or_default();
            let pin = Requirement::parse(&format!("{name} {versions}")).and_then(|requirement| requirement.pin);
            found.entry(normalized(name)).or_default().extend(pin);
        }
        found
    }

    /// The folders of the projects that it installs by path, from the manifest's own.
    pub(crate) fn local_requirements(&self) -> Vec<&str> {
        let mut folders = self.strings(&["paths"]);
        folders
            .extend(self.entries(&REQUIREMENT_TABLES).into_iter().filter_map(|(_, value)| value.get("path")?.as_str()));
        folders
    }

    /// Each command's name, and its `module:function`.
    pub(crate) fn scripts(&self) -> Vec<(&str, &str)> {
        let entries = self.entries(&SCRIPT_TABLES).into_iter();
        entries.filter_map(|(name, target)| Some((name.as_str(), target.as_str()?))).collect()
    }

    /// The `module:function` of every script and plugin.
    pub(crate) fn entry_points(&self) -> Vec<&str> {
        let mut targets: Vec<&str> = self.scripts().into_iter().map(|(_, target)| target).collect();
        targets.extend(self.entries(&PLUGIN_TABLES).into_iter().filter_map(|(_, target)| target.as_str()));
        targets.sort_unstable();
        targets.dedup();
        targets
    }

    pub(crate) fn has_pytest_settings(&self) -> bool {
        !self.values("tool/pytest").is_empty()
    }

    pub(crate) fn pytest_settings(&self) -> Vec<(&String, &Value)> {
        self.entries(&["tool/pytest", "tool/pytest/ini_options"])
    }
}

/// The module of an entry point such as `a.b:main [extra]`.
pub(crate) fn entry_point_module(target: &str) -> &str {
    target.split([':', '[']).next().unwrap_or_default().trim()
}

fn parse_toml(content: &str) -> Manifest {
    let error = match content.parse() {
        Ok(table) => return Manifest { table, mistake: None },
        Err(error) => error as toml::de::Error,
    };
    let offset = error.span().map_or(0, |span| span.start);
    // The tables before the one with the mistake are still good.
    let intact = content.get(..offset).and_then(|before| before.rfind("\n[")).unwrap_or(0);
    let line = text::Positions::new(content).at(offset).0;
    Manifest { table: content[..intact].parse().unwrap_or_default(), mistake: Some((line, error.message().to_owned())) }
}

pub(crate) fn elements(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// Sets the value at a path of keys.
pub(crate) fn insert(table: &mut Table, keys: &str, value: impl Into<Value>) {
    let Some((first, rest)) = keys.split_once('/') else {
        table.insert(keys.to_owned(), value.into());
        return;
    };
    if let Value::Table(inner) = table.entry(first).or_insert(Table::new().into()) {
        insert(inner, rest, value);
    }
}

/// A table from lines of the form `key = value`.
pub(crate) fn table_of_lines<'a>(lines: impl IntoIterator<Item = &'a str>) -> Table {
    let pairs = lines.into_iter().filter_map(|line| line.split_once('='));
    pairs.map(|(key, value)| (key.trim().to_owned(), value.trim().into())).collect()
}
