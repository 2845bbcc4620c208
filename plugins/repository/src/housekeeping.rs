//! `housekeeping`: the files that no test run reads, such as release notes, licences and workflows that run no tests.

mod actions;
mod programs;
mod search;
mod shell;
mod workflows;

use probe_sdk::facts::{Influences, Scripts};
use probe_sdk::prelude::*;
use probe_sdk::{Change, Globs, Impact, path, text};

use self::workflows::Workflows;
use crate::pipelines::github;

/// In any folder, as in probe.toml. The languages add the configs of their own linters and formatters.
const HOUSEKEEPING: [&str; 16] = [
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
    "{.vscode,.idea,.zed,.cursor,.claude,.devcontainer,*.code-workspace,.cursorrules,.gitpod.yml}",
    "{.editorconfig,.gitignore,.dockerignore,.*lintignore,dprint.json,.markdownlint*,.readthedocs.{yml,yaml}}",
    "{commitlint.config.*,.commitlintrc*,lefthook.yml,.pre-commit-config.yaml}",
    "{cspell.json,.cspell.json,cspell.config.*,.typos.toml,_typos.toml}",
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
            .reads(&[Scripts::KIND])
            .provides(&[Influences::KIND]);
    type Config = NoConfig;
    type Slice = Influences;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<Influences>, ProbeError> {
        let invalid = |cause: String| ProbeError::failed("invalid-glob", cause);
        let of_languages = cx.languages().into_iter().flat_map(|language| language.tooling.inert_files);
        let housekeeping = Globs::new(HOUSEKEEPING.iter().chain(of_languages)).map_err(invalid)?;
        let data = Globs::new(DATA).map_err(invalid)?;
        let scripts = cx.all::<Scripts>()?;
        let workflows = Workflows::read(cx, &scripts);
        let is_inert = |file: &&str| {
            if path::is_inside(file, ".github") {
                workflows.is_idle(file) || (housekeeping.matches(file) && !workflows.serves_tests(file))
            } else {
                housekeeping.matches(file) && !data.matches(path::parent(file))
            }
        };
        let inert: Vec<_> = cx.files(&Select::all()).into_iter().filter(is_inert).map(Into::into).collect();
        let summary = text::count(inert.len(), "file");
        Ok(Outcome::new(Influences { inert, ..Influences::default() }).summary(summary))
    }

    fn compare(cx: &Context, _: &NoConfig, change: &Change<'_>) -> Result<Impact, ProbeError> {
        let mut impact = Impact::default();
        let changed: Vec<_> =
            change.files().iter().filter(|file| github::is_workflow(file.path) && !file.is_used).collect();
        if changed.is_empty() {
            return Ok(impact);
        }
        let scripts = cx.all::<Scripts>()?;
        let mut workflows = Workflows::read(cx, &scripts);
        for file in changed {
            let earlier = change.earlier_text(file.path).and_then(|text| github::parse_workflow(&text));
            let present = github::read(cx, file.path).ok();
            if let Some(earlier) = &earlier
                && let Some(present) = present.as_ref().and_then(|document| document.pipeline())
                && workflows.test_alike(earlier, present)
                && !workflows.serves_tests(file.path)
            {
                impact.explain(file.path);
            } else {
                impact.widen_to(file.path, "", "it may decide how tests are run");
            }
        }
        Ok(impact)
    }
}
