//! Revisions, and how commits descend from each other.

use gix::ObjectId;
use serde::{Deserialize, Serialize};

use super::tree::damaged;
use crate::{Git, SourceError};

/// It is shown, and stored, as its full hexadecimal id.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct CommitId(pub(crate) ObjectId);

impl CommitId {
    pub fn short(&self) -> String {
        self.0.to_hex_with_len(10).to_string()
    }
}

impl std::fmt::Display for CommitId {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(formatter)
    }
}

impl From<CommitId> for String {
    fn from(id: CommitId) -> Self {
        id.to_string()
    }
}

impl TryFrom<String> for CommitId {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        ObjectId::from_hex(text.as_bytes()).map(Self).map_err(|_| format!("`{text}` is not a full commit id"))
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct Commit {
    pub id: CommitId,
    pub subject: String,
    pub author: String,
    /// The day it was written, as YYYY-MM-DD.
    pub date: String,
    pub parents: Vec<CommitId>,
}

impl Git {
    /// The commit that a revision names, as `git rev-parse` reads it.
    pub fn resolve(&self, revision: &str) -> Result<CommitId, SourceError> {
        let found = self.with(|repository| {
            // gix would take `A^!`, which is a range, for `A`.
            (!revision.ends_with("^!") && !revision.ends_with("^@")).then_some(())?;
            Some(repository.rev_parse_single(revision).ok()?.object().ok()?.peel_to_commit().ok()?.id)
        });
        found.map(CommitId).ok_or_else(|| SourceError(self.why_unknown(revision)))
    }

    fn why_unknown(&self, revision: &str) -> String {
        if self.with(|repository| {
            repository.config_snapshot().string("extensions.refStorage").is_some_and(|format| format == "reftable")
        }) {
            return "this repository keeps its references in a reftable, which probe cannot read; convert it with `git refs migrate --ref-format=files`".to_owned();
        } else if self.head().is_none() && revision.starts_with("HEAD") {
            return "the repository has no commit yet; make one first".to_owned();
        }
        let name = revision.split(['~', '^', '@']).next().unwrap_or_default();
        let remote = format!("origin/{name}");
        let exists = |name: &str| self.with(|repository| repository.rev_parse_single(name).is_ok());
        let branch = name.strip_prefix("origin/").unwrap_or(name);
        let is_plain = branch.chars().all(|letter| letter.is_alphanumeric() || "/._-".contains(letter));
        let is_id = branch.len() >= 7 && branch.bytes().all(|byte| byte.is_ascii_hexdigit());
        let unshallow = if self.is_shallow() { " --unshallow" } else { "" };
        let remedy = if ["..", "^!", "^@"].iter().any(|mark| revision.contains(mark)) || revision.starts_with('.') {
            "give one commit, not a range".to_owned()
        } else if !exists(name) && exists(&remote) {
            format!("did you mean `{remote}`?")
        } else if self.is_shallow() && (exists(name) || is_id || !is_plain) {
            "this clone is shallow, so fetch the rest with `git fetch --unshallow`".to_owned()
        } else if exists(name) || is_id || !is_plain {
            "check it with `git rev-parse`, or fetch it with `git fetch origin`".to_owned()
        } else {
            let target = if name == branch { branch.to_owned() } else { format!("refs/remotes/{name}") };
            let cause = if self.is_shallow() { "this clone is shallow, so" } else { "check its spelling, or" };
            format!("{cause} fetch it with `git fetch{unshallow} origin {branch}:{target}`")
        };
        format!("`{revision}` is not a commit of this repository; {remedy}")
    }

    /// The newest commit that two revisions share.
    pub fn merge_base(&self, revision: &str, other: &str) -> Result<CommitId, SourceError> {
        let base = self.resolve(revision)?;
        let head = self.resolve(other)?;
        let found = self.with(|repository| Some(repository.merge_base(base.0, head.0).ok()??.detach()));
        found.map(CommitId).ok_or_else(|| {
            let remedy = if self.is_shallow() {
                " in this shallow clone; fetch the rest with `git fetch --unshallow`"
            } else {
                "; give a base that this branch started from"
            };
            SourceError(format!("`{revision}` and `{other}` have no commit in common{remedy}"))
        })
    }

    pub fn commit(&self, id: &CommitId) -> Result<Commit, SourceError> {
        self.with(|repository| {
            let commit = repository.find_commit(id.0).map_err(damaged)?;
            let author = commit.author().ok();
            let date = author.and_then(|author| author.time().ok()?.format(gix::date::time::format::SHORT).ok());
            Ok(Commit {
                id: *id,
                subject: commit.message().map(|message| message.summary().to_string()).unwrap_or_default(),
                author: author.map(|author| author.name.to_string()).unwrap_or_default(),
                date: date.unwrap_or_default(),
                parents: commit.parent_ids().map(|parent| CommitId(parent.detach())).collect(),
            })
        })
    }

    /// `tips` and all their ancestors that the clone has, each with its parents.
    pub fn ancestry(
        &self,
        tips: impl IntoIterator<Item = CommitId>,
    ) -> Result<Vec<(CommitId, Vec<CommitId>)>, SourceError> {
        let cut = self.shallow_commits();
        let mut pending = Vec::from_iter(tips);
        self.with(|repository| {
            let mut seen = rustc_hash::FxHashSet::default();
            let mut found = Vec::new();
            while let Some(id) = pending.pop() {
                if seen.insert(id) {
                    let commit = repository.find_commit(id.0).map_err(damaged)?;
                    let parents: Vec<CommitId> = commit.parent_ids().map(|parent| CommitId(parent.detach())).collect();
                    pending.extend(parents.iter().filter(|_| !cut.contains(&id)));
                    found.push((id, parents));
                }
            }
            Ok(found)
        })
    }

    /// The commits whose parents a shallow clone left out.
    pub fn shallow_commits(&self) -> Vec<CommitId> {
        let commits = self.with(|repository| repository.shallow_commits().ok().flatten());
        commits.iter().flat_map(|commits| commits.iter()).map(|id| CommitId(*id)).collect()
    }

    fn is_shallow(&self) -> bool {
        !self.shallow_commits().is_empty()
    }

    /// The commit that is checked out.
    pub fn head(&self) -> Option<CommitId> {
        self.with(|repository| Some(CommitId(repository.head_id().ok()?.detach())))
    }

    /// How many commits HEAD has that `commit` lacks. `None` if the history does not say.
    pub fn commits_since(&self, commit: &str) -> Option<u32> {
        self.with(|repository| {
            let commit = ObjectId::from_hex(commit.as_bytes()).ok().filter(|id| repository.has_object(id))?;
            let mut walk = repository.rev_walk([repository.head_id().ok()?]).with_hidden([commit]).all().ok()?;
            walk.try_fold(0, |count, step| step.ok().map(|_| count + 1))
        })
    }
}
