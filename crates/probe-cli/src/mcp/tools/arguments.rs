//! The arguments of each tool. Their comments are what an agent reads.

use schemars::JsonSchema;
use serde::Deserialize;

/// Declares a tool's arguments. Each also takes a `limit`.
macro_rules! arguments {
    ($name:ident { $($fields:tt)* }) => {
        #[derive(Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields)]
        pub(super) struct $name {
            $($fields)*
            /// The most results to return. Without it, the answer is cut to about 8 KB.
            pub(super) limit: Option<usize>,
        }
    };
}

arguments!(Importers {
    /// A file or a folder.
    pub(super) file: String,
    /// How many imports away to look: 1 by default, or "all".
    pub(super) depth: Option<Depth>,
    /// Leave out imports that are marked as types only.
    #[serde(default)]
    pub(super) skip_types: bool,
});
arguments!(Imports {
    /// A file or a folder.
    pub(super) file: String,
    /// Leave out imports that are marked as types only.
    #[serde(default)]
    pub(super) skip_types: bool,
});
arguments!(Why {
    pub(super) from: String,
    /// A file, or the name of a package.
    pub(super) to: String,
    /// Leave out imports that are marked as types only.
    #[serde(default)]
    pub(super) skip_types: bool,
});
arguments!(Cycles {});
arguments!(Unused {
    /// List only these; both by default.
    pub(super) select: Option<UnusedKind>,
    /// Instead of the list, give the chain from this file to the entry point that keeps it in use.
    pub(super) why: Option<String>,
});
arguments!(Consumers {
    /// Such as `react`, `lodash/fp`, `node:fs`, or the name of a workspace package.
    pub(super) package: String,
    /// Leave out imports that are marked as types only.
    #[serde(default)]
    pub(super) skip_types: bool,
});
arguments!(Locate {
    /// A name such as `format` or `Cart.total`, or FILE:LINE:COL.
    pub(super) symbol: String,
    /// Answer from imports and exports alone. That is quick, but finds only exports and the imports of them.
    #[serde(default)]
    pub(super) no_scip: bool,
});
arguments!(Calls {
    /// A name such as `format` or `Cart.total`, or FILE:LINE:COL.
    pub(super) symbol: String,
    /// How many calls away to look: 1 by default, or "all".
    pub(super) depth: Option<Depth>,
});
arguments!(Outline {
    pub(super) file: String,
    /// Only the declarations from this line on.
    pub(super) from_line: Option<u32>,
    /// Only those up to this line.
    pub(super) to_line: Option<u32>,
});
arguments!(Search {
    /// Words of a name, in any order and casing, such as "add tax".
    pub(super) text: String,
});
arguments!(Owners {
    /// Files or folders.
    pub(super) files: Vec<String>,
});
arguments!(Diff {
    /// A git revision. `main...` is what HEAD's commits did since they left main.
    pub(super) base: String,
    /// A later revision; the work tree by default.
    pub(super) head: Option<String>,
});
arguments!(Fix {
    /// Only the findings of these rules.
    #[serde(default)]
    pub(super) rules: Vec<String>,
    /// Only the findings in these files or folders.
    #[serde(default)]
    pub(super) files: Vec<String>,
});
arguments!(Affected {
    /// Files or folders that count as changed. With neither these nor a base, it is the uncommitted work.
    #[serde(default)]
    pub(super) files: Vec<String>,
    /// A git revision: take everything since its merge base with HEAD.
    pub(super) base: Option<String>,
    /// What to list; files by default.
    pub(super) select: Option<Select>,
    /// Only the tests of these runners, such as vitest, pytest or go. `other_runners` counts the rest.
    #[serde(default)]
    pub(super) runners: Vec<String>,
    /// Follow imported names through re-exports, for a smaller selection.
    #[serde(default)]
    pub(super) through_barrels: bool,
    /// Leave out imports that are marked as types only.
    #[serde(default)]
    pub(super) skip_types: bool,
    /// Add the chain from each result to a change.
    #[serde(default)]
    pub(super) why: bool,
});
arguments!(Check {
    /// A git revision: report only what is new since its merge base with HEAD.
    pub(super) base: Option<String>,
    /// Only these rules.
    #[serde(default)]
    pub(super) rules: Vec<String>,
});

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Context {
    /// Files or folders. Without any, the brief is on the whole repository.
    #[serde(default)]
    pub(super) paths: Vec<String>,
    /// A git revision: review everything since its merge base with HEAD.
    pub(super) base: Option<String>,
    /// The most tokens to return: 4000 by default, and at most 12000.
    pub(super) budget: Option<usize>,
    /// Return JSON instead of Markdown.
    #[serde(default)]
    pub(super) json: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Status {
    /// The probes to judge; by default those that have run.
    #[serde(default)]
    pub(super) probes: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "depth is a number from 1, or \"all\"")]
pub(super) enum Depth {
    Steps(std::num::NonZeroUsize),
    Word(All),
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum All {
    All,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum Select {
    Files,
    Tests,
    Packages,
    Owners,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum UnusedKind {
    Files,
    Exports,
}

/// 1 by default.
pub(super) fn steps(depth: Option<Depth>) -> usize {
    match depth {
        None => 1,
        Some(Depth::Steps(steps)) => steps.get(),
        Some(Depth::Word(All::All)) => usize::MAX,
    }
}
