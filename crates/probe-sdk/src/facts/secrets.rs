use super::{Kind, repository_path};
use crate::prelude::*;
use crate::{Hasher, text};

/// Where secrets stand, without their values. Answers and the journal use it to withhold those.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate)]
#[non_exhaustive]
pub struct Secrets {
    /// One for each line of each secret, sorted by position.
    #[garde(dive)]
    pub secrets: Vec<Secret>,
}

impl Fact for Secrets {
    const KIND: Kind = Kind::of::<Self>("secrets");

    compile_parser_here!();

    fn is_empty(&self) -> bool {
        self.secrets.is_empty()
    }

    fn merge(&mut self, other: &Self) {
        self.secrets.extend(other.secrets.iter().cloned());
    }
}

/// A secret, or the part of one that stands on one line.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, Validate)]
#[garde(allow_unvalidated)]
#[non_exhaustive]
pub struct Secret {
    /// From the root.
    #[garde(custom(repository_path))]
    pub path: String,
    /// From 1.
    pub line: u32,
    /// In bytes.
    pub length: usize,
    /// 32 bits of a hash of the value: enough to find it again in its file, and far too few to tell what it is.
    pub checksum: String,
}

impl Secret {
    /// Describes `value`, which stands on `line` of the file `path`.
    pub fn new(path: impl Into<String>, line: u32, value: &str) -> Self {
        Self { path: path.into(), line, length: value.len(), checksum: Self::checksum_of(value) }
    }

    /// The [`checksum`](#structfield.checksum) of a value.
    pub fn checksum_of(value: &str) -> String {
        format!("{:.8}", Hasher::new().add("secret").add(value).finish().to_string())
    }

    /// Its value, if the text of its file still has it. It may have moved to another line.
    pub fn find_in<'a>(&self, content: &'a str) -> Option<&'a str> {
        let find = |line: &'a str| {
            let mut candidates = (0..line.len()).filter_map(|start| line.get(start..start.checked_add(self.length)?));
            candidates.find(|value| Self::checksum_of(value) == self.checksum)
        };
        let own = text::lines(content).nth((self.line as usize).saturating_sub(1));
        own.into_iter().chain(text::lines(content)).find_map(find)
    }
}
