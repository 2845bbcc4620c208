//! What a probe asked, and what it was told. A result holds for as long as the answers do.

use probe_sdk::host::ReadFault;
use probe_sdk::{Digest, OnDisk, Select, ToolVersion};
use serde::{Deserialize, Serialize};

use crate::objects::Blob;

/// Ordered so that the most telling cause of a miss comes first.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Question {
    Tool(String),
    ToolIsNamed(String),
    Database(String),
    DeclaredTools,
    Grammar(String),
    Providers(String),
    Languages,
    /// In a result's trace, only of a file that could not be read. The others are among its [`FilesRead`].
    Content(String),
    Listing(Select),
    UnlistedContent(String),
    UnlistedListing(Select),
    Excluded(Select),
    Hidden(Select),
    Links,
    Resolve(String),
    IsIgnored(String),
    UnlistedLookup(String),
    UnlistedChildren(String),
    UnlistedTree(Select),
    Slice(String),
}

impl Question {
    /// Whether the snapshot's listing alone answers it.
    pub(crate) fn is_about_the_listing(&self) -> bool {
        matches!(self, Self::Listing(_) | Self::Hidden(_) | Self::Links | Self::Resolve(_))
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Answer {
    Digest(Digest),
    Fault(ReadFault),
    /// Names joined by NUL, which keeps a long listing to one allocation.
    Names(String),
    /// The same, where they are too many for a record.
    ManyNames(Blob),
    Result(Version),
    Flag(bool),
    OnDisk(OnDisk),
    /// With the digest of all that the tool printed when it was asked, if it was.
    Tool(ToolVersion, Option<Digest>),
}

impl Answer {
    pub(crate) fn names<S: std::borrow::Borrow<str>>(names: &[S]) -> Self {
        Self::Names(names.join("\0"))
    }

    pub(crate) fn content(digest: Result<Digest, ReadFault>) -> Self {
        digest.map_or_else(Self::Fault, Self::Digest)
    }
}

/// What dependants see of a result. It leaves out the key, so they hit when only the inputs changed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Version {
    /// Of its status, blind spots, slice and facts, without their lines and columns.
    pub(crate) shape: Digest,
    pub(crate) positions: Digest,
}

/// Sorted by question, so that it does not depend on the order in which threads asked.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub(crate) struct Asked {
    pub(crate) questions: Vec<Question>,
    pub(crate) answers: Vec<Answer>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Trace {
    pub(crate) asked: Asked,
    pub(crate) files: FilesRead,
    /// The digest of the snapshot's listing. While that is the same, so are the answers about it.
    pub(crate) listing: Digest,
}

/// The listed files whose content a probe depends on. Probes that read the same files share the two objects.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct FilesRead {
    /// Sorted, and each ended by NUL.
    pub(crate) paths: Blob,
    /// The digest of each.
    pub(crate) digests: Blob,
    /// The files that it read itself, or with an extractor that is not registered.
    pub(crate) whole: Subset,
    pub(crate) extracted: Vec<Extraction>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Extraction {
    pub(crate) extractor: String,
    #[serde(with = "serde_bytes")]
    pub(crate) options: Vec<u8>,
    pub(crate) files: Subset,
}

/// One bit for each of the files read.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Subset(#[serde(with = "serde_bytes")] Vec<u8>);

impl Subset {
    pub(crate) fn of(indices: &[usize], has: impl Fn(usize) -> bool) -> Self {
        let byte = |eight: &[usize]| eight.iter().rev().fold(0, |byte, &index| byte << 1 | u8::from(has(index)));
        Self(indices.chunks(8).map(byte).collect())
    }

    pub(crate) fn contains(&self, position: usize) -> bool {
        self.0.get(position / 8).is_some_and(|byte| byte >> (position % 8) & 1 == 1)
    }
}
