//! The references to other files in a stylesheet or a GraphQL document.

use std::ops::Range;
use std::sync::LazyLock;

use probe_sdk::prelude::*;
use probe_sdk::text::Positions;
use regex::bytes::Regex;

#[derive(Serialize, Deserialize)]
pub(crate) struct Link {
    pub(crate) specifier: String,
    pub(crate) at: (u32, u32),
    /// It is a `url()` of an image or a font, which names its file exactly.
    pub(crate) is_url: bool,
}

/// The tokens of CSS, Sass, Less and Stylus that matter here. Comments are among them so that they are passed over.
static TOKENS: LazyLock<Regex> = LazyLock::new(|| {
    let tokens = [
        r"/\*(?s:.*?)\*/|//[^\n]*",
        r#"url\(\s*(?<url>"[^"\n]*"|'[^'\n]*'|[^)\s]*)"#,
        r#"(?<string>"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')"#,
        r#"@(?:import|require)[ \t]+(?<bare>[\w./~-]+)[ \t\r]*(?m:$)"#,
        r"(?<loader>@(?:import|use|forward|require|plugin|reference|config)\b|\bfrom\b|load-css\()",
        r"(?<comma>,)|[;{}]",
    ];
    Regex::new(&format!("(?-u){}", tokens.join("|"))).expect("the expression is valid")
});

/// `blocks` are the parts of `text` that are styles.
pub(crate) fn in_styles(text: &str, blocks: impl IntoIterator<Item = Range<usize>>) -> Vec<Link> {
    let mut links = Vec::new();
    let mut positions = Positions::new(text);
    for block in blocks {
        // Whether the next string names a file, and whether a comma after it brings another.
        let mut expects_a_file = false;
        let mut is_a_list = false;
        for token in TOKENS.captures_iter(&text.as_bytes()[block.clone()]) {
            let file = token.name("url").or(token.name("bare")).or(token.name("string").filter(|_| expects_a_file));
            if let Some(file) = file {
                let written = &text[block.start + file.start()..block.start + file.end()];
                let specifier = written.trim_matches(['"', '\'']);
                if is_local(specifier) {
                    let is_url = token.name("url").is_some() && !expects_a_file;
                    links.push(Link {
                        specifier: specifier.to_owned(),
                        at: positions.at(block.start + file.start()),
                        is_url,
                    });
                }
                expects_a_file = false;
            } else if let Some(loader) = token.name("loader") {
                expects_a_file = true;
                is_a_list = loader.as_bytes() == b"@import";
            } else if token.name("comma").is_some() {
                expects_a_file = is_a_list;
            } else if !token[0].starts_with(b"/") {
                expects_a_file = false;
                is_a_list = false;
            }
        }
    }
    links
}

/// Neither a URL, one of Sass's own modules, a fragment, nor a name with a computed part.
fn is_local(specifier: &str) -> bool {
    let name = specifier.trim_start_matches("pkg:");
    !name.is_empty() && !name.starts_with("//") && !name.starts_with(['#', '$']) && !name.contains([':', '{', '('])
}

/// The comments of the form `#import "./fragment.graphql"`, or `# import Name from "..."`.
pub(crate) fn in_graphql(text: &str) -> Vec<Link> {
    let mut links = Vec::new();
    let mut positions = Positions::new(text);
    let mut offset = 0;
    for line in text.split_inclusive('\n') {
        let is_import =
            line.trim_start().strip_prefix('#').is_some_and(|comment| comment.trim_start().starts_with("import "));
        if let Some(quote) = line.find(['"', '\'']).filter(|_| is_import) {
            let specifier = line[quote + 1..].split(['"', '\'']).next().unwrap_or_default();
            links.push(Link { specifier: specifier.to_owned(), at: positions.at(offset + quote), is_url: false });
        }
        offset += line.len();
    }
    links
}
