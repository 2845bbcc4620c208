//! What `languages` and `generated-code` want from every file. They share it, so that a file is read once for both.

pub(crate) mod generators;
pub(crate) mod header;

use probe_sdk::prelude::*;

use self::generators::Generators;
use self::header::Header;

/// Besides the languages' own, the kinds of file whose header is read.
const WITH_COMMENTS: [&str; 14] =
    ["css", "scss", "less", "graphql", "gql", "yaml", "yml", "toml", "html", "md", "sql", "proto", "prisma", "sh"];

#[derive(Serialize)]
pub(crate) struct Survey {
    /// The extensions of the files whose header is read.
    pub(crate) with_comments: Vec<&'static str>,
    pub(crate) generators: Generators,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Surveyed {
    pub(crate) lines: u64,
    pub(crate) bytes: u64,
    /// Set if its header says that it is generated.
    pub(crate) header: Option<Header>,
}

impl Survey {
    pub(crate) fn new(cx: &Context) -> Self {
        let languages = cx.languages();
        let of_languages = languages.iter().flat_map(|language| language.extensions).copied();
        Self { with_comments: of_languages.chain(WITH_COMMENTS).collect(), generators: Generators::new(&languages) }
    }
}

impl Extractor for Survey {
    type Facts = Surveyed;

    fn extract(&self, source: &Source<'_>) -> Surveyed {
        let has_comments = self.with_comments.contains(&source.extension());
        let header = if has_comments { Header::read(source, &self.generators) } else { None };
        Surveyed { lines: count_lines(source.text()), bytes: source.size(), header }
    }
}

/// The headers alone, which most edits leave as they are.
#[derive(Serialize, Deserialize)]
pub(crate) struct ReadHeader;

register_extractor!(ReadHeader);

impl Extractor for ReadHeader {
    type Facts = Option<Header>;

    fn borrow(&self, cx: &Context, paths: &[&str]) -> Vec<Result<Option<Option<Header>>, ReadError>> {
        let surveyed = cx.extract_shared(&Survey::new(cx), paths);
        surveyed.into_iter().map(|surveyed| Ok(Some(surveyed?.header.clone()))).collect()
    }

    fn extract(&self, _: &Source<'_>) -> Option<Header> {
        unreachable!("every header is borrowed from the survey")
    }
}

fn count_lines(text: &str) -> u64 {
    let count = |byte| memchr::memchr_iter(byte, text.as_bytes()).count() as u64;
    let breaks = match count(b'\n') {
        0 => count(b'\r'),
        breaks => breaks,
    };
    let has_open_line = !text.is_empty() && !text.ends_with(['\n', '\r']);
    breaks + u64::from(has_open_line)
}
