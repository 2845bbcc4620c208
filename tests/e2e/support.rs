use std::fs;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::OnceLock;

use probe_testkit::Repo;
use protobuf::Message;
use serde_json::Value;

pub(crate) const PROBE: &str = env!("CARGO_BIN_EXE_probe");

pub(crate) fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

/// The first of that name on PATH.
pub(crate) fn program(name: &str) -> PathBuf {
    let search_path = std::env::var_os("PATH").unwrap();
    let found = std::env::split_paths(&search_path).map(|folder| folder.join(name)).find(|program| program.exists());
    found.unwrap_or_else(|| panic!("the tests need {name}"))
}

/// The folder with ruff, go and a python that has grimp.
pub(crate) fn language_peers() -> PathBuf {
    needed("PROBE_TEST_PEERS").into()
}

/// The value of a variable without which a test cannot run. Such a test is marked as ignored.
pub(crate) fn needed(variable: &str) -> String {
    std::env::var(variable).unwrap_or_else(|_| panic!("this test needs {variable}; .ci/run shows how to set it"))
}

/// The real scip-typescript.
pub(crate) fn scip_typescript() -> &'static Path {
    static PROGRAM: OnceLock<PathBuf> = OnceLock::new();
    PROGRAM.get_or_init(|| install("scip-index --set scip-index.indexer=scip-typescript", "scip-typescript"))
}

/// The real compiler of the native indexer.
pub(crate) fn native_compiler() -> &'static Path {
    static PROGRAM: OnceLock<PathBuf> = OnceLock::new();
    PROGRAM.get_or_init(|| install("scip-index", "typescript-native"))
}

/// The real pyrefly.
pub(crate) fn pyrefly() -> &'static Path {
    static PROGRAM: OnceLock<PathBuf> = OnceLock::new();
    PROGRAM.get_or_init(|| install("python-index", "pyrefly"))
}

/// Installs the tool of a probe as a user would.
fn install(probe_and_settings: &str, tool: &str) -> PathBuf {
    let sandbox = Sandbox::new("-- a.ts\n-- a.py");
    let home = Path::new(env!("CARGO_TARGET_TMPDIR")).join("user-cache");
    let probe = |arguments: &str| {
        let mut command = Command::new(PROBE);
        Ran::of(command.args(arguments.split(' ')).current_dir(&sandbox.root).env("XDG_CACHE_HOME", &home)).ok()
    };
    probe(&format!("run --install-tools --probe {probe_and_settings}"));
    let checks = probe("doctor --format json").json();
    let found = checks["checks"].as_array().unwrap().iter().find(|check| check["name"] == tool).unwrap();
    found["message"].as_str().unwrap().split_once(" at ").unwrap().1.into()
}

/// Sandboxes with `files`: one with the native indexer, and one with scip-typescript.
pub(crate) fn with_each_indexer(files: &str) -> [Sandbox; 2] {
    [Sandbox::new(files).with_indexer(), Sandbox::new(files).with_scip_typescript()]
}

/// A repository in a temporary folder, with a PATH of its own and none of the user's settings.
pub(crate) struct Sandbox {
    pub(crate) top: PathBuf,
    pub(crate) root: PathBuf,
    _folder: tempfile::TempDir,
}

impl Sandbox {
    pub(crate) fn new(files: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        // The name would break a tool that took it for a regular expression or a shell word.
        let root = top.join("my repo (c++)");
        Repo::parse(files).write_to(&root);
        fs::create_dir(top.join("bin")).unwrap();
        for name in ["node", "sh", "sleep", "cat", "grep", "head", "mv", "uname"] {
            std::os::unix::fs::symlink(program(name), top.join("bin").join(name)).unwrap();
        }
        Self { top, root, _folder: folder }
    }

    pub(crate) fn example() -> Self {
        let sandbox = Self::new("");
        copy(&workspace().join("examples/monorepo"), &sandbox.root);
        let _ = fs::remove_dir_all(sandbox.root.join(".probe"));
        sandbox
    }

    pub(crate) fn with_indexer(self) -> Self {
        std::os::unix::fs::symlink(native_compiler(), self.top.join("bin/typescript-native")).unwrap();
        self
    }

    pub(crate) fn with_pyrefly(self) -> Self {
        std::os::unix::fs::symlink(pyrefly(), self.top.join("bin/pyrefly")).unwrap();
        self
    }

    /// The tests share the user's cache folder, so that the indexer is built once.
    pub(crate) fn with_go(self) -> Self {
        std::os::unix::fs::symlink(language_peers().join("go"), self.top.join("bin/go")).unwrap();
        let shared = Path::new(env!("CARGO_TARGET_TMPDIR")).join("go-user-cache");
        fs::create_dir_all(&shared).unwrap();
        std::os::unix::fs::symlink(shared, self.top.join(".cache")).unwrap();
        self
    }

    pub(crate) fn with_scip_typescript(self) -> Self {
        std::os::unix::fs::symlink(scip_typescript(), self.top.join("bin/scip-typescript")).unwrap();
        self
    }

    /// Puts a script in Node's place that runs `body` for the native indexer. `$output` is the file that
    /// it reports to, `real` runs the real Node, and `$log` is a file outside the repository.
    pub(crate) fn stand_in_for_node(&self, body: &str) {
        let node = self.top.join("bin/node");
        let real = self.top.join("real-node");
        if !real.exists() {
            fs::rename(&node, &real).unwrap();
        }
        let real = real.display();
        let log = self.top.join("log");
        let start = format!("#!/bin/sh\nlog='{}'\nreal() {{ '{real}' \"$@\"; }}\n", log.display());
        self.script(&node, &format!("{start}output=$3/output-$4.jsonl\n{body}\n"));
    }

    /// Puts a script in scip-typescript's place that runs `body` when asked to index. `$output` and `$config` are its
    /// arguments, `real` runs the real indexer, and `$log` is a file outside the repository.
    pub(crate) fn stand_in(&self, body: &str) {
        let real = scip_typescript().display();
        let log = self.top.join("log");
        let text = format!(
            "#!/bin/sh\n[ \"$1\" = --version ] && echo 0.4.0 && exit\nlog='{}'\nreal() {{ '{real}' \"$@\"; }}\n\
             for config; do [ \"$previous\" = --output ] && output=$config; previous=$config; done\n{body}\n",
            log.display()
        );
        self.script(&self.top.join("bin/scip-typescript"), &text);
    }

    pub(crate) fn script(&self, path: &Path, text: &str) {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let _ = fs::remove_file(path);
        // Written by another process: a fork elsewhere in this one could hold the file open for writing.
        assert!(
            Command::new("sh")
                .args(["-c", "printf %s \"$1\" > \"$0\""])
                .arg(path)
                .arg(text)
                .status()
                .unwrap()
                .success()
        );
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub(crate) fn log(&self) -> String {
        fs::read_to_string(self.top.join("log")).unwrap_or_default()
    }

    pub(crate) fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        Repo::new().file(path, content).write_to(&self.root);
    }

    pub(crate) fn read(&self, path: &str) -> Vec<u8> {
        fs::read(self.root.join(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    pub(crate) fn append(&self, path: &str, text: &str) {
        self.write(path, [self.read(path), text.into()].concat());
    }

    pub(crate) fn remove(&self, path: &str) {
        fs::remove_file(self.root.join(path)).or_else(|_| fs::remove_dir_all(self.root.join(path))).unwrap();
    }

    pub(crate) fn link(&self, path: &str, target: impl AsRef<Path>) {
        fs::create_dir_all(self.root.join(path).parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(target, self.root.join(path)).unwrap();
    }

    #[track_caller]
    pub(crate) fn git(&self, arguments: &[&str]) -> String {
        let mut command = Command::new("git");
        command
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", &self.top)
            .env("GIT_CONFIG_NOSYSTEM", "1");
        command
            .args(["-c", "user.name=test", "-c", "user.email=test@example.invalid"])
            .args(arguments)
            .current_dir(&self.root);
        Ran(command.output().unwrap()).ok().stdout()
    }

    pub(crate) fn commit(&self) {
        for arguments in
            [&["init", "-q", "-b", "main"][..], &["add", "-A"], &["commit", "-q", "--allow-empty", "-m", "Change"]]
        {
            self.git(arguments);
        }
    }

    /// A depth-1 clone in another folder.
    pub(crate) fn fresh_clone(&self) -> Self {
        let clone = Self::new("");
        clone.git(&["clone", "-q", "--depth", "1", &format!("file://{}", self.root.display()), "."]);
        clone
    }

    pub(crate) fn command(&self, arguments: &str) -> Command {
        self.isolate(Command::new(PROBE), arguments)
    }

    pub(crate) fn isolate(&self, mut command: Command, arguments: &str) -> Command {
        command
            .args(arguments.split(' '))
            .current_dir(&self.root)
            .env_clear()
            .env("PATH", self.top.join("bin"))
            .env("HOME", &self.top);
        command
    }

    pub(crate) fn probe(&self, arguments: &str) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    /// Runs probes, which must exit with 0.
    #[track_caller]
    pub(crate) fn run(&self, arguments: &str) -> Report {
        self.probe(format!("run --format json {arguments}").trim()).ok().report()
    }

    /// The lines that a command prints, joined by spaces. It must exit with 0.
    #[track_caller]
    pub(crate) fn words(&self, arguments: &str) -> String {
        self.probe(arguments).ok().stdout().lines().collect::<Vec<_>>().join(" ")
    }

    /// The `FILE:LINE` of the exact results of a query, and those of the possible ones, each joined by spaces.
    #[track_caller]
    pub(crate) fn places(&self, question: &str) -> [String; 2] {
        let answer = self.probe(&format!("query {question} --format json")).ok().json();
        let place = |found: &Value| format!("{}:{}", found["path"].as_str().unwrap(), found["line"]);
        [if answer["calls"].is_null() { "locations" } else { "calls" }, "possible"]
            .map(|list| answer[list].as_array().into_iter().flatten().map(place).collect::<Vec<_>>().join(" "))
    }

    /// The probes and passes that the last command needed, from run.json.
    pub(crate) fn last_run(&self) -> Report {
        let mut report: Value = serde_json::from_slice(&self.read(".probe/run.json")).unwrap();
        Report(
            ["probes", "passes"].into_iter().flat_map(|list| report[list].take().as_array().unwrap().clone()).collect(),
        )
    }

    pub(crate) fn sidecar(&self, id: &str) -> Value {
        serde_json::from_slice(&self.read(&format!(".probe/slices/{id}.json"))).unwrap()
    }

    /// The digest of every sidecar and artifact in an output folder.
    pub(crate) fn outputs(&self, folder: &str) -> Vec<(PathBuf, probe_sdk::Digest)> {
        let files =
            ["slices", "artifacts"].into_iter().flat_map(|name| files_under(&self.root.join(folder).join(name)));
        files.map(|file| (file.file_name().unwrap().into(), probe_sdk::Digest::of(fs::read(&file).unwrap()))).collect()
    }

    pub(crate) fn index(&self) -> scip::types::Index {
        Message::parse_from_bytes(&self.read(".probe/artifacts/index.scip")).unwrap()
    }

    /// The reason why `status` finds one probe stale; null if it is fresh.
    pub(crate) fn staleness(&self, id: &str) -> Value {
        self.probe(&format!("status {id} --format json")).json()["indices"][0]["reason"].take()
    }
}

pub(crate) struct Ran(pub(crate) Output);

impl Ran {
    pub(crate) fn of(command: &mut Command) -> Self {
        Self(command.output().unwrap())
    }

    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.0.status.code(), Some(code), "stdout: {}\nstderr: {}", self.stdout(), self.stderr());
        self
    }

    #[track_caller]
    pub(crate) fn ok(self) -> Self {
        self.exits(0)
    }

    /// Checks that stderr holds each of the words.
    #[track_caller]
    pub(crate) fn says(self, words: &[&str]) -> Self {
        assert!(words.iter().all(|word| self.stderr().contains(word)), "expected {words:?} in: {}", self.stderr());
        self
    }

    pub(crate) fn stdout(&self) -> String {
        String::from_utf8_lossy(&self.0.stdout).into()
    }

    pub(crate) fn stderr(&self) -> String {
        String::from_utf8_lossy(&self.0.stderr).into()
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_slice(&self.0.stdout)
            .unwrap_or_else(|error| panic!("{error}: {}{}", self.stdout(), self.stderr()))
    }

    #[track_caller]
    pub(crate) fn report(&self) -> Report {
        Report(self.json()["probes"].as_array().unwrap().clone())
    }
}

#[derive(Debug)]
pub(crate) struct Report(pub(crate) Vec<Value>);

impl Report {
    pub(crate) fn of(&self, id: &str) -> &Value {
        self.0.iter().find(|probe| probe["id"] == id).unwrap()
    }

    /// How many are probes, and not passes.
    pub(crate) fn probe_count(&self) -> usize {
        self.0.iter().filter(|probe| probe["part_of"].is_null()).count()
    }

    pub(crate) fn misses(&self) -> Vec<&str> {
        self.0.iter().filter(|probe| probe["cache"] == "miss").map(|probe| probe["id"].as_str().unwrap()).collect()
    }

    /// How many units were computed, and how many reused.
    pub(crate) fn units(&self, id: &str) -> [u64; 2] {
        ["computed", "reused"].map(|key| self.of(id)["units"][key].as_u64().unwrap())
    }
}

/// Sorted.
pub(crate) fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let mut files: Vec<PathBuf> =
        entries.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect();
    files.sort();
    files
}

/// All that a file holds: its bytes, and those of each zstd frame in it.
pub(crate) fn stored_text(file: &Path) -> String {
    const FRAME_START: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];
    let bytes = fs::read(file).unwrap();
    let mut all = bytes.clone();
    for start in (0..bytes.len()).filter(|&start| bytes[start..].starts_with(&FRAME_START)) {
        // The bytes may only look like the start of a frame.
        let _ = zstd::Decoder::with_buffer(&bytes[start..]).unwrap().single_frame().read_to_end(&mut all);
    }
    String::from_utf8_lossy(&all).into_owned()
}

pub(crate) fn copy(from: &Path, to: &Path) {
    for file in files_under(from) {
        let target = to.join(file.strip_prefix(from).unwrap());
        fs::create_dir_all(target.parent().unwrap()).unwrap();
        fs::copy(file, target).unwrap();
    }
}

/// Waits for something that another process is about to do.
#[track_caller]
pub(crate) fn eventually(is_done: impl Fn() -> bool) {
    assert!((0..3000).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(20));
        is_done()
    }));
}
