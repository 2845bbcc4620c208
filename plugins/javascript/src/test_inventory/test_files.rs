//! What a file's own tokens say: whether it declares tests, and whose they are.

use std::collections::BTreeSet;

use probe_sdk::prelude::*;

use crate::frameworks::{Runner, runners};
use crate::project::{Loader, Resolved, Resolver};
use crate::syntax::{Kind, Lexed, Tokens};

/// How many helpers may stand between a test and its runner's module.
const MOST_HELPERS: usize = 3;

#[derive(Serialize)]
pub(crate) struct ReadTests;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct TestFacts {
    pub(crate) declares_tests: bool,
    /// The frameworks whose modules it imports.
    pub(crate) frameworks: BTreeSet<String>,
    /// The modules that it takes `test` or the like from.
    givers: Vec<String>,
}

impl Extractor for ReadTests {
    type Facts = TestFacts;

    fn extract(&self, source: &Source<'_>) -> TestFacts {
        let mut facts = TestFacts::default();
        for (_, lexed) in Lexed::of(source).iter() {
            let tokens = lexed.tokens(source.text());
            for index in 0..tokens.len() {
                match (tokens.kind(index), tokens.text(index)) {
                    (Kind::Word, "test") if tokens.are(index.wrapping_sub(2), &["Deno", "."]) => {
                        facts.declares_tests = true;
                        facts.frameworks.insert("deno".to_owned());
                    }
                    (Kind::Word, "cy") if !tokens.is_member(index) && tokens.text(index + 1) == "." => {
                        let is_a_command =
                            matches!(tokens.text(index + 2), "visit" | "get" | "mount" | "contains" | "request");
                        facts.frameworks.extend(is_a_command.then(|| "cypress".to_owned()));
                    }
                    (Kind::Word, "describe" | "it" | "test" | "suite") => {
                        let open = if tokens.text(index + 1) == "." { index + 3 } else { index + 1 };
                        // As a member it is tap's or node's `t.test("title", ...)`, and not a regular expression's.
                        let is_subtest = || {
                            matches!(tokens.text(index.wrapping_sub(2)), "t" | "tap") && tokens.text(open + 2) == ","
                        };
                        let is_runner =
                            if tokens.is_member(index) { is_subtest() } else { tokens.before(index) != "function" };
                        let is_renamed = tokens.text(index + 1) == "as"
                            && matches!(tokens.before(index), "{" | ",")
                            && !source.text().contains(".extend");
                        facts.declares_tests |= is_renamed;
                        facts.declares_tests |=
                            is_runner && tokens.text(open) == "(" && !matches!(tokens.before(open), "extend" | "use");
                    }
                    (Kind::String, _)
                        if tokens.before(index) == "from" || tokens.are(index.wrapping_sub(2), &["require", "("]) =>
                    {
                        let specifier = tokens.value(index);
                        facts
                            .frameworks
                            .extend(Runner::of_module(&specifier).map(|framework| framework.name.to_owned()));
                        facts.givers.extend(gives_tests(tokens, index).then_some(specifier));
                    }
                    _ => {}
                }
            }
        }
        facts
    }
}

/// Whether the import whose specifier is at `index` binds a function that declares tests, or passes on all that it gets.
fn gives_tests(tokens: Tokens<'_>, index: usize) -> bool {
    let is_start = |at: &usize| matches!(tokens.text(*at), "import" | "export" | "const" | "let" | "var" | ";");
    let start = (0..index).rev().take(64).find(is_start).unwrap_or(index);
    let is_default = tokens.kind(start + 1) == Kind::Word && Runner::of_module(&tokens.value(index)).is_some();
    let names_one = (start..index).any(|at| matches!(tokens.text(at), "test" | "it" | "describe" | "suite"));
    tokens.text(start + 1) != "type" && (is_default || names_one || tokens.are(start, &["export", "*"]))
}

impl TestFacts {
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
            cx.extract(&ReadTests, &[&helper]).pop()?.ok()?.giver(cx, resolver, &helper, helpers_left - 1)
        };
        direct
            .map(|framework| framework.name)
            .or_else(|| self.givers.iter().filter(|_| helpers_left > 0).find_map(through_helper))
    }
}
