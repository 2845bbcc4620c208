//! A probe with a tree-sitter grammar of its own, under a lock of its own.

use probe_sdk::Grammar;
use probe_sdk::prelude::*;

const JSON: Grammar = Grammar::locked(
    "json",
    include_str!("../grammars.lock"),
    &[("x86_64-unknown-linux-gnu", include_bytes!("../grammars/x86_64-unknown-linux-gnu/libtree-sitter-json.so"))],
)
.or_linked(tree_sitter_json::LANGUAGE);
const REPEATED_KEY: Rule =
    Rule::new("repeated-key", Severity::Warning, "A JSON file has the same key twice at its top");

/// Finds each repeated key, with its line.
#[derive(Serialize)]
struct RepeatedKeys;

impl Extractor for RepeatedKeys {
    type Facts = Vec<(String, u32)>;

    fn extract(&self, source: &Source<'_>) -> Self::Facts {
        let Some(tree) = source.tree(JSON) else { return Vec::new() };
        let mut cursor = tree.walk();
        let mut seen = std::collections::BTreeSet::new();
        let pairs = tree.root_node().child(0).map(|object| object.children(&mut cursor).collect::<Vec<_>>());
        let keys = pairs.into_iter().flatten().filter_map(|pair| pair.child_by_field_name("key"));
        let keys = keys.map(|key| (source.text()[key.byte_range()].to_owned(), key.start_position().row as u32 + 1));
        keys.filter(|(key, _)| !seen.insert(key.clone())).collect()
    }
}

#[derive(Serialize, Deserialize, JsonSchema, Validate)]
pub struct Documents {
    #[garde(skip)]
    checked: usize,
}

pub struct JsonKeys;

register!(JsonKeys);

impl Probe for JsonKeys {
    const INFO: ProbeInfo = ProbeInfo::new("json-keys", "acme", "Finds repeated keys in JSON files")
        .grammars(&[JSON])
        .rules(&[REPEATED_KEY]);
    type Config = NoConfig;
    type Slice = Documents;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<Documents>, ProbeError> {
        let files = cx.files(&Select::extensions(["json"]));
        let mut findings = Vec::new();
        for (file, keys) in files.iter().zip(cx.extract(&RepeatedKeys, &files)) {
            let finding =
                |(key, line)| Finding::new(&REPEATED_KEY, *file, format!("{key} is repeated")).line(line).subject(key);
            findings.extend(keys?.into_iter().map(finding));
        }
        Ok(Outcome::new(Documents { checked: files.len() }).findings(findings))
    }
}
