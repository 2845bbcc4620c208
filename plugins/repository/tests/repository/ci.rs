use probe_repository::CiProbe;
use probe_testkit::Repo;

/// Each job as `id: commands (secrets)`.
fn jobs(repo: &Repo) -> Vec<String> {
    let jobs = repo.run::<CiProbe>().slice.jobs;
    jobs.iter().map(|job| format!("{}: {} ({})", job.id, job.commands.join("; "), job.secrets.join(" "))).collect()
}

#[test]
fn github_jobs_have_their_commands_and_their_secrets_names() {
    let repo = Repo::parse(
        "
        -- .github/workflows/ci.yml
        on: { push: {}, pull_request: {} }
        env:
          SHARED: ${{ secrets.EVERYWHERE }}
          PLAIN_PASSWORD: hunter2-in-env
        jobs:
          test:
            steps:
              - uses: actions/checkout@v4
              - run: npm test -- secrets.NOT_ONE
                env: { TOKEN: \"${{ secrets['NPM_TOKEN'] || steps.secrets.outputs.x }}\" }
          release:
            needs: test
            uses: ./.github/workflows/release.yml
            secrets: inherit
        -- .github/workflows/broken.yaml
        jobs: [
        -- .github/workflows/nested/ignored.yml
        jobs: { no: { steps: [] } }
        ",
    );
    assert_eq!(jobs(&repo), ["test: npm test -- secrets.NOT_ONE (EVERYWHERE NPM_TOKEN)", "release:  (* EVERYWHERE)"]);
    let run = repo.run::<CiProbe>();
    let release = &run.slice.jobs[1];
    assert_eq!(
        [&release.triggers[..], &release.needs, &release.uses].concat(),
        ["push", "pull_request", "test", "./.github/workflows/release.yml"]
    );
    assert_eq!(Vec::from_iter(run.diagnostics.iter().flat_map(|spot| &spot.path)), [".github/workflows/broken.yaml"]);
    assert!(!repo.sidecar::<CiProbe>().to_string().contains("hunter2"));
    repo.assert_conforms::<CiProbe>();
}

#[test]
fn gitlab_jobs_follow_includes_templates_and_references() {
    let repo = Repo::parse(
        "
        -- .gitlab-ci.yml
        include:
          - local: /ci/*.yml
          - project: other/templates
            file: all.yml
        variables: { DB_PASSWORD: hunter2, REGION: north }
        default:
          before_script: [prepare]
        .anchored: &anchored
          script: [from anchor]
        merged:
          <<: *anchored
          inherit: { default: false }
        test:
          extends: [.base, .loop]
          script:
            - !reference [.base, script]
            - deploy --token $DEPLOY_TOKEN $REGION
          secrets: { VAULT_ONE: { vault: a/b } }
        .loop: { extends: [.loop, .loop] }
        -- ci/base.yml
        .base:
          stage: check
          script: [setup]
          after_script: clean
        ",
    );
    assert_eq!(
        jobs(&repo),
        [
            "merged: from anchor (DB_PASSWORD)",
            "test: prepare; setup; deploy --token $DEPLOY_TOKEN $REGION; clean (DB_PASSWORD DEPLOY_TOKEN VAULT_ONE)"
        ]
    );
    let sidecar = repo.sidecar::<CiProbe>().to_string();
    assert!(sidecar.contains("it includes `other/templates`") && !sidecar.contains("hunter2"), "{sidecar}");
    repo.assert_conforms::<CiProbe>();
}

#[test]
fn a_credential_that_is_written_out_is_hidden() {
    for (command, shown) in [
        ("API_TOKEN=hunter2 deploy", "API_TOKEN=*** deploy"),
        ("export DB_PASS='hunter2 and more'", "export DB_PASS=***"),
        ("deploy --token \\\n    hunter2", "deploy --token \\\n***"),
        ("PASS=hunter2 A=${DB_PASSWORD:-hunter2}", "PASS=*** A=${DB_PASSWORD:-***}"),
        ("run ${{ secrets.A || 'hunter2' }}", "run ${{ secrets.A || *** }}"),
        ("git clone https://hunter2hunter2@host/a", "git clone https://***@host/a"),
        ("curl -H \"X-Api-Key:hunter2\" -u 12345:hunter2", "curl -H \"X-Api-Key:***\" -u 12345:***"),
        ("npm config set //r/:_authToken hunter2", "npm config set //r/:_authToken ***"),
        ("$env:API_TOKEN = \"hunter2\"", "$env:API_TOKEN = ***"),
        ("twine upload -u __token__ -p hunter2", "twine upload -u __token__ -p ***"),
        ("echo hunter2 | docker login --password-stdin host", "echo *** | docker login --password-stdin host"),
        (
            "echo basic functionality --max-tokens=1 --cache-key=v1",
            "echo basic functionality --max-tokens=1 --cache-key=v1",
        ),
        ("tool --password hunter2 --quiet", "tool --password *** --quiet"),
        ("docker login -u me -p hunter2 host", "docker login -u me -p *** host"),
        ("git push https://me:hunter2@host/a", "git push https://me:***@host/a"),
        ("curl -u me:hunter2 host", "curl -u me:*** host"),
        ("curl -H 'Authorization: Bearer hunter2hunter2'", "curl -H 'Authorization: Bearer ***'"),
        (&format!("upload ghp_{}", "a".repeat(36)), "upload ***"),
        (
            "TOKEN=${{ secrets.A }} curl http://localhost:8080 --password-stdin",
            "TOKEN=${{ secrets.A }} curl http://localhost:8080 --password-stdin",
        ),
        ("echo \"token=$(cat a)\"", "echo \"token=$(cat a)\""),
    ] {
        let repo = Repo::new().file(".gitlab-ci.yml", format!("job:\n  script: |\n    {command}\n"));
        assert_eq!(repo.run::<CiProbe>().slice.jobs[0].commands, [shown]);
    }
}

#[test]
fn a_file_that_multiplies_itself_is_a_blind_spot() {
    let levels = (1..12).map(|level| format!("a{level}: &a{level} [{}]\n", format!("*a{},", level - 1).repeat(9)));
    let repo = Repo::new().file(".gitlab-ci.yml", format!("a0: &a0 [x]\n{}", levels.collect::<String>()));
    assert!(repo.run::<CiProbe>().diagnostics[0].message.contains("too large"));
}
