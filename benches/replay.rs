//! What `affected --tests` selects on each of a repository's last commits.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::Result;
use crate::corpus::remove;
use crate::measure::check;
use crate::suites::probe;

const COMMITS: usize = 30;
/// A commit that selects this share of the tests has saved nothing.
const NEARLY_ALL: f64 = 0.95;

pub(crate) fn run(source: &Path, work: &Path) -> Result {
    let root = &work.join("replay");
    remove(root);
    check(Command::new("git").args(["clone", "-q", "--shared", "--no-checkout"]).arg(source).arg(root))?;
    let git = |arguments: &[&str]| check(Command::new("git").args(arguments).current_dir(root));
    let ask = |arguments: &[&str]| -> Result<Value> {
        let answer = check(probe(&["affected", "--runner", "all", "--format", "json"], root).args(arguments))?;
        Ok(serde_json::from_str(&answer)?)
    };
    let count = |answer: &Value| answer["total"].as_f64().unwrap_or_default();

    println!("\n| commit that selects nearly all | main cause |\n|---|---|");
    let mut shares = Vec::new();
    for commit in git(&["log", "--first-parent", "--reverse", "--format=%h", &format!("-{COMMITS}")])?.lines() {
        git(&["checkout", "-q", commit])?;
        let selection = ask(&["--base", "HEAD^"])?;
        let share = count(&selection) / count(&ask(&["."])?).max(1.0);
        if share >= NEARLY_ALL {
            let cause = |field: &str| selection["causes"][0][field].as_str().unwrap_or_default();
            println!("| {commit} | {} {} |", cause("path"), cause("message"));
        }
        shares.push(share);
    }
    shares.sort_by(f64::total_cmp);
    let median = shares.get(shares.len() / 2).ok_or("the repository has no commits")?;
    let nearly_all = shares.iter().filter(|share| **share >= NEARLY_ALL).count();
    println!(
        "\n{nearly_all} of {} commits select nearly all tests. The median share is {:.0}%.",
        shares.len(),
        100.0 * median
    );
    Ok(())
}
