//! Where GitLab reads a pipeline in its own way.

use probe_repository::CiProbe;
use probe_testkit::Repo;

/// Each job as `id < needs: commands`.
fn jobs(files: &str) -> Vec<String> {
    let run = Repo::parse(files).run::<CiProbe>();
    assert_eq!(run.diagnostics, []);
    run.slice
        .jobs
        .iter()
        .map(|job| format!("{} < {}: {}", job.id, job.needs.join(" "), job.commands.join("; ")))
        .collect()
}

#[test]
fn a_key_may_stand_twice_and_the_last_wins() {
    let pipeline = "
        -- .gitlab-ci.yml
        .one: &one { before_script: [one] }
        .two: &two { after_script: [two] }
        unit:
          <<: *one
          <<: *two
          script: [first]
          script: [second]
        ";
    assert_eq!(jobs(pipeline), ["unit < : one; second; two"]);
}

#[test]
fn a_reference_is_resolved_after_extends_and_in_any_keyword() {
    let pipeline = "
        -- .gitlab-ci.yml
        .base: { script: [install], needs: [build] }
        .setup: { extends: .base }
        default: { before_script: !reference [.setup, script] }
        build: { script: [.base, script], before_script: [] }
        unit:
          needs: [!reference [.setup, needs], { job: lint }]
          before_script: null
          script: [!reference [.setup, script], check]
        ";
    assert_eq!(jobs(pipeline), ["build < : .base; script", "unit < build lint: install; install; check"]);
}

#[test]
fn includes_match_and_override_as_in_gitlab() {
    let files = "
        -- .gitlab-ci.yml
        include: ['ci/first.yml', 'ci/**/*.yml', 'ci/first.yml']
        -- ci/first.yml
        job: { script: first }
        -- ci/top.yml
        left-out: { script: a }
        -- ci/sub/second.yml
        job: { script: second, needs: [sub] }
        ";
    assert_eq!(jobs(files), ["job < sub: first"]);
}

#[test]
fn references_that_multiply_or_lead_nowhere_are_a_blind_spot() {
    let level = |number: usize| format!(".l{number}: [{}]\n", format!("!reference [.l{}],", number - 1).repeat(20));
    let multiplying = format!(".l0: {}\n{}", "x".repeat(500_000), (1..10).map(level).collect::<String>());
    let pipelines = [format!("{multiplying}job: {{ needs: !reference [.l9] }}"), "job: { extends: .gone }".to_owned()];
    for pipeline in pipelines {
        let run = Repo::new().file(".gitlab-ci.yml", pipeline).run::<CiProbe>();
        assert_eq!(run.diagnostics[0].code, "ci.unread-template");
    }
}
