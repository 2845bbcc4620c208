//! Where the docs and the instructions for agents are, and what the README says first.

use std::collections::BTreeMap;

use probe_sdk::{path, secrets, text};

use super::facts::Facts;
use super::{Item, Section};

const AGENT_FILES: [&str; 7] =
    ["AGENTS.md", "AGENT.md", "CLAUDE.md", "GEMINI.md", ".cursorrules", ".windsurfrules", "copilot-instructions.md"];
const AGENT_FOLDERS: [&str; 3] = [".cursor/rules", ".github/instructions", ".clinerules"];
/// The names of the usual guides, in lower case and without an extension, the most useful first.
const GUIDES: [&str; 12] = [
    "readme",
    "contributing",
    "architecture",
    "development",
    "developing",
    "hacking",
    "build",
    "building",
    "testing",
    "install",
    "deployment",
    "security",
];
const DOC_FOLDERS: [&str; 3] = ["docs", "doc", "documentation"];
const DOC_EXTENSIONS: [&str; 5] = ["md", "mdx", "rst", "adoc", "txt"];
/// A shorter paragraph is a title or a row of links.
const FEWEST_WORDS: usize = 5;
const DEFINING_WORDS: usize = 8;
const LINES_SEARCHED: usize = 200;
/// A paragraph with one of these asks for something, and does not say what the repository is.
const APPEALS: [&str; 6] = ["sponsor", "donat", "thanks", "supported by", "t-shirt", "hiring"];

pub(super) fn section(facts: &Facts<'_>) -> Section {
    let snapshot = facts.view.session().snapshot();
    let mut for_agents = Vec::new();
    let mut guides = Vec::new();
    let mut folders = BTreeMap::<&str, usize>::new();
    // AGENTS.md is often a link.
    for file in facts.view.files().into_iter().chain(snapshot.links()) {
        let folder = path::parent(file);
        let name = path::file_name(file);
        if AGENT_FILES.contains(&name) || AGENT_FOLDERS.iter().any(|own| path::is_inside(file, own)) {
            for_agents.push(file);
        } else if DOC_EXTENSIONS.contains(&path::extension(name)) || !name.contains('.') {
            let is_at_the_top = folder.is_empty() || folder == ".github" || DOC_FOLDERS.contains(&folder);
            guides.extend(rank_as_guide(name).filter(|_| is_at_the_top).map(|rank| (rank, file)));
            if let Some(docs) = path::ancestors(folder).filter(|own| DOC_FOLDERS.contains(&path::file_name(own))).last()
            {
                *folders.entry(docs).or_default() += 1;
            }
        }
    }
    for_agents.sort_by_key(|file| (file.matches('/').count(), *file));
    guides.sort_unstable();
    let mut folders = Vec::from_iter(folders);
    folders.sort_by_key(|(_, pages)| std::cmp::Reverse(*pages));
    let lists = [
        Item::default().detail("Instructions for agents:", for_agents),
        Item::default().detail("Guides:", guides.into_iter().map(|(_, file)| file)),
    ];
    let folders = folders.into_iter().map(|(folder, pages)| Item::new(folder).note(text::count(pages, "page")));
    let items = lists.into_iter().filter(|item| !item.details.is_empty()).chain(folders);
    Section::new("docs", "Docs and instructions", items).shares(4, 0)
}

fn rank_as_guide(name: &str) -> Option<usize> {
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem).to_lowercase();
    GUIDES.iter().position(|guide| *guide == stem)
}

/// The README's first paragraph that says what the repository is, or else its first of prose.
pub(super) fn about(facts: &Facts<'_>) -> Section {
    let snapshot = facts.view.session().snapshot();
    let names = ["README.md", "README.rst", "README", "README.txt", "readme.md", "Readme.md", ".github/README.md"];
    let item = names.into_iter().find_map(|name| {
        let paragraph = first_paragraph(&facts.view.text(snapshot.resolve(name)?))?;
        Some(Item::new(name).detail("says", [secrets::mask(&paragraph).into_owned()]))
    });
    Section::new("about", "About", item)
}

fn first_paragraph(readme: &str) -> Option<String> {
    let lines = text::lines(readme).take(LINES_SEARCHED).take_while(|line| !line.starts_with("```"));
    let lines: Vec<String> = lines.map(without_markup).collect();
    let paragraphs = lines.split(|line| !line.starts_with(char::is_alphanumeric));
    let paragraphs = paragraphs.map(|lines| lines.join(" ").split_whitespace().collect::<Vec<_>>().join(" "));
    let is_prose =
        |paragraph: &String| paragraph.split(' ').count() >= FEWEST_WORDS && !paragraph.contains(['|', '•', '·']);
    let is_an_appeal = |paragraph: &String| APPEALS.iter().any(|word| paragraph.to_lowercase().contains(word));
    let prose: Vec<String> = paragraphs.filter(|paragraph| is_prose(paragraph) && !is_an_appeal(paragraph)).collect();
    // As in "Shop is a small shop".
    let defines = |paragraph: &&String| {
        let start: Vec<&str> = paragraph.split(' ').take(DEFINING_WORDS).collect();
        start.array_windows().any(|words| matches!(words, ["is", "a" | "an" | "the"]))
    };
    prose.iter().find(defines).or(prose.first()).cloned()
}

/// A line without its HTML tags, its marks of emphasis and its links' addresses. A row of badges keeps its `!`.
fn without_markup(line: &str) -> String {
    let mut plain = String::new();
    let mut closer = None;
    let line = line.replace("<br", " <br");
    let mut letters = line.chars().peekable();
    while let Some(letter) = letters.next() {
        match (closer, letter) {
            (Some(wanted), _) => closer = (letter != wanted).then_some(wanted),
            (None, '<') => closer = Some('>'),
            (None, ']') if letters.peek() == Some(&'(') => closer = Some(')'),
            (None, ']') if letters.peek() == Some(&'[') => closer = Some(']'),
            (None, '[' | ']' | '*' | '`') => {}
            (None, _) => plain.push(letter),
        }
    }
    // An attribute on a line of its own is the rest of a tag.
    if plain.contains("=\"") {
        String::new()
    } else {
        plain.trim_start_matches([' ', '\t', '>', '_']).trim_end().to_owned()
    }
}
