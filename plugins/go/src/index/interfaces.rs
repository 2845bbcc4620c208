//! Which types satisfy which interfaces. Neither need import the other, so that is only known when all files are joined.

use std::collections::BTreeSet;
use std::hash::BuildHasher;

use probe_scip::Kind;
use probe_scip::by_file::{Indexed, Symbol};
use probe_sdk::prelude::*;
use probe_sdk::rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

/// As indexer/methods.go writes it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Reported {
    r#type: usize,
    is_interface: bool,
    is_open: bool,
    methods: Vec<ReportedMethod>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ReportedMethod {
    symbol: usize,
    shape: String,
    signature: String,
    is_generic: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct MethodSet {
    /// A place among the document's symbols.
    symbol: u32,
    is_interface: bool,
    /// It may have more methods, from a type of a dependency.
    is_open: bool,
    /// Sorted by shape.
    methods: Vec<Method>,
}

#[derive(Serialize, Deserialize)]
struct Method {
    /// The hash of its name and the numbers of its parameters and results.
    shape: u64,
    signature: u64,
    /// It has a type parameter, and so may fit other signatures too.
    is_generic: bool,
    symbol: u32,
}

impl MethodSet {
    /// `places` has the document's place for each of the report's symbols.
    pub(super) fn new(reported: Reported, places: &[Option<u32>]) -> Option<Self> {
        let method = |ReportedMethod { symbol, shape, signature, is_generic }| {
            let [shape, signature] = [shape, signature].map(|text| FxBuildHasher.hash_one(text));
            Some(Method { shape, signature, is_generic, symbol: (*places.get(symbol)?)? })
        };
        let mut methods: Vec<Method> = reported.methods.into_iter().map(method).collect::<Option<_>>()?;
        methods.sort_by_key(|method| method.shape);
        let Reported { r#type, is_interface, is_open, .. } = reported;
        Some(Self { symbol: (*places.get(r#type)?)?, is_interface, is_open, methods })
    }

    fn method_like(&self, wanted: &Method) -> Option<&Method> {
        let found = &self.methods[self.methods.binary_search_by_key(&wanted.shape, |own| own.shape).ok()?];
        (found.signature == wanted.signature || found.is_generic || wanted.is_generic).then_some(found)
    }
}

/// A relation to add to the document of the type that has the method set.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Found<'a> {
    symbol: u32,
    base: &'a str,
    is_doubtful: bool,
}

pub(super) fn relate(files: &mut [Indexed<Vec<MethodSet>>]) {
    let additions: Vec<Vec<(u32, String, bool)>> = {
        let interfaces = Interfaces::of(files);
        let of_file = |file: &Indexed<Vec<MethodSet>>| {
            let is_defined = |set: &&MethodSet| file.document.global(set.symbol).is_some_and(is_of_the_repository);
            let found = file.notes.iter().filter(is_defined).flat_map(|set| interfaces.satisfied_by(set));
            let mut found: Vec<Found<'_>> = BTreeSet::from_iter(found).into_iter().collect();
            found.dedup_by_key(|own| (own.symbol, own.base));
            found.retain(|own| file.document.global(own.symbol) != Some(own.base));
            found.into_iter().map(|own| (own.symbol, own.base.to_owned(), own.is_doubtful)).collect()
        };
        files.par_iter().map(of_file).collect()
    };
    for (Indexed { document, .. }, relations) in files.iter_mut().zip(additions) {
        for (symbol, base, is_doubtful) in relations {
            let kind = if base.ends_with('#') { Kind::Interface } else { Kind::Method };
            let base = document.add(Symbol::Global(base, kind as i32));
            if is_doubtful { &mut document.doubtful_relations } else { &mut document.relations }.push((symbol, base));
        }
    }
}

fn is_of_the_repository(symbol: &str) -> bool {
    symbol.starts_with("probe go . ")
}

struct Interfaces<'a> {
    /// Each with its file.
    all: Vec<(&'a Indexed<Vec<MethodSet>>, &'a MethodSet)>,
    /// The places of those that have a method of each shape.
    by_shape: FxHashMap<u64, Vec<usize>>,
}

impl<'a> Interfaces<'a> {
    fn of(files: &'a [Indexed<Vec<MethodSet>>]) -> Self {
        let mut interfaces = Self { all: Vec::new(), by_shape: FxHashMap::default() };
        // One of the standard library is in every file that uses it.
        let mut seen = FxHashSet::default();
        for file in files {
            for set in file.notes.iter().filter(|set| set.is_interface && seen.insert(file.document.global(set.symbol)))
            {
                for method in &set.methods {
                    interfaces.by_shape.entry(method.shape).or_default().push(interfaces.all.len());
                }
                interfaces.all.push((file, set));
            }
        }
        interfaces
    }

    fn satisfied_by(&self, set: &MethodSet) -> Vec<Found<'a>> {
        let sharing: BTreeSet<usize> =
            set.methods.iter().filter_map(|method| self.by_shape.get(&method.shape)).flatten().copied().collect();
        let mut found = Vec::new();
        for (file, interface) in sharing.into_iter().map(|place| self.all[place]) {
            let has_all = interface.methods.iter().all(|wanted| set.method_like(wanted).is_some());
            if !has_all && !set.is_open {
                continue;
            }
            let is_the_same =
                |wanted: &Method| set.method_like(wanted).is_some_and(|own| own.signature == wanted.signature);
            let is_doubtful = !interface.methods.iter().all(is_the_same) || (interface.is_open && !set.is_open);
            let Some(base) = file.document.global(interface.symbol) else { continue };
            found.extend(has_all.then_some(Found { symbol: set.symbol, base, is_doubtful }));
            // Most values of an interface such as `io.Closer` have types from elsewhere.
            for wanted in &interface.methods {
                let pair = set.method_like(wanted).zip(file.document.global(wanted.symbol));
                found.extend(pair.map(|(own, base)| Found {
                    symbol: own.symbol,
                    base,
                    is_doubtful: is_doubtful || !is_of_the_repository(base),
                }));
            }
        }
        found
    }
}
