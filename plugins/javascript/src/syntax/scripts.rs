//! The scripts in a file: the whole of it, the script blocks of a component or an HTML page, or the imports of an MDX document.

use std::ops::Range;

use probe_sdk::{Grammar, Select, path};

pub(crate) const SCRIPT_EXTENSIONS: [&str; 8] = ["ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs"];
pub(crate) const COMPONENT_EXTENSIONS: [&str; 3] = ["vue", "svelte", "astro"];

/// Every file that can hold imports.
pub(crate) fn source_files() -> Select {
    Select::extensions(SCRIPT_EXTENSIONS.into_iter().chain(COMPONENT_EXTENSIONS))
}

/// Whether the file is one of those.
pub(crate) fn is_source(file: &str) -> bool {
    let extension = path::extension(file);
    SCRIPT_EXTENSIONS.contains(&extension) || COMPONENT_EXTENSIONS.contains(&extension)
}

/// Whether the file is a JavaScript script. A component is not, whatever its scripts are written in.
pub(crate) fn is_javascript(file: &str) -> bool {
    matches!(path::extension(file), "js" | "jsx" | "mjs" | "cjs")
}

/// Whether the file only declares types: `a.d.ts`, `a.d.mts`, or `a.d.css.ts`.
pub(crate) fn is_declaration_file(path: &str) -> bool {
    path.ends_with(".d.mts")
        || path.ends_with(".d.cts")
        || (path.ends_with(".ts") && path::file_name(path).contains(".d."))
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    TypeScript,
    Tsx,
    /// With JSX, as the TypeScript compiler reads it.
    JavaScript,
}

impl Dialect {
    pub(crate) fn of_extension(extension: &str) -> Self {
        match extension {
            "ts" | "mts" | "cts" | "typescript" => Self::TypeScript,
            "tsx" => Self::Tsx,
            _ => Self::JavaScript,
        }
    }

    pub(crate) fn grammar(self) -> Grammar {
        match self {
            Self::TypeScript => crate::grammars::TYPESCRIPT,
            Self::Tsx => crate::grammars::TSX,
            Self::JavaScript => crate::grammars::JAVASCRIPT,
        }
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Script {
    pub range: Range<usize>,
    pub dialect: Dialect,
    /// Whether its exports are the file's. Those of a Svelte instance script are the component's
    /// properties, and an Astro `<script>` runs apart, in the browser.
    pub is_module: bool,
}

#[derive(Default)]
pub(crate) struct Scripts {
    pub(crate) scripts: Vec<Script>,
    /// The values of `src` attributes that name a file of the project.
    pub(crate) sources: Vec<Range<usize>>,
    /// The bodies of `<style>` elements.
    pub(crate) styles: Vec<Range<usize>>,
}

pub(crate) fn find(text: &str, extension: &str) -> Scripts {
    let mut found = Scripts::default();
    let is_page = matches!(extension, "html" | "htm");
    if extension == "mdx" {
        found.scripts = mdx_statements(text);
        return found;
    } else if !COMPONENT_EXTENSIONS.contains(&extension) && !is_page {
        found.scripts.push(Script { range: 0..text.len(), dialect: Dialect::of_extension(extension), is_module: true });
        return found;
    }
    let frontmatter = (extension == "astro").then(|| frontmatter(text)).flatten();
    let mut at = frontmatter.as_ref().map_or(0, |range| range.end);
    found.scripts.extend(frontmatter.map(|range| Script { range, dialect: Dialect::TypeScript, is_module: true }));

    let after = |from: usize, end: &str| text[from..].find(end).map_or(text.len(), |length| from + length);
    // In Vue, how many `<template>` elements are open. Nothing in them is a script.
    let mut templates = 0u32;
    while let Some(start) = text[at..].find(['<', '{']).map(|length| at + length) {
        let rest = &text[start..];
        at = start + 1;
        let quoting =
            [("<!--", "-->"), ("<svelte:head", "</svelte:head"), ("{@html `", "`}"), ("{`", "`}"), ("{{", "}}")];
        if let Some((opening, end)) =
            quoting.iter().find(|(opening, _)| rest.starts_with(opening) && (*opening != "{{" || templates > 0))
        {
            // Without its end, it is a mistake that must not hide the scripts.
            at = Some(after(start + opening.len(), end))
                .filter(|&end| end < text.len())
                .unwrap_or_else(|| after(at, "<script"));
            continue;
        } else if rest.starts_with('{') {
            continue;
        }
        let name = rest[1..].split(|letter: char| letter.is_whitespace() || "<>".contains(letter)).next().unwrap_or("");
        let is_block = matches!(name, "script" | "style") || (extension == "vue" && templates == 0);
        templates -= u32::from(name == "/template" && templates > 0);
        if !name.starts_with(char::is_alphabetic) || !(is_block || extension == "vue" || is_page) {
            continue;
        }

        let tag = Tag::read(text, at + name.len());
        let value = |wanted| tag.attribute(wanted).map(|range| &text[range]);
        // Astro leaves a script alone once it has any attribute but `src`.
        let is_inline = extension == "astro" && tag.attributes.iter().any(|(attribute, _)| *attribute != "src");
        let is_processed = templates == 0 && !is_inline;
        let is_local = |range: &Range<usize>| {
            let link = &text[range.clone()];
            // A page's server has the package's folder at `/`.
            !link.is_empty()
                && !link.starts_with(if is_page { "//" } else { "/" })
                && !link.contains([':', '{', '<', '%'])
        };
        let source = tag.attribute(if is_page && name == "link" { "href" } else { "src" });
        found.sources.extend(source.filter(|range| is_processed && is_local(range)));
        at = tag.end;
        if text[..at].ends_with("/>") {
            continue;
        } else if name == "template" && !is_page {
            templates += 1;
        } else if is_block {
            let body = at..after(at, &format!("</{name}"));
            at = body.end;
            let is_code = value("type").is_none_or(|kind| kind == "module" || kind.ends_with("script"));
            if name == "style" {
                found.styles.push(body);
            } else if name == "script" && is_code && is_processed {
                let language = value("lang").unwrap_or(if extension == "astro" { "ts" } else { "js" });
                let is_module = extension == "vue" || value("module").is_some() || value("context") == Some("module");
                found.scripts.push(Script { range: body, dialect: Dialect::of_extension(language), is_module });
            }
        }
    }
    found
}

/// The scripts of a file with this text and extension.
pub(crate) fn scripts_in(text: &str, extension: &str) -> Vec<Script> {
    find(text, extension).scripts
}

/// The bodies of the `<style>` elements of a component or a page.
pub(crate) fn style_blocks(text: &str, extension: &str) -> Vec<Range<usize>> {
    find(text, extension).styles
}

/// In MDX, a paragraph that starts with `import` or `export` is a script, unless it is in a code block.
fn mdx_statements(text: &str) -> Vec<Script> {
    let mut scripts = Vec::<Script>::new();
    let mut offset = 0;
    let mut fence = "";
    let mut is_in_script = false;
    for line in text.split_inclusive('\n') {
        let content = line.trim_start();
        let range = offset..offset + line.len();
        offset = range.end;
        let marks = &content[..content.len() - content.trim_start_matches(['`', '~']).len()];
        is_in_script &= !content.is_empty();
        if let Some(script) = scripts.last_mut().filter(|_| is_in_script) {
            script.range.end = range.end;
        } else if marks.len() >= 3 && marks.starts_with(fence) {
            fence = if fence.is_empty() { marks } else { "" };
        } else if fence.is_empty() && (line.starts_with("import ") || line.starts_with("export ")) {
            scripts.push(Script { range, dialect: Dialect::JavaScript, is_module: true });
            is_in_script = true;
        }
    }
    scripts
}

/// The code between an Astro component's two `---` lines. Only a comment may come before them.
fn frontmatter(text: &str) -> Option<Range<usize>> {
    let mut rest = text.trim_start();
    while let Some(comment) = rest.strip_prefix("<!--") {
        rest = comment.split_once("-->")?.1.trim_start();
    }
    let start = text.len() - rest.strip_prefix("---")?.len();
    let code = &text[start..];
    let starts_line = |at: &usize| code[..*at].trim_end_matches([' ', '\t']).ends_with(['\n', '\r']);
    let fences: Vec<usize> = code.match_indices("---").map(|(at, _)| at).filter(starts_line).take(16).collect();
    // A template may hold such a line too.
    let outside_templates = fences.iter().find(|&&at| code[..at].matches('`').count().is_multiple_of(2));
    Some(start..outside_templates.or(fences.first()).map_or(text.len(), |at| start + at))
}

struct Tag<'a> {
    attributes: Vec<(&'a str, Range<usize>)>,
    end: usize,
}

impl<'a> Tag<'a> {
    /// Reads the attributes that start at `at`. A quoted value may hold a `>`.
    fn read(text: &'a str, mut at: usize) -> Self {
        let until = |from: usize, ends: &dyn Fn(char) -> bool| {
            text[from..].find(ends).map_or(text.len(), |length| from + length)
        };
        let skip_space = |from: usize| until(from, &|letter| !letter.is_whitespace());
        let mut attributes = Vec::new();
        loop {
            at = until(at, &|letter| !letter.is_whitespace() && letter != '/');
            if !text[at..].starts_with(|letter| letter != '>') {
                return Self { attributes, end: text.len().min(at + 1) };
            }
            let name = &text[at..until(at, &|letter| letter.is_whitespace() || "=>".contains(letter))];
            at = skip_space(at + name.len());
            let mut value = at..at;
            if text[at..].starts_with('=') {
                at = skip_space(at + 1);
                if let Some(quote) = text[at..].chars().next().filter(|letter| "\"'".contains(*letter)) {
                    value = at + 1..until(at + 1, &|letter| letter == quote);
                    at = text.len().min(value.end + 1);
                } else {
                    value = at..until(at, &|letter| letter.is_whitespace() || letter == '>');
                    at = value.end;
                }
            }
            attributes.push((name, value));
        }
    }

    fn attribute(&self, wanted: &str) -> Option<Range<usize>> {
        self.attributes.iter().find(|(name, _)| *name == wanted).map(|(_, value)| value.clone())
    }
}
