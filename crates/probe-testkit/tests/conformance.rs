//! The conformance check fails for each kind of fault that it is there to catch.

use std::collections::HashSet;

use probe_sdk::prelude::*;
use probe_testkit::Repo;

#[derive(Serialize, Deserialize, JsonSchema, Validate)]
#[garde(allow_unvalidated)]
struct Names {
    names: Vec<String>,
    #[schemars(range(max = 5))]
    size: u32,
}

struct Faulty<const FAULT: char>;

#[derive(Serialize)]
struct Forgetful;

#[derive(Serialize, Deserialize)]
struct Facts {
    #[serde(skip)]
    size: u32,
}

impl Extractor for Forgetful {
    type Facts = Facts;

    fn extract(&self, _: &Source<'_>) -> Facts {
        Facts { size: 1 }
    }
}

impl<const FAULT: char> Probe for Faulty<FAULT> {
    const INFO: ProbeInfo = ProbeInfo::new("faulty", "test", "");
    type Config = NoConfig;
    type Slice = Names;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<Names>, ProbeError> {
        let unordered: HashSet<String> = (0..50).filter(|_| FAULT == 'o').map(|number| number.to_string()).collect();
        let size = match FAULT {
            's' => 6,
            'w' => cx.extract(&Forgetful, &["a.ts"]).remove(0)?.size,
            _ => 0,
        };
        Ok(Outcome::new(Names { names: unordered.into_iter().collect(), size }))
    }
}

fn check<const FAULT: char>() {
    Repo::new().file("a.ts", "").assert_conforms::<Faulty<FAULT>>();
}

#[test]
#[should_panic(expected = "is not deterministic")]
fn hash_order() {
    check::<'o'>();
}

#[test]
#[should_panic(expected = "does not match its schema at /data/size")]
fn outside_the_schema() {
    check::<'s'>();
}

#[test]
#[should_panic(expected = "differs when its facts come from the cache")]
fn facts_that_do_not_survive_the_cache() {
    check::<'w'>();
}
