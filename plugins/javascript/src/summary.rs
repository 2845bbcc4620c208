//! What one parse of a source file tells: the only reading of scripts besides the import graph and patterns.
//!
//! A summary has one [`Part`] for each kind of question, and is cached as a whole. The parts are kept as bytes, so a
//! probe decodes only the one that it asks for. A part is absent if nothing was likely to need it, or if it quotes a
//! secret and so was not stored. Whoever asks for it then has the file parsed again, and gets the same answer.

mod commonjs;
pub(crate) mod declarations;
mod erasure;
mod exports;
mod file;
pub(crate) mod free_names;
pub(crate) mod imports;
pub(crate) mod linkage;
mod members;
pub(crate) mod module;
pub(crate) mod paths;
pub(crate) mod reflection;
pub(crate) mod roles;
pub(crate) mod shapes;
mod store;
pub(crate) mod strings;
pub(crate) mod templates;
pub(crate) mod test_calls;
#[cfg(test)]
mod tests;
pub(crate) mod top_level;

use borsh::{BorshDeserialize, BorshSerialize};
use probe_sdk::prelude::*;

use self::declarations::Declared;
pub(crate) use self::file::{ParsedFile, Place};
use self::free_names::FreeNames;
use self::linkage::Linkage;
use self::module::Module;
use self::paths::{Paths, PathsOfConfig};
use self::reflection::Sites;
use self::roles::Roles;
use self::shapes::ComputedImports;
use self::store::{ReadPart, Summary};
pub(crate) use self::store::{read, read_one, read_unlisted};
use self::strings::{LoadedPaths, NamedFiles};
use self::test_calls::TestCalls;
use self::top_level::TopLevel;
use crate::declarations::JsDeclarations;
use crate::project::roles::may_hold_settings;
use crate::scip_index::{ScipIndexProbe, Surface, Traits, Written};
use crate::syntax::is_declaration_file;
use crate::{frameworks, influences};

/// One part of a summary.
pub(crate) trait Part: BorshSerialize + BorshDeserialize + Send {
    const SLOT: Slot;

    fn read(file: &ParsedFile<'_, '_>) -> Self;

    /// A part that quotes or hashes strings may be stored only if its file has no secret.
    fn may_be_stored(&self, _source: &Source<'_>) -> bool {
        true
    }

    /// Shows `visitor` the part's lines and columns, so that an edit which only moves them reruns no probe.
    fn positions(&mut self, _visitor: &mut PositionVisitor) {}
}

register_extractor!(ReadPart<Module>);
register_extractor!(ReadPart<Linkage>);
register_extractor!(ReadPart<TopLevel>);
register_extractor!(ReadPart<Sites>);
register_extractor!(ReadPart<TestCalls>);
register_extractor!(ReadPart<FreeNames>);
register_extractor!(ReadPart<Paths>);
register_extractor!(ReadPart<PathsOfConfig>);
register_extractor!(ReadPart<ComputedImports>);
register_extractor!(ReadPart<NamedFiles>);
register_extractor!(ReadPart<LoadedPaths>);
register_extractor!(ReadPart<Declared>);

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Slot {
    Module,
    Linkage,
    TopLevel,
    Roles,
    Reflection,
    TestCalls,
    FreeNames,
    Paths,
    PathsOfConfig,
    ComputedImports,
    NamedFiles,
    LoadedPaths,
    Declarations,
    Traits,
    Surface,
    Written,
}

const SLOTS: usize = Slot::Written as usize + 1;

/// Parses a file, and reads the parts that are likely to be asked for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Summarise {
    /// An extractor sees no path, and the extension does not tell a declaration file.
    only_declares: bool,
    /// It decides only which parts are read now and which on demand, so it is no part of the cache's key.
    #[serde(skip)]
    forecast: Forecast,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Forecast {
    is_config: bool,
    wants_declarations: bool,
    wants_index: bool,
}

impl Forecast {
    fn of_run(cx: &Context) -> Self {
        Self {
            is_config: false,
            wants_declarations: cx.is_in_run(JsDeclarations::INFO.id),
            wants_index: cx.is_in_run(ScipIndexProbe::INFO.id),
        }
    }
}

impl Summarise {
    fn of(path: &str, of_run: Forecast) -> Self {
        let is_config = may_hold_settings(path);
        let forecast = Forecast { is_config, ..of_run };
        Self { only_declares: is_declaration_file(path), forecast }
    }

    fn summary(&self, file: &ParsedFile<'_, '_>, source: &Source<'_>) -> Summary {
        let mut summary = Summary::default();
        summary.add::<Module>(file, source);
        summary.add::<Linkage>(file, source);
        summary.add::<TopLevel>(file, source);
        summary.add::<Sites>(file, source);
        summary.add::<FreeNames>(file, source);
        summary.add::<Paths>(file, source);
        summary.add::<ComputedImports>(file, source);
        summary.add::<TestCalls>(file, source);

        let nodes = file.trees.iter().flat_map(|tree| tree.nodes().iter());
        let specifiers: Vec<&str> = nodes.filter_map(|node| imports::specifier_of(node.kind())).collect();
        if specifiers.iter().any(|specifier| influences::starts_programs(specifier)) {
            summary.add::<NamedFiles>(file, source);
        }
        if specifiers.iter().any(|specifier| frameworks::loads_files(specifier)) {
            summary.add::<LoadedPaths>(file, source);
        }
        if self.forecast.is_config {
            summary.add::<PathsOfConfig>(file, source);
        }
        if self.forecast.wants_declarations {
            summary.add::<Declared>(file, source);
        }
        if self.forecast.wants_index {
            summary.add::<Roles>(file, source);
            summary.add::<Traits>(file, source);
            summary.add::<Surface>(file, source);
            summary.add::<Written>(file, source);
        }
        summary
    }
}

impl Extractor for Summarise {
    type Facts = Summary;

    fn extract(&self, source: &Source<'_>) -> Summary {
        ParsedFile::with(source.text(), source.extension(), self.only_declares, |file| self.summary(file, source))
    }
}
