//! Counts the work of one run of all the crate's probes.

use std::sync::atomic::{AtomicUsize, Ordering};

use probe_sdk::facts::{Declarations, Imports, Lockfiles, Packages};
use probe_sdk::prelude::*;
use probe_testkit::Repo;

pub(crate) static PARSES: AtomicUsize = AtomicUsize::new(0);

pub(crate) fn count(counter: &AtomicUsize) {
    counter.fetch_add(1, Ordering::Relaxed);
}

struct ReadsEverything;

impl Probe for ReadsEverything {
    const INFO: ProbeInfo = ProbeInfo::new("reads-everything", "b", "").reads(&[
        Declarations::KIND,
        Imports::KIND,
        Lockfiles::KIND,
        Packages::KIND,
    ]);
    type Config = NoConfig;
    type Slice = Declarations;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<Declarations>, ProbeError> {
        Ok(Outcome::new(Declarations::clone(&*cx.all()?)))
    }
}

#[test]
fn each_file_is_parsed_once() {
    let files = "
        -- setup.py
        setup(name='shop', install_requires=['flask'])
        -- shop/cart.py
        import flask
        def total(): pass
        -- tests/test_cart.py
        from shop import cart
    ";
    assert_eq!(Repo::parse(files).run::<ReadsEverything>().slice.files.len(), 3);
    assert_eq!(PARSES.load(Ordering::Relaxed), 3);
}
