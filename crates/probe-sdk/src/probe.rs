use std::time::Duration;

use garde::Validate;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::facts::Kind;
use crate::launch::{Launch, TestRequest};
use crate::{Change, Context, Finding, Grammar, History, Impact, Language, Outcome, ProbeError, Repair, Rule, Tool};

/// A pure function from a snapshot of a repository to a slice.
///
/// `run` must give the same result for the same answers from its [`Context`]: it does not touch the
/// file system, the clock, the environment or a process itself, and it sorts what it returns. It
/// runs inside a rayon pool, so parallel iterators use every core.
pub trait Probe: 'static {
    /// What the engine needs to know before it runs the probe.
    const INFO: ProbeInfo;

    /// The probe's table in probe.toml, `[probes.ID]`. Keys left out keep their [`Default`] value,
    /// and unknown keys are an error. The engine takes the keys `timeout_seconds` and `enabled` for itself.
    type Config: Serialize + DeserializeOwned + Default + JsonSchema + Validate<Context = ()>;

    /// The sidecar's `data`. It is validated before it is written or cached. An [inner pass](ProbeInfo::part_of) has no
    /// sidecar, so its slice is the kind of fact that it provides, or `()`.
    type Slice: Serialize + DeserializeOwned + JsonSchema + Validate<Context = ()> + Send + Sync + 'static;

    /// Computes the slice.
    fn run(cx: &Context, config: &Self::Config) -> Result<Outcome<Self::Slice>, ProbeError>;

    /// The tools that `--install-tools` provides: all that the probe declares, unless its settings
    /// choose among them. `named` holds the names of those that were given with `--tool`.
    #[allow(unused_variables, reason = "the names document the parameters")]
    fn wanted_tools(config: &Self::Config, named: &[&str]) -> Vec<Tool> {
        Self::INFO.tools.to_vec()
    }

    /// The ways out of `findings`, which are of the probe's rules, for `probe fix`. Each finding's best
    /// repair comes first. This is never cached, so it may read the `history`, and the probe's own slice.
    #[allow(unused_variables, reason = "the names document the parameters")]
    fn repairs(
        cx: &Context,
        config: &Self::Config,
        findings: &[Finding],
        history: &History<'_>,
    ) -> Result<Vec<Repair>, ProbeError> {
        Ok(Vec::new())
    }

    /// What a change to files in the probe's own formats reaches, for `probe affected`: the place to compare two versions of
    /// a manifest or a lockfile. This is never cached, and may read any slice or kind of fact. It is called for every change,
    /// so look at the changed paths before you ask for those.
    #[allow(unused_variables, reason = "the names document the parameters")]
    fn compare(cx: &Context, config: &Self::Config, change: &Change<'_>) -> Result<Impact, ProbeError> {
        Ok(Impact::default())
    }

    /// How `probe test` runs those of the requested tests that are of the probe's runners. The probe starts nothing itself.
    /// This is never cached, and may read any slice or kind of fact.
    #[allow(unused_variables, reason = "the names document the parameters")]
    fn launches(cx: &Context, request: &TestRequest<'_>) -> Result<Vec<Launch>, ProbeError> {
        Ok(Vec::new())
    }
}

/// The configuration of a probe that has none.
#[derive(Debug, Default, Clone, Copy, Serialize, Deserialize, JsonSchema, Validate)]
#[non_exhaustive]
pub struct NoConfig {}

/// A probe's identity and declared needs. Start from [`ProbeInfo::new`].
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct ProbeInfo {
    /// Names the probe everywhere: lowercase letters, digits and hyphens.
    pub id: &'static str,
    /// The group that `--layer` selects. Any name may be used.
    pub layer: &'static str,
    /// One line for `probe list`.
    pub description: &'static str,
    /// The version of the slice's shape, for its readers.
    pub schema_version: u32,
    /// The probes whose slices it reads. They finish first.
    pub requires: &'static [&'static str],
    /// The kinds of fact that it hands over.
    pub provides: &'static [Kind],
    /// The kinds of fact that it reads. All their providers finish first.
    pub reads: &'static [Kind],
    /// The languages whose source files it makes known.
    pub languages: &'static [Language],
    /// Further probes whose slices its [repairs](Probe::repairs) read. They may require this one.
    pub repairs_require: &'static [&'static str],
    /// The programs it may run.
    pub tools: &'static [Tool],
    /// The grammars it may parse with.
    pub grammars: &'static [Grammar],
    /// It may also parse with the grammar of every [language](Context::languages) that is linked.
    pub parses_any_language: bool,
    /// The rules it may report findings of.
    pub rules: &'static [Rule],
    /// The names of the files it may leave in the artifacts folder.
    pub artifacts: &'static [&'static str],
    /// Its rough cost. Of the probes that are ready, heavier ones start first.
    pub weight: u32,
    /// How long it may take, unless probe.toml says otherwise.
    pub timeout: Duration,
    /// Whether its result may be cached.
    pub cacheable: bool,
    /// Whether it only copies and compares the lines and columns that it reads.
    pub follows_moves: bool,
    /// Whether it quickly joins its result from cached facts and units.
    pub rejoins: bool,
    /// Whether it waits for every other probe of the run, however those end.
    pub runs_last: bool,
    /// Whether it runs only when it is named, required, or switched on in probe.toml. So do its rules.
    pub on_request: bool,
    /// Set for an inner pass: the probe that it is a part of. A pass is scheduled and cached as a probe is, but users never
    /// name it. It has no sidecar, no row and no settings, and takes `enabled` and `timeout_seconds` from that probe.
    pub part_of: Option<&'static str>,
}

impl ProbeInfo {
    /// A cached probe of schema version 1 and weight 1, with no needs and a timeout of ten minutes.
    pub const fn new(id: &'static str, layer: &'static str, description: &'static str) -> Self {
        Self {
            id,
            layer,
            description,
            schema_version: 1,
            requires: &[],
            provides: &[],
            reads: &[],
            languages: &[],
            repairs_require: &[],
            tools: &[],
            grammars: &[],
            parses_any_language: false,
            rules: &[],
            artifacts: &[],
            weight: 1,
            timeout: Duration::from_secs(600),
            cacheable: true,
            follows_moves: false,
            rejoins: false,
            runs_last: false,
            on_request: false,
            part_of: None,
        }
    }

    /// Sets [`schema_version`](#structfield.schema_version).
    pub const fn schema_version(self, schema_version: u32) -> Self {
        Self { schema_version, ..self }
    }

    /// Sets [`requires`](#structfield.requires).
    pub const fn requires(self, requires: &'static [&'static str]) -> Self {
        Self { requires, ..self }
    }

    /// Sets [`provides`](#structfield.provides).
    pub const fn provides(self, provides: &'static [Kind]) -> Self {
        Self { provides, ..self }
    }

    /// Sets [`reads`](#structfield.reads).
    pub const fn reads(self, reads: &'static [Kind]) -> Self {
        Self { reads, ..self }
    }

    /// Sets [`languages`](#structfield.languages).
    pub const fn languages(self, languages: &'static [Language]) -> Self {
        Self { languages, ..self }
    }

    /// Sets [`repairs_require`](#structfield.repairs_require).
    pub const fn repairs_require(self, repairs_require: &'static [&'static str]) -> Self {
        Self { repairs_require, ..self }
    }

    /// Sets [`tools`](#structfield.tools).
    pub const fn tools(self, tools: &'static [Tool]) -> Self {
        Self { tools, ..self }
    }

    /// Sets [`grammars`](#structfield.grammars).
    pub const fn grammars(self, grammars: &'static [Grammar]) -> Self {
        Self { grammars, ..self }
    }

    /// Sets [`parses_any_language`](#structfield.parses_any_language).
    pub const fn parses_any_language(self) -> Self {
        Self { parses_any_language: true, ..self }
    }

    /// Sets [`rules`](#structfield.rules).
    pub const fn rules(self, rules: &'static [Rule]) -> Self {
        Self { rules, ..self }
    }

    /// Sets [`artifacts`](#structfield.artifacts).
    pub const fn artifacts(self, artifacts: &'static [&'static str]) -> Self {
        Self { artifacts, ..self }
    }

    /// Sets [`weight`](#structfield.weight).
    pub const fn weight(self, weight: u32) -> Self {
        Self { weight, ..self }
    }

    /// Sets [`timeout`](#structfield.timeout).
    pub const fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Clears [`cacheable`](#structfield.cacheable).
    pub const fn uncached(self) -> Self {
        Self { cacheable: false, ..self }
    }

    /// Promises that the probe only copies and compares lines and columns: it counts none, and puts none into a message or
    /// into a slice that is no kind of fact. After an edit that only moves what it has read, the engine then moves the positions in
    /// its cached result, and does not run it. That takes [registered](crate::register_extractor) extractors.
    pub const fn follows_moves(self) -> Self {
        Self { follows_moves: true, ..self }
    }

    /// Keeps a large result out of the cache, which has its pieces already. Only the checkout keeps it, and in any other the
    /// probe runs again.
    pub const fn rejoins(self) -> Self {
        Self { rejoins: true, ..self }
    }

    /// Sets [`on_request`](#structfield.on_request).
    pub const fn on_request(self) -> Self {
        Self { on_request: true, ..self }
    }

    /// Sets [`part_of`](#structfield.part_of).
    pub const fn part_of(self, probe: &'static str) -> Self {
        Self { part_of: Some(probe), ..self }
    }

    /// Makes it an inner pass that is a [part](#structfield.part_of) of no other probe, and so is never switched off.
    pub const fn pass(self) -> Self {
        self.part_of(self.id)
    }

    /// Sets [`runs_last`](#structfield.runs_last). Such a probe is never cached.
    pub const fn runs_last(self) -> Self {
        Self { runs_last: true, cacheable: false, ..self }
    }
}
