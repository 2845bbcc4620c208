//! The libraries that load plugins by their entry points: importlib.metadata, pkg_resources, pluggy and stevedore.

use super::Effect::LoadsEntryPoints;
use super::{Call, Framework};

pub(super) const TABLE: Framework = Framework {
    calls: &[
        Call::anywhere("entry_points", LoadsEntryPoints),
        Call::anywhere("iter_entry_points", LoadsEntryPoints),
        Call::anywhere("load_setuptools_entrypoints", LoadsEntryPoints),
        Call::anywhere("DriverManager", LoadsEntryPoints),
        Call::anywhere("ExtensionManager", LoadsEntryPoints),
    ],
    ..Framework::EMPTY
};
