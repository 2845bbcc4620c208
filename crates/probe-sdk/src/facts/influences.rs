use borsh::{BorshDeserialize, BorshSerialize};

use super::{Kind, is_default};
use crate::prelude::*;

/// The ways in which a change to one file can alter another that does not import it.
#[derive(
    Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate, BorshSerialize, BorshDeserialize,
)]
#[garde(allow_unvalidated)]
pub struct Influences {
    /// In any fixed order.
    pub influences: Vec<Influence>,
    /// The files that no tool reads while tests run, such as release notes. A change to one reaches only what is known to
    /// depend on it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub inert: Vec<String>,
    /// The files that make up servers. Each of the `clients`, of any provider, may depend on them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub servers: Vec<String>,
    /// The tests that may reach a server in any language, such as those that drive a browser.
    #[serde(default, skip_serializing_if = "is_default")]
    pub clients: Vec<String>,
}

impl Fact for Influences {
    const KIND: Kind = Kind::of::<Self>("influences");

    stored_with_borsh!();

    fn positions(&mut self, visitor: &mut PositionVisitor) {
        for influence in &mut self.influences {
            if let (Some(file), Some(line)) = (influence.dependents.first(), &mut influence.computed_line) {
                visitor.in_file(file).line(line);
            }
        }
    }

    fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    fn merge(&mut self, other: &Self) {
        self.influences.extend(other.influences.iter().cloned());
        self.inert.extend(other.inert.iter().cloned());
        self.servers.extend(other.servers.iter().cloned());
        self.clients.extend(other.clients.iter().cloned());
    }
}

/// Each of some files depends on each of some others.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, BorshSerialize, BorshDeserialize)]
pub struct Influence {
    /// The files that depend.
    pub dependents: Vec<String>,
    /// Stands between a dependent's name and that of what it depends on, as "has the snapshot" does.
    pub relation: String,
    /// The files that they depend on.
    #[serde(default, skip_serializing_if = "is_default")]
    pub files: Vec<String>,
    /// They also depend on all files in these folders and below, except tests. `.` is the root.
    #[serde(default, skip_serializing_if = "is_default")]
    pub folders: Vec<String>,
    /// It may not be the only use of those files, so a change to one that nothing else uses still widens a selection.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_guess: bool,
    /// Only a change to one of those files counts, and not a change to what they import.
    #[serde(default, skip_serializing_if = "is_default")]
    pub only_if_changed: bool,
    /// The dependents may load those files, which are then in use.
    #[serde(default, skip_serializing_if = "is_default")]
    pub loads: bool,
    /// Only types depend on them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub type_only: bool,
    /// Why it takes in more than may be needed. An answer that it adds to lists this as a blind spot.
    #[serde(default, skip_serializing_if = "is_default")]
    pub caveat: Option<String>,
    /// The line of a computed import in the dependent. That import loads nothing but these files, so it widens no further.
    #[serde(default, skip_serializing_if = "is_default")]
    pub computed_line: Option<u32>,
}

impl Influence {
    /// Each of `dependents` stands in `relation` to each of `files`.
    pub fn new(
        dependents: impl IntoIterator<Item = impl Into<String>>,
        relation: impl Into<String>,
        files: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        Self { dependents: sorted(dependents), relation: relation.into(), files: sorted(files), ..Self::default() }
    }

    /// Each of `dependents` stands in `relation` to the files in `folders`.
    pub fn of_folders(
        dependents: impl IntoIterator<Item = impl Into<String>>,
        relation: impl Into<String>,
        folders: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        let folders = folders.into_iter().map(Into::into).map(|folder: String| crate::path::shown(&folder).to_owned());
        Self { dependents: sorted(dependents), relation: relation.into(), folders: sorted(folders), ..Self::default() }
    }

    /// Sets [`is_guess`](#structfield.is_guess).
    pub fn guess(self) -> Self {
        Self { is_guess: true, ..self }
    }

    /// Sets [`loads`](#structfield.loads).
    pub fn loading(self) -> Self {
        Self { loads: true, ..self }
    }

    /// Sets [`caveat`](#structfield.caveat), which makes it a guess.
    pub fn with_caveat(self, caveat: impl Into<String>) -> Self {
        Self { caveat: Some(caveat.into()), ..self.guess() }
    }
}

fn sorted(paths: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
    let mut paths: Vec<String> = paths.into_iter().map(Into::into).collect();
    paths.sort();
    paths.dedup();
    paths
}
