use probe_scan::{Coverage, Hit, Job, Report, Scan, Scanner};
use probe_sdk::Tool;
use probe_sdk::prelude::*;

const RUFF: Tool = Tool::new("ruff", "install it with `pipx install ruff`").isolated();
const RISKY_CODE: Rule = Rule::new("risky-code", Severity::Error, "One of ruff's security rules matches");

#[derive(Serialize)]
pub struct Ruff;

register!(Ruff);

impl Probe for Ruff {
    const INFO: ProbeInfo =
        ProbeInfo::new("ruff", "g", "What ruff's security rules find").tools(&[RUFF]).rules(&[RISKY_CODE]).on_request();
    type Config = NoConfig;
    type Slice = Coverage;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<Coverage>, ProbeError> {
        Ok(cx.scan(&Ruff, &cx.files(&Select::extensions(["py"])))?.findings(&RISKY_CODE))
    }
}

impl Scanner for Ruff {
    const TOOL: Tool = RUFF;
    type Item = Hit;

    fn scan(&self, job: &Job<'_>) -> Result<Report<Hit>, ProbeError> {
        let options = ["check", "--isolated", "--no-cache", "--select=S", "--output-format=sarif", "--output-file"];
        // It exits with 1 when it finds something.
        job.run(&job.command().args(options).arg(job.report_path()), &[0, 1])?;
        job.sarif()
    }
}
