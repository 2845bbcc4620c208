//! Counts the work of one run of all the crate's probes.

use std::sync::atomic::{AtomicUsize, Ordering};

use probe_sdk::facts::{Cycles, Declarations, Imports, Packages};
use probe_sdk::prelude::*;
use probe_testkit::Repo;

pub(crate) static HEADERS: AtomicUsize = AtomicUsize::new(0);
pub(crate) static PARSES: AtomicUsize = AtomicUsize::new(0);

pub(crate) fn count(counter: &AtomicUsize) {
    counter.fetch_add(1, Ordering::Relaxed);
}

struct ReadsEverything;

impl Probe for ReadsEverything {
    const INFO: ProbeInfo = ProbeInfo::new("reads-everything", "b", "").reads(&[
        Cycles::KIND,
        Declarations::KIND,
        Imports::KIND,
        Packages::KIND,
    ]);
    type Config = NoConfig;
    type Slice = Declarations;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<Declarations>, ProbeError> {
        Ok(Outcome::new(Declarations::clone(&*cx.all()?)))
    }
}

#[test]
fn each_file_is_parsed_once_and_its_header_is_read_once() {
    let files = r#"
        -- go.mod
        module shop
        -- cart/cart.go
        package cart
        import "embed"
        //go:embed rates.csv
        var rates embed.FS
        -- cart/rates.csv
        -- cart/cart_test.go
        package cart
        import "shop"
        -- broken.go
        package shop
        import ("shop/cart"
    "#;
    assert_eq!(Repo::parse(files).run::<ReadsEverything>().slice.files.len(), 3);
    assert_eq!([&HEADERS, &PARSES].map(|counter| counter.load(Ordering::Relaxed)), [3, 3]);
}
