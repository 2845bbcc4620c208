//! The engine with probes that misbehave.

use std::fs;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use probe_engine::{CacheMode, CacheUse, Options, Places, Registry, RunReport, Session};
use probe_sdk::host::Registration;
use probe_sdk::prelude::*;
use probe_sdk::{Status, Unit, UnitResult};
use serde_json::Value;

#[derive(Serialize, Deserialize, JsonSchema, Validate)]
struct Count {
    #[garde(range(max = 100))]
    count: usize,
}

fn count(count: usize) -> Result<Outcome<Count>, ProbeError> {
    Ok(Outcome::new(Count { count }))
}

const fn info(id: &'static str) -> ProbeInfo {
    ProbeInfo::new(id, "test", "")
}

/// A registration from its info, its body, and optionally its code digest.
macro_rules! probe {
    ($info:expr, $run:expr) => {
        probe!($info, $run, "code")
    };
    ($info:expr, $run:expr, $code:expr) => {{
        struct Defined;
        impl Probe for Defined {
            const INFO: ProbeInfo = $info;
            type Config = NoConfig;
            type Slice = Count;
            fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<Count>, ProbeError> {
                let run: fn(&Context) -> Result<Outcome<Count>, ProbeError> = $run;
                run(cx)
            }
        }
        &const { Registration::new::<Defined>("a-crate", $code) }
    }};
}

fn run(root: &Path, mode: CacheMode, probes: &[&'static Registration]) -> RunReport {
    let registry = Registry::new(probes.iter().copied()).unwrap();
    let mut options = Options::new(Places::new(root.canonicalize().unwrap(), None, None, true).unwrap());
    options.cache_mode = mode;
    Session::open(registry.clone(), options).unwrap().run(&registry.plan(&[], &[]).unwrap()).unwrap()
}

fn sidecar(root: &Path, id: &str) -> Value {
    serde_json::from_slice(&fs::read(root.join(format!(".probe/slices/{id}.json"))).unwrap()).unwrap()
}

#[test]
fn a_probe_that_fails_takes_only_its_dependants_with_it() {
    const STRAY: Rule = Rule::new("stray", Severity::Info, "");
    let root = tempfile::tempdir().unwrap();
    let probes = [
        probe!(info("panics"), |_| panic!("boom")),
        probe!(info("hangs").timeout(Duration::from_millis(50)), |_| loop {
            std::thread::park();
        }),
        probe!(info("invalid"), |_| count(101)),
        probe!(info("undeclared"), |_| Ok(count(0)?.findings([Finding::new(&STRAY, "a", "")]))),
        probe!(info("needy").requires(&["panics"]), |_| count(0)),
        probe!(info("needier").requires(&["needy", "fine"]), |_| count(0)),
        probe!(info("fine"), |_| count(1)),
    ];
    for cache in [CacheUse::Miss, CacheUse::Hit] {
        let report = run(root.path(), CacheMode::Use, &probes);
        assert!(!report.is_success(false));
        for probe in report.probes {
            assert_eq!(
                (probe.status, probe.cache),
                if probe.id == "fine" { (Status::Ok, cache) } else { (Status::Failed, CacheUse::Miss) }
            );
        }
    }
    let causes =
        [("panics", "boom"), ("hangs", "timed out"), ("invalid", "count: greater than 100"), ("undeclared", "`stray`")];
    for (id, cause) in
        causes.into_iter().chain([("needier", "needs needy, which failed: it needs panics, which failed")])
    {
        let sidecar = sidecar(root.path(), id);
        assert!(sidecar["diagnostics"][0]["message"].as_str().unwrap().contains(cause), "{sidecar}");
    }
}

#[test]
fn independent_probes_run_at_once_and_heavy_ones_first() {
    static STARTED: Mutex<Vec<&str>> = Mutex::new(Vec::new());
    /// Returns only once a second probe has started too.
    fn meet(id: &'static str) -> Result<Outcome<Count>, ProbeError> {
        STARTED.lock().unwrap().push(id);
        while STARTED.lock().unwrap().len() < 2 {
            std::thread::yield_now();
        }
        count(0)
    }
    let probes = [
        probe!(info("a-light").weight(2), |_| meet("a-light")),
        probe!(info("b-needed"), |_| meet("b-needed")),
        probe!(info("c-heavy").weight(9).requires(&["b-needed"]), |_| meet("c-heavy")),
        probe!(info("a-last").weight(99).runs_last(), |_| meet("a-last")),
    ];
    let plan = Registry::new(probes).unwrap().plan(&[], &["a-light".into(), "c-heavy".into()]).unwrap();
    assert_eq!(plan.ids().collect::<Vec<_>>(), ["b-needed", "c-heavy", "a-light"]);
    assert!(run(tempfile::tempdir().unwrap().path(), CacheMode::Off, &probes).is_success(true));
    assert_eq!(STARTED.lock().unwrap().last(), Some(&"a-last"));
}

#[test]
fn new_code_misses_and_a_dependant_hits_while_the_slice_is_the_same() {
    let root = tempfile::tempdir().unwrap();
    let reader = probe!(info("reader").requires(&["source"]), |cx| count(cx.slice::<Count>("source")?.count));
    let reasons = |source| {
        run(root.path(), CacheMode::Use, &[reader, source])
            .probes
            .into_iter()
            .map(|probe| probe.miss_reason)
            .collect::<Vec<_>>()
    };
    reasons(probe!(info("source"), |_| count(1), "first"));
    assert_eq!(
        reasons(probe!(info("source"), |_| count(1), "second")),
        [None, Some("the code of source changed".to_owned())]
    );
    assert_eq!(
        reasons(probe!(info("source"), |_| count(2), "third"))[0].as_deref(),
        Some("the slice of source changed")
    );
    assert_eq!(sidecar(root.path(), "reader")["data"]["count"], 2);
}

#[test]
fn verifying_the_cache_catches_a_result_or_a_unit_that_differs() {
    static RUNS: AtomicU32 = AtomicU32::new(0);
    let results = probe!(info("result"), |_| count(RUNS.fetch_add(1, Ordering::SeqCst) as usize));
    let units = probe!(info("unit"), |cx| {
        let unit = Unit::new("only", Some(probe_sdk::Digest::of("")));
        let done = cx.run_units(&[unit], |_| Ok(vec![RUNS.fetch_add(1, Ordering::SeqCst) as u8]));
        count(usize::from(matches!(done[..], [UnitResult::Done(_)])))
    });
    let root = tempfile::tempdir().unwrap();
    let probes = [results, probe!(info("steady"), |_| count(0)), units];
    run(root.path(), CacheMode::Use, &probes);
    let report = run(root.path(), CacheMode::Verify, &probes);
    let mismatches: Vec<_> = report.probes.iter().map(|probe| probe.cache_mismatch.as_deref()).collect();
    assert_eq!(
        (mismatches, report.is_success(false)),
        (vec![Some("the cached result"), None, Some("the cached unit only")], false)
    );
}

#[test]
fn a_result_that_saw_two_versions_of_a_file_is_not_cached() {
    let root = tempfile::tempdir().unwrap();
    let torn = probe!(info("torn"), |cx| {
        let path = cx.read_text("self")?;
        fs::write(&path, "edited").unwrap();
        let later = cx.read("self")?;
        fs::write(&path, &path).unwrap();
        count(later.len())
    });
    fs::write(root.path().join("self"), root.path().join("self").to_str().unwrap()).unwrap();
    assert_eq!([0, 1].map(|_| run(root.path(), CacheMode::Use, &[torn]).probes[0].cache), [CacheUse::Miss; 2]);
}

#[test]
fn probes_share_one_parse_of_a_file() {
    static PARSES: AtomicU32 = AtomicU32::new(0);
    #[derive(Serialize)]
    struct Parse;
    impl Extractor for Parse {
        type Facts = u32;
        fn extract(&self, source: &Source<'_>) -> u32 {
            *source.shared(|| PARSES.fetch_add(1, Ordering::SeqCst))
        }
    }
    let root = tempfile::tempdir().unwrap();
    fs::write(root.path().join("a.ts"), "").unwrap();
    let probes = [
        probe!(info("one"), |cx| count(cx.extract(&Parse, &["a.ts"]).len())),
        probe!(info("two"), |cx| count(cx.extract(&Parse, &["a.ts"]).len())),
    ];
    assert!(run(root.path(), CacheMode::Use, &probes).is_success(true));
    assert_eq!(PARSES.load(Ordering::SeqCst), 1);
}

#[test]
fn probes_that_do_not_fit_together_are_named() {
    let cases: [(&[&Registration], &str); 4] = [
        (
            &[probe!(info("twin"), |_| count(0)), probe!(info("twin"), |_| count(0))],
            "probe id `twin` is declared twice, in a-crate",
        ),
        (
            &[probe!(info("lonely").requires(&["lonley"]), |_| count(0))],
            "`lonely` requires `lonley`, which is not linked",
        ),
        (
            &[probe!(info("x").requires(&["y"]), |_| count(0)), probe!(info("y").requires(&["x"]), |_| count(0))],
            "x -> y -> x",
        ),
        (&[probe!(info("../Up"), |_| count(0))], "must be lowercase"),
    ];
    for (probes, expected) in cases {
        let error = Registry::new(probes.iter().copied()).err().unwrap().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn a_unit_is_computed_again_when_a_file_that_it_read_changes() {
    let reader = probe!(info("reader"), |cx| {
        // Only the first unit has the file among its inputs, and both read it.
        let units =
            [Unit::new("honest", cx.digest("shared").ok()), Unit::new("careless", Some(probe_sdk::Digest::of("")))];
        let outputs = cx.run_units(&units, |_| Ok(cx.read("shared")?));
        let UnitResult::Done(text) = &outputs[1] else { panic!("{outputs:?}") };
        count(text.len())
    });
    let root = tempfile::tempdir().unwrap();
    for text in ["a", "abc", "a"] {
        fs::write(root.path().join("shared"), text).unwrap();
        run(root.path(), CacheMode::Use, &[reader]);
        assert_eq!(sidecar(root.path(), "reader")["data"]["count"], text.len());
    }
}

#[test]
fn linking_a_further_provider_invalidates_what_read_that_kind() {
    use probe_sdk::facts::{Suite, Tests};
    struct Provider<const IS_FIRST: bool>;
    impl<const IS_FIRST: bool> Probe for Provider<IS_FIRST> {
        const INFO: ProbeInfo = info(if IS_FIRST { "first" } else { "second" }).provides(&[Tests::KIND]);
        type Config = NoConfig;
        type Slice = Tests;
        fn run(_: &Context, _: &NoConfig) -> Result<Outcome<Tests>, ProbeError> {
            let mut tests = Tests::default();
            tests.suites.push(Suite::default());
            Ok(Outcome::new(tests))
        }
    }
    let first = &const { Registration::new::<Provider<true>>("a", "") };
    let second = &const { Registration::new::<Provider<false>>("b", "") };
    let reader = probe!(info("reader").reads(&[Tests::KIND]), |cx| count(cx.all::<Tests>()?.suites.len()));
    let root = tempfile::tempdir().unwrap();
    let outcome = |probes: &[&'static Registration]| {
        let report =
            run(root.path(), CacheMode::Use, probes).probes.into_iter().find(|probe| probe.id == "reader").unwrap();
        (report.miss_reason.unwrap_or_default(), sidecar(root.path(), "reader")["data"]["count"].as_u64().unwrap())
    };
    assert_eq!(outcome(&[reader, first]).1, 1);
    assert_eq!(outcome(&[reader, first]), (String::new(), 1));
    assert_eq!(outcome(&[reader, first, second]), ("the set of probes that provide tests changed".to_owned(), 2));
}
