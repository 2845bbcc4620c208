//! Which files a checkout writes with CRLF. Other filters could run programs, and are not applied.

use gix::glob::Pattern;
use gix::glob::pattern::Case;
use gix::glob::wildmatch::Mode;
use gix_attributes::StateRef;
use gix_attributes::parse::Kind;
use probe_sdk::path;

use crate::Git;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Conversion {
    None,
    Crlf,
    /// Only if the content looks like text and has no CR yet.
    CrlfIfText,
}

#[derive(Clone, Copy, PartialEq)]
enum Text {
    Set,
    Unset,
    Auto,
    Unspecified,
}

/// One line of attributes, with the folder it counts from.
struct Rule {
    folder: String,
    pattern: Pattern,
    text: Option<Text>,
    /// The inner value is whether `eol` is `crlf`, if it is specified at all.
    is_crlf: Option<Option<bool>>,
}

pub(crate) struct LineEndings {
    /// The weakest first.
    rules: Vec<Rule>,
    autocrlf: bool,
    prefers_crlf: bool,
}

impl LineEndings {
    /// `files` pairs each folder that has a .gitattributes with its content.
    pub(crate) fn new(git: &Git, mut files: Vec<(String, Vec<u8>)>) -> Self {
        let (autocrlf, prefers_crlf) = git.with(|repository| {
            let config = repository.config_snapshot();
            let is = |key: &str, value: &str| {
                config.string(key).is_some_and(|set| set.eq_ignore_ascii_case(value.as_bytes()))
            };
            let autocrlf = config.boolean("core.autocrlf").unwrap_or(false);
            files.sort_by_key(|(folder, _)| folder.len());
            files.push((
                String::new(),
                std::fs::read(repository.common_dir().join("info/attributes")).unwrap_or_default(),
            ));
            (autocrlf, autocrlf || (is("core.eol", "crlf") && !is("core.autocrlf", "input")))
        });
        let mut rules: Vec<Rule> = files.iter().flat_map(|(folder, bytes)| rules_in(folder, bytes)).collect();
        if !prefers_crlf && !rules.iter().any(|rule| rule.is_crlf == Some(Some(true))) {
            rules.clear();
        }
        Self { rules, autocrlf, prefers_crlf }
    }

    /// Whether git turns the file's CRLF into LF when it is added.
    pub(crate) fn normalise(git: &Git, files: Vec<(String, Vec<u8>)>, file: &str) -> bool {
        let is_input = git.with(|repository| {
            repository.config_snapshot().string("core.autocrlf").is_some_and(|value| value == "input")
        });
        let (mut endings, rules) =
            (Self::new(git, Vec::new()), files.iter().rev().flat_map(|(folder, bytes)| rules_in(folder, bytes)));
        // Those are the files that a checkout would give CRLF if it were asked to.
        endings
            .rules
            .splice(..0, rules.map(|rule| Rule { is_crlf: rule.is_crlf.map(|eol| eol.map(|_| true)), ..rule }));
        Self { prefers_crlf: true, autocrlf: endings.autocrlf || is_input, ..endings }.of(file) != Conversion::None
    }

    /// `file` counts from the top of the repository.
    pub(crate) fn of(&self, file: &str) -> Conversion {
        let (mut text, mut is_crlf) = (Text::Unspecified, None);
        for rule in self.rules.iter().filter(|rule| path::is_inside(file, &rule.folder)) {
            let relative = file[rule.folder.len()..].trim_start_matches('/');
            let name_start = relative.rfind('/').map(|slash| slash + 1);
            let (case, mode) = (Case::Sensitive, Mode::NO_MATCH_SLASH_LITERAL);
            if rule.pattern.matches_repo_relative_path(relative.into(), name_start, Some(false), case, mode) {
                (text, is_crlf) = (rule.text.unwrap_or(text), rule.is_crlf.unwrap_or(is_crlf));
            }
        }
        match (text, is_crlf) {
            (Text::Unset, _) => Conversion::None,
            (Text::Unspecified, None) if self.autocrlf => Conversion::CrlfIfText,
            (Text::Unspecified, None) => Conversion::None,
            _ if !is_crlf.unwrap_or(self.prefers_crlf) => Conversion::None,
            (Text::Auto, _) => Conversion::CrlfIfText,
            _ => Conversion::Crlf,
        }
    }
}

fn rules_in(folder: &str, bytes: &[u8]) -> Vec<Rule> {
    let rule = |(kind, assignments, _): (Kind, gix_attributes::parse::Iter<'_>, usize)| {
        let Kind::Pattern(pattern) = kind else { return None };
        let mut rule = Rule { folder: folder.to_owned(), pattern, text: None, is_crlf: None };
        for assignment in assignments.flatten() {
            match (assignment.name.as_str(), assignment.state) {
                ("binary", StateRef::Set) | ("text", StateRef::Unset) => rule.text = Some(Text::Unset),
                ("text", StateRef::Set) => rule.text = Some(Text::Set),
                ("text", StateRef::Value(value)) if value.as_bstr() == "auto" => rule.text = Some(Text::Auto),
                ("text", _) => rule.text = Some(Text::Unspecified),
                ("eol", StateRef::Value(value)) => rule.is_crlf = Some(Some(value.as_bstr() == "crlf")),
                ("eol", _) => rule.is_crlf = Some(None),
                _ => {}
            }
        }
        (rule.text.is_some() || rule.is_crlf.is_some()).then_some(rule)
    };
    gix_attributes::parse(bytes).flatten().filter_map(rule).collect()
}

impl Conversion {
    pub(crate) fn apply(self, bytes: Vec<u8>) -> Vec<u8> {
        let is_plain_text = || {
            let unprintable = bytes
                .iter()
                .filter(|&&byte| byte == 127 || (byte < 32 && !b"\x08\t\n\x0c\x1b".contains(&byte)))
                .count();
            !bytes.contains(&0) && !bytes.contains(&b'\r') && unprintable <= (bytes.len() - unprintable) >> 7
        };
        if self == Self::None || (self == Self::CrlfIfText && !is_plain_text()) {
            return bytes;
        }
        let mut converted = Vec::with_capacity(bytes.len() + bytes.len() / 16);
        for byte in bytes {
            if byte == b'\n' && converted.last() != Some(&b'\r') {
                converted.push(b'\r');
            }
            converted.push(byte);
        }
        converted
    }
}
