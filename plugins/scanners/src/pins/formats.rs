//! The names and versions in the lockfiles that no language's plugin reads in full. The repository's own packages are left out.

use probe_formats::yaml::entries;
use probe_sdk::text;
use serde_json::Value;

use super::Pin;
use crate::ecosystems::PYLOCK;
use crate::{items, string};

/// `None` if `content` is not in that format.
pub(super) fn read(format: &str, content: &str) -> Option<Vec<Pin>> {
    let json = || serde_json::from_str::<Value>(content).ok();
    let toml = || toml::from_str::<Value>(content).ok();
    match format {
        "Cargo.lock" => Some(named(&toml()?["package"], |package| package["source"].is_string())),
        "uv.lock" | "poetry.lock" | "pdm.lock" => Some(named(&toml()?["package"], is_from_outside)),
        PYLOCK => {
            toml().filter(|lock| lock["lock-version"].is_string()).map(|lock| named(&lock["packages"], is_from_outside))
        }
        "Pipfile.lock" => Some(of_pipenv(&json()?)),
        "composer.lock" => Some(of_composer(&json()?)),
        "packages.lock.json" => Some(of_nuget(&json()?)),
        "Gemfile.lock" => Some(of_bundler(content)),
        "gradle.lockfile" => Some(text::lines(content).filter_map(of_gradle).collect()),
        "mix.lock" => Some(text::lines(content).filter_map(of_mix).collect()),
        "pubspec.lock" => Some(of_pub(content)),
        _ => None,
    }
}

fn named(list: &Value, is_wanted: impl Fn(&Value) -> bool) -> Vec<Pin> {
    let wanted = items(list).filter(|package| is_wanted(package));
    wanted.map(|package| Pin::new(string(&package["name"]), string(&package["version"]))).collect()
}

/// Each of Python's tools has its own word for a package in a folder.
fn is_from_outside(package: &Value) -> bool {
    let source = &package["source"];
    let has_folder =
        |table: &Value| ["directory", "editable", "path", "virtual"].iter().any(|key| !table[key].is_null());
    let is_editable_clone = package["git"].is_string();
    is_editable_clone || !(has_folder(package) || has_folder(source) || source["type"] == "directory")
}

/// Besides `default` and `develop`, it has a table for each category of packages.
fn of_pipenv(lock: &Value) -> Vec<Pin> {
    let mut pins = Vec::new();
    for (_, category) in entries(lock).filter(|(name, _)| *name != "_meta") {
        for (name, package) in entries(category).filter(|(_, package)| is_from_outside(package)) {
            pins.push(Pin::new(name, string(&package["version"]).trim_start_matches('=')));
        }
    }
    pins
}

fn of_composer(lock: &Value) -> Vec<Pin> {
    let is_from_outside = |package: &Value| package["dist"]["type"] != "path";
    [named(&lock["packages"], is_from_outside), named(&lock["packages-dev"], is_from_outside)].concat()
}

fn of_nuget(lock: &Value) -> Vec<Pin> {
    let mut pins = Vec::new();
    for (_, framework) in entries(&lock["dependencies"]) {
        for (name, package) in entries(framework).filter(|(_, package)| package["type"] != "Project") {
            pins.push(Pin::new(name, string(&package["resolved"])));
        }
    }
    pins
}

/// A gem is a line such as `    nokogiri (1.16.0-x86_64-linux)`, in a section that names its source.
fn of_bundler(content: &str) -> Vec<Pin> {
    let mut pins = Vec::new();
    let mut section = "";
    for line in text::lines(content) {
        if !line.starts_with(' ') {
            section = line;
        }
        let Some(gem) = line.strip_prefix("    ").filter(|gem| !gem.starts_with(' ')) else { continue };
        if let ("GEM" | "GIT", Some((name, version))) = (section, gem.split_once(" (")) {
            pins.push(Pin::new(name, version.split(['-', ')']).next().unwrap_or_default()));
        }
    }
    pins
}

/// `group:name:version=configurations`
fn of_gradle(line: &str) -> Option<Pin> {
    let coordinates = line.split(['#', '=']).next()?;
    let (name, version) = coordinates.trim().rsplit_once(':')?;
    Some(Pin::new(name, version))
}

/// `"alias": {:hex, :name, "version", …}`, or `"name": {:git, …}`
fn of_mix(line: &str) -> Option<Pin> {
    let (key, entry) = line.split_once("{:")?;
    let mut fields = entry.split(',').map(|field| field.trim().trim_matches([':', '"']));
    if fields.next()? == "hex" {
        return Some(Pin::new(fields.next()?, fields.next()?));
    }
    Some(Pin::new(key.split('"').nth(1)?, ""))
}

/// pub writes each package's keys in the order of the alphabet, so its source comes before its version.
fn of_pub(content: &str) -> Vec<Pin> {
    let mut pins = Vec::new();
    let mut name = "";
    let mut source = "";
    for line in text::lines(content) {
        let Some((key, value)) = line.split_once(':') else { continue };
        let value = value.trim().trim_matches('"');
        match key.strip_prefix("  ") {
            Some("  source") => source = value,
            Some("  version") if matches!(source, "hosted" | "git") => pins.push(Pin::new(name, value)),
            Some(package) if !package.starts_with(' ') => name = package.trim_matches('"'),
            _ => {}
        }
    }
    pins
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_format_gives_the_packages_from_outside() {
        let cases = [
            (
                "Cargo.lock",
                "[[package]]\nname='own'\nversion='1'\n[[package]]\nname='a'\nversion='2'\nsource='registry+r'",
                "a 2",
            ),
            ("uv.lock", "[[package]]\nname='own'\nsource={editable='.'}\n[[package]]\nname='a'\nversion='2'", "a 2"),
            (
                PYLOCK,
                "lock-version='1.0'\n[[packages]]\nname='own'\ndirectory={path='.'}\n[[packages]]\nname='a'\nvcs={}",
                "a ",
            ),
            ("Pipfile.lock", r#"{"_meta":{"hash":{}},"docs":{"a":{"version":"==2"},"own":{"path":"."}}}"#, "a 2"),
            (
                "composer.lock",
                r#"{"packages":[{"name":"own","dist":{"type":"path"}}],"packages-dev":[{"name":"a/b","version":"v2"}]}"#,
                "a/b v2",
            ),
            (
                "packages.lock.json",
                r#"{"dependencies":{"net8.0":{"A":{"resolved":"2"},"Own":{"type":"Project"}}}}"#,
                "A 2",
            ),
            ("Gemfile.lock", "PATH\n  specs:\n    own (1)\n\nGEM\n  specs:\n    a (2-java)\n      b (>= 1)\n", "a 2"),
            ("gradle.lockfile", "# note: generated\ng:a:2=runtime\nempty=test", "g:a 2"),
            ("mix.lock", "%{\n  \"alias\": {:hex, :a, \"2\", \"0\", [:mix], [{:b, \"~> 1\"}]},\n}", "a 2"),
            (
                "pubspec.lock",
                "packages:\n  a:\n    source: hosted\n    version: \"2\"\n  own:\n    source: path\n    version: \"1\"",
                "a 2",
            ),
        ];
        for (format, content, expected) in cases {
            let pins = read(format, content).unwrap();
            assert_eq!(
                Vec::from_iter(pins.iter().map(|pin| format!("{} {}", pin.name, pin.version))),
                [expected],
                "{format}"
            );
        }
        assert!(read(PYLOCK, "[[packages").is_none());
    }
}
