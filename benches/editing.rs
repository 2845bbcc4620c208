//! The commands that people run, after an edit: in a body, and one that adds an import.

use std::cell::Cell;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::Result;
use crate::corpus::Subject;
use crate::measure::{Sample, check, header, row, side_by_side};
use crate::peers::Peers;
use crate::suites::{REV_DEP, cold, command, most_imported, probe};

/// Each command, with the largest ratio allowed after an edit in a body.
const COMMANDS: [(&[&str], f64); 5] = [
    (&["check"], 0.3),
    (&["affected", "--tests"], 0.3),
    (&["query", "unused"], 0.3),
    (&["context", "--base", "HEAD"], 0.6),
    (&["check", "--base", "HEAD"], f64::INFINITY),
];
const ALLOWANCE_FOR_AN_IMPORT: f64 = 1.5;
const MCP_TARGET: f64 = 0.03;

/// How to edit a file in one language. `N` stands for a number that no edit has had before.
struct Language {
    extension: &'static str,
    /// The statement is put before the first line that starts with this, indented alike.
    line_in_a_body: &'static str,
    statement: &'static str,
    /// The import is put after the first line that starts with this.
    first_line: &'static str,
    import: &'static str,
}

const LANGUAGES: [Language; 3] = [
    Language {
        extension: ".ts",
        line_in_a_body: "return ",
        statement: "void N;",
        first_line: "",
        import: "import \"added-N\";",
    },
    Language {
        extension: ".py",
        line_in_a_body: "return ",
        statement: "print(N)",
        first_line: "from ",
        import: "import added_N",
    },
    Language {
        extension: ".go",
        line_in_a_body: "return ",
        statement: "println(N)",
        first_line: "package ",
        import: "import _ \"example.org/added/N\"",
    },
];

/// A file that is edited again and again, each time in a new way.
struct Edited<'a> {
    root: &'a Path,
    file: String,
    original: String,
    language: &'static Language,
    count: Cell<usize>,
}

impl<'a> Edited<'a> {
    /// The median by importers, among the imported files with a function.
    fn choose(root: &'a Path) -> Result<Self> {
        let mut candidates = Vec::new();
        for file in most_imported(root)? {
            let Some(language) = LANGUAGES.iter().find(|language| file.ends_with(language.extension)) else { continue };
            let Ok(original) = fs::read_to_string(root.join(&file)) else { continue };
            if original.lines().any(|line| line.trim_start().starts_with(language.line_in_a_body)) {
                candidates.push(Self { root, file, original, language, count: Cell::new(0) });
            }
        }
        let middle = candidates.len() / 2;
        Ok(candidates.into_iter().nth(middle).ok_or("no imported file has a function")?)
    }

    fn edit(&self, adds_an_import: bool) -> Result {
        self.count.set(self.count.get() + 1);
        let numbered = |text: &str| text.replace('N', &self.count.get().to_string());
        let mut lines: Vec<String> = self.original.lines().map(str::to_owned).collect();
        let (start, text) = match adds_an_import {
            true => (self.language.first_line, self.language.import),
            false => (self.language.line_in_a_body, self.language.statement),
        };
        let place = lines.iter().position(|line| line.trim_start().starts_with(start)).unwrap_or_default();
        let indent = lines[place].len() - lines[place].trim_start().len();
        let added = format!("{}{}", &lines[place][..indent], numbered(text));
        let follows = adds_an_import && self.language.extension == ".go";
        lines.insert(place + usize::from(follows), added);
        Ok(fs::write(self.root.join(&self.file), lines.join("\n") + "\n")?)
    }
}

pub(crate) fn run(subject: &Subject, peers: &Peers, runs: u32) -> Result {
    let root = &subject.root;
    let edited = Edited::choose(root)?;
    // rev-dep reads neither Python nor Go.
    let has_peer = edited.language.extension == ".ts";
    let reference = |arguments: &[&str]| -> Result<Command> {
        if has_peer {
            return Ok(command(peers.rev_dep()?, REV_DEP, root));
        }
        let elsewhere = root.with_extension("cold");
        crate::corpus::remove(&elsewhere);
        let mut cold = probe(arguments, root);
        cold.arg("--out").arg(&elsewhere).arg("--cache-dir").arg(elsewhere.join("cache"));
        Ok(cold)
    };
    let name = if has_peer { "rev-dep" } else { "cold" };
    println!("\nThe edits are in {}.", edited.file);
    header();
    let mut last_reference = None;
    for (arguments, target) in COMMANDS {
        let target = if has_peer { target } else { f64::INFINITY };
        for (edit, adds_an_import, target) in
            [("a body", false, target), ("an import", true, target * ALLOWANCE_FOR_AN_IMPORT)]
        {
            let after_an_edit = || edited.edit(adds_an_import).map(|()| probe(arguments, root));
            let [reference, ours] = side_by_side(runs, [&|| reference(arguments), &after_an_edit])?;
            row(&format!("`{}`, {edit}", arguments.join(" ")), ours, &[(name, reference, target)]);
            last_reference = Some(reference);
        }
    }
    fs::write(root.join(&edited.file), &edited.original)?;

    check(&mut cold(&["query", "importers", &edited.file], root)?)?;
    std::thread::sleep(Duration::from_millis(2100));
    let mut server = Server::start(root)?;
    let ask = json!({ "name": "importers", "arguments": { "file": edited.file } });
    let unchanged = server.median(runs, &ask, || Ok(()))?;
    let after_an_edit = server.median(runs, &ask, || edited.edit(false))?;
    let against = |target| Vec::from_iter(last_reference.filter(|_| has_peer).map(|peer| (name, peer, target)));
    row("`importers` over MCP, nothing changed", unchanged, &against(MCP_TARGET));
    row("`importers` over MCP, a body", after_an_edit, &against(f64::INFINITY));
    Ok(fs::write(root.join(&edited.file), &edited.original)?)
}

/// `probe mcp`, which is ended when this is dropped.
struct Server {
    process: Child,
    replies: BufReader<ChildStdout>,
    requests: u64,
}

impl Server {
    fn start(root: &Path) -> Result<Self> {
        let mut process = probe(&["mcp"], root).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let replies = BufReader::new(process.stdout.take().ok_or("the server has no output")?);
        let mut server = Self { process, replies, requests: 0 };
        let client = json!({ "name": "benchmark", "version": "1" });
        server.request(
            "initialize",
            &json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client }),
        )?;
        server.send(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }))?;
        Ok(server)
    }

    fn send(&mut self, message: &Value) -> Result {
        let input = self.process.stdin.as_mut().ok_or("the server has no input")?;
        Ok(input.write_all(format!("{message}\n").as_bytes())?)
    }

    fn request(&mut self, method: &str, parameters: &Value) -> Result {
        self.requests += 1;
        self.send(&json!({ "jsonrpc": "2.0", "id": self.requests, "method": method, "params": parameters }))?;
        let mut line = String::new();
        self.replies.read_line(&mut line)?;
        let reply: Value = serde_json::from_str(&line)?;
        if reply["result"].is_null() || reply["result"]["isError"] == true { Err(line.into()) } else { Ok(()) }
    }

    /// The first calls, in which the server loads its facts, do not count.
    fn median(&mut self, runs: u32, call: &Value, prepare: impl Fn() -> Result) -> Result<Sample> {
        const UNCOUNTED: usize = 2;
        let mut times = Vec::new();
        for _ in 0..UNCOUNTED + runs as usize {
            prepare()?;
            let started = Instant::now();
            self.request("tools/call", call)?;
            times.push(started.elapsed().as_secs_f64());
        }
        let times = &mut times[UNCOUNTED..];
        times.sort_by(f64::total_cmp);
        let megabytes = crate::measure::resident_bytes(self.process.id()).unwrap_or_default() as f64 / 1e6;
        Ok(Sample { seconds: times[times.len() / 2], cpu_seconds: 0.0, megabytes })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
