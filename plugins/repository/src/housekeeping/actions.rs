//! The actions of other repositories that are known to run no test.

use std::collections::BTreeMap;

/// A name stands for the actions in its folders too. One that ends in a dash stands for all that start so.
#[rustfmt::skip]
const HARMLESS: &[&str] = &[
    // Checkouts, tools and credentials
    "actions/checkout", "actions/cache", "actions/setup-", "actions/create-github-app-token", "astral-sh/setup-uv",
    "aws-actions/configure-aws-credentials", "azure/login", "denoland/setup-deno", "docker/login-action", "docker/setup-",
    "dtolnay/rust-toolchain", "google-github-actions/auth", "oven-sh/setup-bun", "pdm-project/setup-pdm", "pnpm/action-setup",
    "ruby/setup-ruby", "sigstore/cosign-installer", "snok/install-poetry", "step-security/harden-runner", "swatinem/rust-cache",
    // Artifacts, reports and releases
    "actions/attest-", "actions/configure-pages", "actions/create-release", "actions/deploy-pages", "actions/download-artifact",
    "actions/upload-", "changesets/action", "codecov/codecov-action", "codecov/test-results-action", "coverallsapp/github-action",
    "crowdin/github-action", "dawidd6/action-download-artifact", "docker/metadata-action", "googleapis/release-please-action",
    "jamesives/github-pages-deploy-action", "ncipollo/release-action", "peaceiris/actions-gh-pages", "pypa/gh-action-pypi-publish",
    "release-drafter/release-drafter", "softprops/action-gh-release",
    // Issues and pull requests
    "actions/add-to-project", "actions/first-interaction", "actions/labeler", "actions/stale", "actions-cool/issues-helper",
    "amannn/action-semantic-pull-request", "autofix-ci/action", "dependabot/fetch-metadata", "dessant/lock-threads",
    "dorny/paths-filter", "eps1lon/actions-label-merge-conflict", "marocchino/sticky-pull-request-comment",
    "peter-evans/create-or-update-comment", "peter-evans/create-pull-request", "peter-evans/find-comment", "re-actors/alls-green",
    "slackapi/slack-github-action", "stefanzweifel/git-auto-commit-action", "styfle/cancel-workflow-action", "tj-actions/changed-files",
    // Linters and scanners
    "actions/dependency-review-action", "astral-sh/ruff-action", "crate-ci/typos", "github/codeql-action", "gitleaks/gitleaks-action",
    "golang/govulncheck-action", "golangci/golangci-lint-action", "lycheeverse/lychee-action", "ossf/scorecard-action",
    "psf/black", "zizmorcore/zizmor-action",
];
/// A script of actions/github-script that has none of these can only call GitHub.
const WAYS_TO_RUN_CODE: [&str; 8] =
    ["exec", "spawn", "require", "import", "eval", "${{ matrix", "${{ inputs", "${{ env"];

/// The commands that the step hands to the action `used`, or `None` if the action itself may run tests.
pub(super) fn commands_of<'a>(used: &str, inputs: &'a BTreeMap<String, String>) -> Option<Vec<&'a str>> {
    let name = used.split('@').next().unwrap_or_default().to_lowercase();
    let is_it = |known: &&str| {
        name.strip_prefix(known).is_some_and(|rest| rest.is_empty() || rest.starts_with('/') || known.ends_with('-'))
    };
    let input = |name: &str| inputs.get(name).map(String::as_str);
    match name.as_str() {
        "actions/github-script" => {
            let script = input("script").unwrap_or_default();
            (!WAYS_TO_RUN_CODE.iter().any(|word| script.contains(word))).then(Vec::new)
        }
        "changesets/action" => Some(["publish", "version"].into_iter().filter_map(input).collect()),
        // It runs the repository's own build, whatever that does.
        "github/codeql-action/autobuild" => None,
        _ => HARMLESS.iter().any(is_it).then(Vec::new),
    }
}
