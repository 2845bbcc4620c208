//! A probe that wraps an external tool, in a layer of its own.

use probe_sdk::prelude::*;
use probe_sdk::{Command, Tool};

const BASH: Tool = Tool::new("bash", "install bash");
const SHELL_SYNTAX: Rule = Rule::new("shell-syntax", Severity::Error, "A shell script has a syntax error");

#[derive(Serialize, Deserialize, JsonSchema, Validate)]
pub struct Scripts {
    #[garde(skip)]
    checked: usize,
}

pub struct ShellSyntax;

register!(ShellSyntax);

impl Probe for ShellSyntax {
    const INFO: ProbeInfo =
        ProbeInfo::new("shell-syntax", "acme", "Checks shell scripts with bash").tools(&[BASH]).rules(&[SHELL_SYNTAX]);
    type Config = NoConfig;
    type Slice = Scripts;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<Scripts>, ProbeError> {
        let scripts = cx.files(&Select::extensions(["sh"]));
        // The tool sees copies, so what it can read is what the cache key holds.
        let copy = cx.scratch(&scripts)?;
        let mut findings = Vec::new();
        for script in &scripts {
            // `-n` parses without running. `exec` puts bash's version into the key.
            let output = cx.exec(&Command::new(&BASH).args(["-n", &format!("./{script}")]).folder(copy.path()))?;
            let complaint = output.stderr.lines().find_map(|line| line.split_once(": line ")?.1.split_once(": "));
            if let Some((line, message)) = complaint.filter(|_| !output.success()) {
                findings.push(Finding::new(&SHELL_SYNTAX, *script, message).line(line.parse().unwrap_or(1)));
            } else if !output.success() {
                return Err(ProbeError::failed("bash-failed", format!("bash {}", output.last_words())));
            }
        }
        let summary = format!("{} of {} broken", findings.len(), scripts.len());
        Ok(Outcome::new(Scripts { checked: scripts.len() }).summary(summary).findings(findings))
    }
}
