//! Python's requirements (PEP 508), and pip's files of them.
//!
//! pep508_rs reads a requirement. The lines of a file are split here, since the one well-kept crate for that,
//! uv-requirements-txt, brings an HTTP client and 400 crates in all, and opens the files and URLs that a line includes.

use pep508_rs::VersionOrUrl;
use pep508_rs::pep440_rs::Operator;

const ARCHIVE_ENDINGS: [&str; 3] = [".whl", ".tar.gz", ".zip"];

#[derive(Debug, PartialEq, Eq)]
pub struct Requirement {
    /// [Normalised](normalized).
    pub name: String,
    /// The one version that it allows, as it is written.
    pub pin: Option<String>,
}

impl Requirement {
    /// `None` for a path, a URL, an option or prose. A requirement whose versions are not valid still has its name.
    pub fn parse(text: &str) -> Option<Self> {
        // Nothing needs a marker or a URL. The parser would recurse into the one, and fill the other from the environment.
        let text = text.split([';', '@']).next()?.split(" --").next()?.trim_end();
        let parse = |text: &str| text.parse::<pep508_rs::Requirement>().ok();
        let parsed = parse(text).or_else(|| parse(text.split(['<', '=', '>', '~', '!', '(']).next()?))?;
        let mut pin = None;
        if let Some(VersionOrUrl::VersionSpecifier(specifiers)) = &parsed.version_or_url
            && let [only] = &specifiers[..]
            && matches!(only.operator(), Operator::Equal | Operator::ExactEqual)
        {
            pin = text.rsplit('=').next().map(|version| version.trim_end_matches(')').trim().to_owned());
        }
        Some(Self { name: normalized(parsed.name.as_ref()), pin })
    }
}

/// A distribution's name as package indexes compare it: `Flask_Cors` is `flask-cors`.
pub fn normalized(name: &str) -> String {
    name.split(['-', '_', '.']).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-").to_lowercase()
}

/// A line of a requirements file, with the lines that continue it.
#[derive(Debug)]
pub struct Line {
    /// From 1.
    pub number: u32,
    /// Without its comment and its hashes.
    pub text: String,
    pub entry: Entry,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Entry {
    Named(Requirement),
    /// The folder of a project.
    Folder(String),
    /// A URL or an archive.
    Unnamed,
    /// Another file of requirements or constraints.
    Include(String),
    /// Any other option.
    Option,
    /// Nothing that pip could read.
    Invalid,
}

/// The lines of a file that say something.
pub fn lines(content: &str) -> Vec<Line> {
    let mut found = Vec::new();
    let mut joined = String::new();
    let mut number = 1;
    // The empty line at the end finishes a last one that has a backslash.
    for (own_number, line) in (1..).zip(probe_sdk::text::lines(content).chain([""])) {
        let line = without_comment(line).trim_end();
        if let Some(start) = line.strip_suffix('\\') {
            joined.push_str(start);
            continue;
        }
        joined.push_str(line);
        let text = joined.split("--hash").next().unwrap_or_default().trim();
        if !text.is_empty() {
            found.push(Line { number, text: text.to_owned(), entry: entry_of(text) });
        }
        joined.clear();
        number = own_number + 1;
    }
    found
}

/// A `#` inside a word, as in a URL, starts none.
fn without_comment(line: &str) -> &str {
    let starts_a_comment = |&offset: &usize| offset == 0 || line[..offset].ends_with(char::is_whitespace);
    line.match_indices('#').map(|(offset, _)| offset).find(starts_a_comment).map_or(line, |offset| &line[..offset])
}

fn entry_of(text: &str) -> Entry {
    if let Some(file) = argument_of(text, &["--requirement", "--constraint", "-r", "-c"]) {
        return Entry::Include(file.to_owned());
    }
    let editable = argument_of(text, &["--editable", "-e"]);
    let target = editable.unwrap_or(text);
    if target.starts_with('-') {
        return Entry::Option;
    }
    // After `-e`, a mere name is that of a folder.
    if (editable.is_none() || target.contains('@'))
        && let Some(requirement) = Requirement::parse(target)
    {
        return Entry::Named(requirement);
    }
    let place = target.split(['[', ';', '#']).next().unwrap_or_default().trim_end();
    if place.contains("://") || ARCHIVE_ENDINGS.iter().any(|ending| place.ends_with(ending)) {
        Entry::Unnamed
    } else if editable.is_some() || place.starts_with(['.', '/']) || (place.contains('/') && !place.contains(' ')) {
        Entry::Folder(place.trim_start_matches("file:").to_owned())
    } else if let Some(folder) = place.strip_prefix("file:") {
        Entry::Folder(folder.to_owned())
    } else {
        Entry::Invalid
    }
}

fn argument_of<'a>(text: &'a str, options: &[&str]) -> Option<&'a str> {
    options.iter().find_map(|option| text.strip_prefix(option)).map(|rest| rest.trim_start_matches([' ', '\t', '=']))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named(name: &str, pin: Option<&str>) -> Entry {
        Entry::Named(Requirement { name: name.to_owned(), pin: pin.map(str::to_owned) })
    }

    #[test]
    fn each_line_is_read_as_pip_reads_it() {
        let deep_marker = format!("a==1; {}", "(".repeat(100_000));
        for (line, expected) in [
            ("Flask_Cors[x] (== 3.00) ; os_name == 'nt' # why", named("flask-cors", Some("3.00"))),
            ("a\\\n===1.0 \\\n\t--hash=sha256:00", named("a", Some("1.0"))),
            ("a==1.*", named("a", None)),
            ("a>=1,==2", named("a", None)),
            ("a==${VERSION}", named("a", None)),
            ("a @ https://example.invalid/a.zip?v==1", named("a", None)),
            (&deep_marker, named("a", Some("1"))),
            ("-e ./libs/a[test]", Entry::Folder("./libs/a".to_owned())),
            ("--editable=a", Entry::Folder("a".to_owned())),
            ("-e git+https://example.invalid/a@v1#egg=a", Entry::Unnamed),
            ("a-1.0-py3-none-any.whl", Entry::Unnamed),
            ("-r base.txt", Entry::Include("base.txt".to_owned())),
            ("--require-hashes", Entry::Option),
            ("A computer with a screen", Entry::Invalid),
        ] {
            let read = lines(&format!("# comment \\\n\n{line}"));
            assert_eq!(
                Vec::from_iter(read.into_iter().map(|line| (line.number, line.entry))),
                [(3, expected)],
                "{line:.80}"
            );
        }
    }
}
