//! The scripts of each package.json, run by the package manager whose lockfile covers it.

use probe_sdk::facts::{PackageScripts, Script, Scripts};
use probe_sdk::prelude::*;
use probe_sdk::{BlindSpotKind, path, text};

use crate::packages::slice::{Package, Packages};

struct JsScripts;

register!(JsScripts);

impl Probe for JsScripts {
    const INFO: ProbeInfo = ProbeInfo::new("js-scripts", "a", "The scripts of each package.json")
        .requires(&[Packages::ID])
        .provides(&[Scripts::KIND])
        .part_of(Packages::ID);
    type Config = NoConfig;
    type Slice = Scripts;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<Scripts>, ProbeError> {
        let all = cx.slice::<Packages>(Packages::ID)?;
        let hidden = cx.hidden(&Select::names(["package.json"]));
        let is_incomplete = all.packages.iter().any(|package| package.malformed)
            || hidden.iter().any(|spot| spot.blind_kind() != Some(BlindSpotKind::Submodule));
        let packages: Vec<_> =
            all.packages.iter().map(|package| of_package(package, manager_of(package, &all))).collect();
        let summary = text::count(packages.iter().map(|package| package.scripts.len()).sum(), "script");
        Ok(Outcome::new(Scripts { packages, is_incomplete }).summary(summary))
    }
}

fn of_package(package: &Package, manager: &str) -> PackageScripts {
    let mut scripts = Vec::new();
    for (name, command) in &package.scripts {
        // The package manager itself runs `install`, and `npm init` writes a test that only fails.
        let is_for_people = name != "install" && !command.contains("no test specified");
        scripts.push(Script { name: name.clone(), command: command.clone(), is_for_people });
    }
    let has_own_lockfile =
        package.lockfile.as_deref().is_some_and(|lockfile| path::parent(lockfile) == package.folder());
    PackageScripts {
        manifest: package.manifest.as_str().into(),
        runner: format!("{manager} run"),
        install: has_own_lockfile.then(|| format!("{manager} install")),
        scripts,
    }
}

fn manager_of<'a>(package: &Package, packages: &'a Packages) -> &'a str {
    let manager = match package.lockfile.as_deref().map(path::file_name) {
        Some(lockfile) => ["pnpm", "yarn", "bun"].into_iter().find(|manager| lockfile.starts_with(manager)),
        None => packages.package_manager.as_ref().map(|manager| manager.name.as_str()),
    };
    manager.unwrap_or("npm")
}
