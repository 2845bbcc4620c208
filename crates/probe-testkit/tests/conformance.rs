//! The conformance check fails for each kind of fault that it is there to catch.

use std::collections::HashSet;

use probe_sdk::prelude::*;
use probe_sdk::{Digest, Unit, UnitResult};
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
            't' => rayon::current_num_threads().min(2) as u32,
            'u' => {
                // The unit's inputs lack the text that it is computed from.
                let text = cx.read_text("a.ts").unwrap_or_default();
                let unit = Unit::new("all", Some(Digest::of("")));
                match cx.run_units(&[unit], |_| Ok(vec![u8::from(text.is_empty())])).remove(0) {
                    UnitResult::Done(output) => output[0].into(),
                    other => panic!("{other:?}"),
                }
            }
            _ => 0,
        };
        Ok(Outcome::new(Names { names: unordered.into_iter().collect(), size }))
    }
}

fn check<const FAULT: char>() {
    Repo::new().file("a.ts", "a").assert_conforms::<Faulty<FAULT>>();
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

#[test]
#[should_panic(expected = "is not deterministic (threads: ")]
fn a_result_that_depends_on_the_thread_count() {
    check::<'t'>();
}

#[test]
#[should_panic(expected = "is stale after a.ts was emptied")]
fn a_unit_that_lacks_an_input() {
    check::<'u'>();
}
