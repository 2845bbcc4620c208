use probe_repository::ToolVersionsProbe;
use probe_sdk::Tool;
use probe_sdk::prelude::*;
use probe_testkit::Repo;

struct UsesTools;

impl Probe for UsesTools {
    const INFO: ProbeInfo = ProbeInfo::new("uses-tools", "x", "").tools(&[
        Tool::new("echo", "").version_arguments(&["echo v3.2.1"]),
        Tool::new("never-installed", "ask for it"),
    ]);
    type Config = NoConfig;
    type Slice = NoConfig;

    fn run(_: &Context, config: &NoConfig) -> Result<Outcome<NoConfig>, ProbeError> {
        Ok(Outcome::new(*config))
    }
}

register!(UsesTools);

#[test]
fn reports_the_tools_of_every_registered_probe() {
    // The indexers may be installed on this machine, so a program that gives no version stands in for them.
    let indexers = ["go", "pyrefly", "scip-typescript", "typescript-native"];
    let repo = indexers.iter().fold(Repo::new(), |repo, name| repo.tool(name, "/usr/bin/false"));
    let run = repo.run::<ToolVersionsProbe>();
    let mut found: Vec<_> = run.slice.tools.iter().map(|tool| (tool.name.as_str(), tool.version.as_deref())).collect();
    found.retain(|(name, version)| !indexers.contains(name) || version.is_some());
    assert_eq!((run.slice.tools.len(), found), (6, vec![("echo", Some("3.2.1")), ("never-installed", None)]));
    let missing = run.diagnostics.iter().find(|diagnostic| diagnostic.message.contains("never-installed")).unwrap();
    assert!(missing.message.ends_with("ask for it"));
    Repo::new().assert_conforms::<ToolVersionsProbe>();
}
