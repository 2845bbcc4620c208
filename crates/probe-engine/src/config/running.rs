//! The table `[test]` of probe.toml. Only `probe test` reads it.

use probe_sdk::{Globs, path};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct TestTable {
    /// Globs of the tests that something else runs. They are reported as skipped.
    skip: Vec<String>,
    /// Commands to use in the place of a runner's own. Of several that fit, the last counts.
    commands: Vec<TestCommand>,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TestCommand {
    /// The runner that it replaces, as `--runner` takes it.
    pub runner: String,
    /// Where it starts. It takes the tests in this folder and below. By default it starts wherever the runner would.
    pub folder: Option<String>,
    /// The program and its first arguments. The tests are added to them.
    pub command: Vec<String>,
}

pub struct TestConfig {
    pub skip: Globs,
    pub commands: Vec<TestCommand>,
}

impl TestTable {
    /// The error is the key at fault and a message.
    pub(super) fn compile(&self) -> Result<TestConfig, (String, String)> {
        let mut commands = self.commands.clone();
        for (index, own) in commands.iter_mut().enumerate() {
            let fault = |key: &str, message: &str| (format!("test.commands[{index}].{key}"), message.to_owned());
            if own.command.first().is_none_or(String::is_empty) {
                return Err(fault("command", "it names no program; write it as [\"make\", \"test\"]"));
            }
            if let Some(folder) = &mut own.folder {
                *folder = path::join("", folder).ok_or_else(|| fault("folder", "it is not inside the root"))?;
            }
        }
        Ok(TestConfig { skip: Globs::new(&self.skip).map_err(|cause| ("test.skip".to_owned(), cause))?, commands })
    }
}
