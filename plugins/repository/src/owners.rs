//! `owners`: the rules of CODEOWNERS, as GitHub or GitLab reads them.

mod github;
mod gitlab;

use globset::Glob;
use probe_sdk::facts::{OwnerRule, Owners};
use probe_sdk::prelude::*;
use probe_sdk::text;

pub struct OwnersProbe;

register!(OwnersProbe);

#[derive(Default, Serialize, Deserialize, JsonSchema, Validate)]
pub struct Config {
    /// Whose rules apply: `github`, `gitlab`, or `auto`. That goes by where the file is, by GitLab's sections, and by a
    /// .gitlab-ci.yml in a repository without GitHub's workflows.
    #[garde(skip)]
    host: Host,
}

#[derive(Default, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum Host {
    #[default]
    Auto,
    Github,
    Gitlab,
}

impl Probe for OwnersProbe {
    const INFO: ProbeInfo =
        ProbeInfo::new("owners", "a", "Who owns which files, by CODEOWNERS").provides(&[Owners::KIND]);
    type Config = Config;
    type Slice = Owners;

    fn run(cx: &Context, config: &Config) -> Result<Outcome<Owners>, ProbeError> {
        let is_gitlab = match config.host {
            Host::Auto => seems_to_be_gitlab(cx),
            Host::Github => false,
            Host::Gitlab => true,
        };
        let (host, places) = if is_gitlab { ("GitLab", gitlab::PLACES) } else { ("GitHub", github::PLACES) };
        let hidden = hidden_places(cx, &places);
        let Some(file) = first_of(cx, &places) else {
            return Ok(Outcome::new(Owners::default()).skipped("no CODEOWNERS").notes(hidden));
        };
        let content = match cx.read_text(file) {
            Ok(content) => content,
            Err(error) => return Ok(Outcome::new(Owners::default()).notes([Diagnostic::from(error).scope([""])])),
        };

        let mut reading = Reading { file, rules: Vec::new(), notes: hidden };
        if is_gitlab {
            gitlab::read(&content, &mut reading);
        } else {
            github::read(&content, &mut reading);
        }
        let summary = format!("{} in {file}, as {host} reads it", text::count(reading.rules.len(), "rule"));
        // They are notes and not gaps, so that a mistake in CODEOWNERS fails no `--strict`.
        Ok(Outcome::new(Owners { rules: reading.rules }).summary(summary).notes(reading.notes))
    }
}

/// What has been made of one file so far.
struct Reading<'a> {
    file: &'a str,
    rules: Vec<OwnerRule>,
    notes: Vec<Diagnostic>,
}

impl Reading<'_> {
    /// Adds a rule for the caller to complete, unless its globs are not valid.
    fn add(&mut self, line: u32, pattern: &str, globs: Vec<String>) -> Option<&mut OwnerRule> {
        if let Some(error) = globs.iter().find_map(|glob| Glob::new(glob).err()) {
            self.skip(line, &format!("its pattern is not valid: {}", error.kind()));
            return None;
        }
        let rule =
            OwnerRule { path: self.file.into(), line, pattern: pattern.to_owned(), globs, ..OwnerRule::default() };
        Some(self.rules.push_mut(rule))
    }

    fn skip(&mut self, line: u32, cause: &str) {
        let message = format!("this line gives no owners, since {cause}; mend it");
        self.notes.push(Diagnostic::new("invalid-line", message).path(self.file).line(line));
    }
}

fn first_of(cx: &Context, places: &[&'static str]) -> Option<&'static str> {
    places.iter().copied().find(|place| cx.resolve(place).is_some())
}

/// A blind spot for each place that the host looks in first, and that the checkout leaves out.
fn hidden_places(cx: &Context, places: &[&str]) -> Vec<Diagnostic> {
    let earlier: Vec<&str> = places.iter().copied().take_while(|place| cx.resolve(place).is_none()).collect();
    let hides_one = |spot: &Diagnostic| {
        spot.path.as_deref().is_some_and(|hidden| earlier.iter().any(|place| probe_sdk::path::is_inside(place, hidden)))
    };
    let hidden = cx.hidden(&Select::names(["CODEOWNERS"])).into_iter().filter(hides_one);
    hidden.filter(|spot| spot.blind_kind() != Some(probe_sdk::BlindSpotKind::Submodule)).collect()
}

fn seems_to_be_gitlab(cx: &Context) -> bool {
    let exists = |file: &str| cx.resolve(file).is_some();
    if exists(".github/CODEOWNERS") {
        return false;
    }
    let content = first_of(cx, &gitlab::PLACES).and_then(|file| cx.read_text(file).ok()).unwrap_or_default();
    let has_workflows = || !cx.files(&Select::all().under(".github/workflows")).is_empty();
    exists(".gitlab/CODEOWNERS") || gitlab::has_sections(&content) || (exists(".gitlab-ci.yml") && !has_workflows())
}

/// The numbered lines that are neither empty nor comments.
fn entries(content: &str) -> impl Iterator<Item = (u32, &str)> {
    (1..).zip(text::lines(content).map(str::trim)).filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
}

/// The pattern, which ends at the first space without a backslash, and the rest of the line.
fn split_pattern(line: &str) -> (&str, &str) {
    let mut spaces = line.match_indices(char::is_whitespace).map(|(at, _)| at);
    line.split_at(spaces.find(|&at| !line[..at].ends_with('\\')).unwrap_or(line.len()))
}

/// Neither host gives braces a meaning.
fn with_literal_braces(pattern: &str) -> String {
    pattern.replace("\\{", "{").replace("\\}", "}").replace('{', "\\{").replace('}', "\\}")
}

/// Whether it is `@name`, `@group/name` or an email address.
fn is_owner(word: &str) -> bool {
    let is_name = |name: &str, marks: &str| {
        name.starts_with(|letter: char| letter.is_alphanumeric() || letter == '_')
            && name.chars().all(|letter| letter.is_alphanumeric() || marks.contains(letter))
    };
    match word.split_once('@') {
        Some(("", handle)) => handle.split('/').all(|name| is_name(name, "-_.")),
        Some((_, domain)) => is_name(domain, "-.") && domain.contains('.'),
        None => false,
    }
}
