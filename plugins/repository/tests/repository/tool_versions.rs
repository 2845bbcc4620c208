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
    let run = Repo::new().run::<ToolVersionsProbe>();
    let (names, versions): (Vec<_>, Vec<_>) =
        run.slice.tools.iter().map(|tool| (tool.name.as_str(), tool.version.as_deref())).unzip();
    assert_eq!(names, ["echo", "never-installed", "scip-typescript", "typescript-native"]);
    // The indexers may be installed on this machine.
    assert_eq!(versions[..2], [Some("3.2.1"), None]);
    assert!(run.diagnostics[0].message.ends_with("ask for it"));
    Repo::new().assert_conforms::<ToolVersionsProbe>();
}
