//! `tool-versions`: the version of each external tool that any registered probe declares.

pub mod slice;

use probe_sdk::ToolVersion;
use probe_sdk::prelude::*;
use probe_sdk::rayon::prelude::*;

use crate::tool_versions::slice::{InstalledTool, ToolVersions};

pub struct ToolVersionsProbe;

register!(ToolVersionsProbe);

impl Probe for ToolVersionsProbe {
    const INFO: ProbeInfo =
        ProbeInfo::new(ToolVersions::ID, "b", "The version of each external tool that a probe uses");
    type Config = NoConfig;
    type Slice = ToolVersions;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<ToolVersions>, ProbeError> {
        let tools = cx.declared_tools();
        let versions: Vec<ToolVersion> = tools.par_iter().map(|tool| cx.tool_version(tool)).collect();
        let mut slice = ToolVersions::default();
        let mut missing = Vec::new();
        let mut broken = Vec::new();
        for (tool, version) in tools.iter().zip(versions) {
            let mut installed = InstalledTool::default();
            installed.name = tool.name.to_owned();
            match version {
                ToolVersion::Found { version, .. } => (installed.available, installed.version) = (true, Some(version)),
                ToolVersion::Broken { cause } => {
                    broken.push(Diagnostic::new("tool-broken", format!("{} {cause}", tool.name)))
                }
                _ if tool.is_fallback => {}
                _ => missing
                    .push(Diagnostic::new("tool-missing", format!("{} is not installed; {}", tool.name, tool.remedy))),
            }
            slice.tools.push(installed);
        }
        let describe =
            |tool: &InstalledTool| format!("{} {}", tool.name, tool.version.as_deref().unwrap_or("unavailable"));
        let summary = slice.tools.iter().map(describe).collect::<Vec<_>>().join(", ");
        Ok(Outcome::new(slice).summary(summary).notes(missing).errors(broken))
    }
}
