//! Probes for three made-up languages. Each takes its index from a file in the repository, and none lists declarations.

use probe_answers::{Project, View};
use probe_engine::{CacheMode, Options, Places, Registry, Subject};
use probe_scip::{Adapter, Descriptor, Plain, PositionEncoding, Use, Uses};
use probe_sdk::Language;
use probe_sdk::facts::symbols::{CallRoles, Role, SymbolKind, Symbols};
use probe_sdk::host::Registration;
use probe_sdk::prelude::*;

use crate::fixture::Fixture;

/// Its indexer counts characters without saying so, and has no kind for a constructor.
struct SnakeAdapter;

impl Adapter for SnakeAdapter {
    fn default_encoding(&self) -> PositionEncoding {
        PositionEncoding::UTF32CodeUnitOffsetFromLineStart
    }

    fn kind(&self, descriptor: &Descriptor<'_>) -> Option<SymbolKind> {
        (descriptor.name == "__init__").then_some(SymbolKind::Constructor)
    }

    fn uses(&self, _: &str, text: &str) -> Uses {
        calls_in(text)
    }
}

struct GopherAdapter;

impl Adapter for GopherAdapter {
    fn uses(&self, _: &str, text: &str) -> Uses {
        calls_in(text)
    }
}

/// A name before a bracket is called, and one after `extends` is a base class.
fn calls_in(text: &str) -> Uses {
    let mut names = Vec::new();
    for (bracket, _) in text.match_indices('(') {
        let before = text[..bracket].trim_end_matches(|letter: char| letter.is_alphanumeric() || letter == '_');
        if before.len() < bracket {
            let role = if before.ends_with("super.") { Role::CallOfBase } else { Role::Call };
            names.push(Use { offset: before.len(), role, is_member: before.ends_with('.') });
        }
    }
    for (offset, keyword) in text.match_indices("extends ") {
        names.push(Use { offset: offset + keyword.len(), role: Role::Extension, is_member: false });
    }
    Uses { calls: CallRoles::Known, names }
}

#[derive(Serialize, Deserialize, JsonSchema, Validate)]
struct Nothing {}

macro_rules! index_probe {
    ($probe:ident, $extension:literal, $adapter:expr) => {
        struct $probe;

        impl Probe for $probe {
            const INFO: ProbeInfo = ProbeInfo::new($extension, "b", "")
                .provides(&[Symbols::KIND])
                .languages(&[Language::new(stringify!($probe), &[$extension]).with_index()]);
            type Config = NoConfig;
            type Slice = Nothing;

            fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<Nothing>, ProbeError> {
                let index = cx.read(concat!($extension, ".scip")).unwrap_or_default();
                Ok(Outcome::new(Nothing {}).provide(probe_scip::symbols(cx, &index, &$adapter)?))
            }
        }
    };
}

index_probe!(Snake, "snake", SnakeAdapter);
index_probe!(Gopher, "gopher", GopherAdapter);
index_probe!(Mute, "mute", Plain);

pub(crate) fn view(fixtures: impl IntoIterator<Item = Fixture>) -> View {
    view_of_files(fixtures.into_iter().flat_map(Fixture::into_files).collect())
}

pub(crate) fn view_of_files(files: Vec<(String, Vec<u8>)>) -> View {
    let probes = [
        &const { Registration::new::<Snake>("snake", "") },
        &const { Registration::new::<Gopher>("gopher", "") },
        &const { Registration::new::<Mute>("mute", "") },
    ];
    let root = tempfile::tempdir().unwrap().path().to_owned();
    let mut options = Options::new(Places::new(root, None, None, false).unwrap());
    options.subject = Subject::Files(files.into_iter().collect());
    options.cache_mode = CacheMode::Off;
    options.output = probe_engine::Output::Nothing;
    Project::new(Registry::new(probes).unwrap(), options).now().unwrap()
}
