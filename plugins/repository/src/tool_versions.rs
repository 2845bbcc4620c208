//! `tool-versions`: the version of each external tool that any registered probe declares.

use probe_sdk::ToolVersion;
use probe_sdk::prelude::*;
use probe_sdk::rayon::prelude::*;

/// The external tools that the registered probes declare.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate)]
pub struct ToolVersions {
    /// Sorted by name.
    #[garde(dive)]
    pub tools: Vec<InstalledTool>,
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate)]
#[garde(allow_unvalidated)]
pub struct InstalledTool {
    #[garde(length(min = 1))]
    pub name: String,
    /// Whether it is installed and gave its version.
    pub available: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[garde(length(min = 1))]
    pub version: Option<String>,
}

pub struct ToolVersionsProbe;

register!(ToolVersionsProbe);

impl Probe for ToolVersionsProbe {
    const INFO: ProbeInfo = ProbeInfo::new("tool-versions", "b", "The version of each external tool that a probe uses");
    type Config = NoConfig;
    type Slice = ToolVersions;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<ToolVersions>, ProbeError> {
        let declared = cx.declared_tools();
        let answers: Vec<ToolVersion> = declared.par_iter().map(|tool| cx.tool_version(tool)).collect();
        let mut tools = Vec::new();
        let mut missing = Vec::new();
        let mut broken = Vec::new();
        for (tool, answer) in declared.iter().zip(answers) {
            let name = tool.name;
            let mut found = None;
            match answer {
                ToolVersion::Found { version, .. } => found = Some(version),
                ToolVersion::Broken { cause } => broken.push(Diagnostic::new("tool-broken", format!("{name} {cause}"))),
                _ if tool.is_fallback => {}
                _ => missing.push(Diagnostic::new("tool-missing", format!("{name} is not installed; {}", tool.remedy))),
            }
            tools.push(InstalledTool { name: name.to_owned(), available: found.is_some(), version: found });
        }
        let installed: Vec<String> =
            tools.iter().filter_map(|tool| Some(format!("{} {}", tool.name, tool.version.as_ref()?))).collect();
        let summary = if installed.is_empty() { "no tool is installed".to_owned() } else { installed.join(", ") };
        Ok(Outcome::new(ToolVersions { tools }).summary(summary).notes(missing).errors(broken))
    }
}
