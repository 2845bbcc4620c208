//! Moves ten imported files, lets `probe fix` mend the imports, and asks the compiler whether it did.

use std::collections::BTreeMap;
use std::path::Path;

use probe_sdk::{Digest, path};

use crate::Result;
use crate::corpus::{Subject, remove};
use crate::measure::{check, header, row, side_by_side};
use crate::peers::Peers;
use crate::suites::{command, imported_sources, probe};

const MOVES: usize = 10;
/// How many different sets of files are tried with the compiler.
const ROUNDS: usize = 5;

pub(crate) fn run(subject: &Subject, peers: &Peers, runs: u32) -> Result {
    let root = &subject.root;
    let git = |arguments: &[&str]| check(&mut command("git", arguments, root));
    let imported = imported_sources(root)?;
    let before = compiler_errors(root, peers)?;
    let shuffle = |round: usize| {
        git(&["reset", "-q", "--hard"])?;
        let mut files = imported.clone();
        files.sort_by_key(|file| Digest::of(format!("{round}{file}")));
        for (number, file) in files.iter().take(MOVES).enumerate() {
            // Deeper, into another folder under a new name, or to the top of src.
            let name = path::file_name(file);
            let moved = [
                format!("{}/moved/{name}", path::parent(file)),
                format!("src/elsewhere/m{number}/new-{name}"),
                format!("src/m{number}-{name}"),
            ];
            std::fs::create_dir_all(root.join(path::parent(&moved[number % 3])))?;
            git(&["mv", file, &moved[number % 3]])?;
        }
        remove(&root.join(".probe"));
        Ok(probe(&["fix", "--apply", "--yes"], root))
    };

    println!("\nBefore, the compiler has {} errors.", before.values().sum::<usize>());
    for round in 0..ROUNDS {
        let summary = check(&mut shuffle(round)?)?
            .lines()
            .last()
            .and_then(|line| line.split('.').next())
            .unwrap_or_default()
            .to_owned();
        let new: Vec<_> =
            compiler_errors(root, peers)?.into_iter().filter(|(code, count)| before.get(code) < Some(count)).collect();
        println!(
            "round {round}: {summary}; {}",
            if new.is_empty() { "no new error".to_owned() } else { format!("MISSED, with more of {new:?}") }
        );
    }
    let cold = || {
        remove(&root.join(".probe"));
        Ok(probe(&["run", "--probe", "import-graph"], root))
    };
    let [cold, fix] = side_by_side(runs, [&cold, &|| shuffle(0)])?;
    git(&["reset", "-q", "--hard"])?;
    header();
    row("import-graph, cold", cold, &[]);
    row("fix --apply --yes after ten moves, cold", fix, &[("import-graph", cold, 20.0)]);
    Ok(())
}

/// How often each error code is reported for everything under src. Paths and messages change with a move.
fn compiler_errors(root: &Path, peers: &Peers) -> Result<BTreeMap<String, usize>> {
    let options = r#"{ "noEmit": true, "strict": true, "skipLibCheck": true, "target": "es2022", "module": "esnext", "moduleResolution": "bundler", "jsx": "preserve", "types": [] }"#;
    let config = root.with_file_name("tsconfig.json");
    std::fs::write(
        &config,
        format!(r#"{{ "compilerOptions": {options}, "include": [{}] }}"#, serde_json::json!(root.join("src"))),
    )?;
    let output = command(peers.tsc(), &["--pretty", "false", "--project"], root).arg(config).output()?;
    let mut counts = BTreeMap::new();
    let text = String::from_utf8_lossy(&output.stdout);
    text.lines()
        .filter_map(|line| line.split_once(": error ")?.1.split(':').next())
        .for_each(|code| *counts.entry(code.to_owned()).or_default() += 1);
    Ok(counts)
}
