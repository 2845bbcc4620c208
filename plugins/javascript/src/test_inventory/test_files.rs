//! Which runner a test file is written for.

use probe_sdk::prelude::*;

use crate::frameworks::{Runner, runners};
use crate::project::{Loader, Resolved, Resolver};
use crate::summary;
use crate::summary::test_calls::TestCalls;
use crate::syntax::is_source;

/// How many helpers may stand between a test and its runner's module.
const MOST_HELPERS: usize = 3;

impl TestCalls {
    /// The runner that the file takes its `test` from, also through helpers. Else those with globals that it imports.
    pub(crate) fn runners(&self, cx: &Context, resolver: &Resolver, file: &str) -> Vec<&'static str> {
        let imported = runners().filter(|framework| {
            self.frameworks.contains(framework.name) && (framework.has_globals || framework.modules.is_empty())
        });
        let giver = self.giver(cx, resolver, file, MOST_HELPERS);
        giver.map_or_else(|| imported.map(|framework| framework.name).collect(), |name| vec![name])
    }

    fn giver(&self, cx: &Context, resolver: &Resolver, file: &str, helpers_left: usize) -> Option<&'static str> {
        let direct = self.givers.iter().find_map(|specifier| Runner::of_module(specifier));
        let through_helper = |specifier: &String| {
            let Resolved::File { target, runtime_target, .. } =
                resolver.importer(file).resolve(specifier, Loader::Import)
            else {
                return None;
            };
            let helper = runtime_target.unwrap_or(target);
            let calls = is_source(&helper).then(|| summary::read_one::<Self>(cx, &helper))??;
            calls.giver(cx, resolver, &helper, helpers_left - 1)
        };
        direct
            .map(|framework| framework.name)
            .or_else(|| self.givers.iter().filter(|_| helpers_left > 0).find_map(through_helper))
    }
}
