//! `housekeeping`: the files that no test run reads, such as release notes, licences and workflows that run no tests.

mod workflows;

use probe_sdk::facts::Influences;
use probe_sdk::prelude::*;
use probe_sdk::{Change, Globs, Impact, path, text};

use crate::housekeeping::workflows::Workflows;

/// In any folder, as in probe.toml. Configs that a compiler, a bundler or a package manager reads are not among them.
const HOUSEKEEPING: [&str; 21] = [
    "{.changeset,.changes,changelog.d,newsfragments,.release-notes}",
    "{CHANGELOG,CHANGES,HISTORY,RELEASE_NOTES}{.txt,.rst,.json}",
    "{CHANGELOG,CHANGES,HISTORY,LICENSE,LICENCE,COPYING,NOTICE,AUTHORS,CONTRIBUTORS,PATENTS}",
    "{LICENSE,LICENCE,license,COPYING,NOTICE,AUTHORS,CONTRIBUTORS,PATENTS}{.txt,.rst,-MIT,-APACHE}",
    "{CODEOWNERS,CITATION.cff,FUNDING.json,funding.json,.all-contributorsrc,.mailmap,.git-blame-ignore-revs}",
    "/.github/{ISSUE_TEMPLATE,DISCUSSION_TEMPLATE,PULL_REQUEST_TEMPLATE,codeql}",
    "/.github/*.{png,svg,jpg,gif}",
    "/.github/{FUNDING,actionlint,auto_assign,codecov,config,dependabot,labeler,labels,lock,mergify}.{yml,yaml,json}",
    "/.github/{pr-labeler,release,release-drafter,secret_scanning,semantic,settings,stale,zizmor}.{yml,yaml,json}",
    "{renovate.json,renovate.json5,.renovaterc,.renovaterc.json,.kodiak.toml,.mergify.yml,.coderabbit.yaml}",
    "{release-please-config.json,.release-please-manifest.json,.releaserc*,.release-it.*,cliff.toml}",
    "{codecov.yml,.codecov.yml,.coveralls.yml,sonar-project.properties,.snyk,socket.yml,crowdin.yml}",
    "{.vscode,.idea,.zed,.cursor,.claude,.devcontainer,.husky,*.code-workspace,.cursorrules,.gitpod.yml}",
    "{.editorconfig,.gitignore,.dockerignore,.npmignore,.*lintignore,.prettierignore}",
    "{.prettierrc*,prettier.config.*,.oxfmtrc*,dprint.json,biome.json,biome.jsonc}",
    "{.eslintrc*,eslint.config.*,.oxlintrc*,.stylelintrc*,stylelint.config.*,.markdownlint*}",
    "{commitlint.config.*,.commitlintrc*,.lintstagedrc*,lint-staged.config.*,lefthook.yml,.pre-commit-config.yaml}",
    "{cspell.json,.cspell.json,cspell.config.*,.typos.toml,_typos.toml}",
    "{knip.json,knip.jsonc,knip.ts,knip.config.*}",
    "{ruff.toml,.ruff.toml,.flake8,.pylintrc,pylintrc,mypy.ini,.mypy.ini,pyrightconfig.json,.readthedocs.{yml,yaml}}",
    "{.golangci.{yml,yaml,toml,json},.goreleaser.{yml,yaml},staticcheck.conf}",
];
/// In these, any file may be what a test reads or copies.
const DATA: [&str; 2] = [
    "{test,tests,spec,e2e,__tests__,__test__,testdata,playground}",
    "{*fixture*,*template*,__snapshots__,scaffold*,generators,schematics}/",
];

pub struct HousekeepingProbe;

register!(HousekeepingProbe);

impl Probe for HousekeepingProbe {
    const INFO: ProbeInfo =
        ProbeInfo::new("housekeeping", "a", "Release notes, licences and other files that no test run reads")
            .part_of("ci")
            .provides(&[Influences::KIND]);
    type Config = NoConfig;
    type Slice = Influences;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<Influences>, ProbeError> {
        let globs = |patterns: &[&str]| Globs::new(patterns).map_err(|cause| ProbeError::failed("invalid-glob", cause));
        let housekeeping = globs(&HOUSEKEEPING)?;
        let data = globs(&DATA)?;
        let files = cx.files(&Select::all());
        let workflows = Workflows::read(cx);
        let is_inert = |file: &&str| {
            if path::is_inside(file, workflows::FOLDER) {
                workflows.is_idle(file) || (housekeeping.matches(file) && !workflows.serves_tests(file))
            } else {
                housekeeping.matches(file) && !data.matches(path::parent(file))
            }
        };
        let mut slice = Influences::default();
        slice.inert = files.iter().copied().filter(is_inert).map(str::to_owned).collect();
        let summary = text::count(slice.inert.len(), "file");
        Ok(Outcome::new(slice).summary(summary))
    }

    fn compare(cx: &Context, _: &NoConfig, change: &Change<'_>) -> Result<Impact, ProbeError> {
        let mut impact = Impact::default();
        let mut workflows = None;
        for file in change.files().iter().filter(|file| workflows::is_one(file.path) && !file.is_used) {
            let workflows = workflows.get_or_insert_with(|| Workflows::read(cx));
            let [earlier, present] = [change.earlier_text(file.path), cx.read_text(file.path).ok()]
                .map(|text| workflows.up_to_its_tests(&text?));
            if earlier.is_some() && earlier == present && !workflows.serves_tests(file.path) {
                impact.explain(file.path);
            } else {
                impact.widen_to(file.path, "", "it may decide how tests are run");
            }
        }
        Ok(impact)
    }
}
