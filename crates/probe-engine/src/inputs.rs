//! What a run reads: the probes and their settings, the repository, the grammars and the tools. None of it changes.

use std::ops::Range;
use std::sync::Arc;

use probe_exec::Tools;
use probe_grammar::Verified;
use probe_sdk::host::ReadFault;
use probe_sdk::tree_sitter::Tree;
use probe_sdk::{BlindSpotKind, Digest, OnDisk, Select, ToolVersion, path};
use probe_source::{CommitId, Git, Hidden, Snapshot};

use crate::config::Config;
use crate::registry::{Probe, Registry};
use crate::root::Places;
use crate::trace::{Answer, Question};

pub(crate) struct Inputs {
    pub(crate) registry: Registry,
    pub(crate) config: Config,
    pub(crate) places: Places,
    pub(crate) snapshot: Arc<Snapshot>,
    pub(crate) git: Option<Arc<Git>>,
    /// The commit that is probed, or else the one that is checked out.
    pub(crate) head: Option<CommitId>,
    pub(crate) grammars: Arc<Vec<Verified>>,
    pub(crate) tools: Tools,
}

impl Inputs {
    /// The present answer to a question from a trace. No slice is among the inputs, so each is absent.
    pub(crate) fn answer(&self, question: &Question) -> Answer {
        let snapshot = &self.snapshot;
        let disk = self.snapshot.disk();
        let absent = Answer::Fault(ReadFault::NotFound);
        match question {
            Question::Tool(name) => {
                let tool = self.registry.tool(name);
                let (version, output) = tool.map_or((ToolVersion::Missing, None), |tool| self.tools.identity(&tool));
                Answer::Tool(version, output)
            }
            Question::ToolIsNamed(name) => Answer::Flag(self.tools.is_named(name)),
            Question::Database(name) => {
                let parts = self.registry.tool(name).into_iter().flat_map(|tool| self.tools.database(&tool));
                Answer::names(&parts.map(|(part, digest)| format!("{digest} {part}")).collect::<Vec<_>>())
            }
            Question::DeclaredTools => {
                Answer::names(&self.registry.usual_tools().iter().map(|tool| tool.name).collect::<Vec<_>>())
            }
            Question::Grammar(name) => self.grammar(name).map_or(absent, |grammar| Answer::Digest(grammar.digest)),
            Question::Content(path) => Answer::content(snapshot.digest(path)),
            Question::Listing(select) => self.listing_answer(select, snapshot.files(select).into_iter()),
            Question::Links => Answer::names(&snapshot.links()),
            Question::Resolve(path) => Answer::names(snapshot.resolve(path).as_slice()),
            Question::IsIgnored(path) => Answer::Flag(snapshot.is_ignored(path)),
            Question::UnlistedContent(path) => disk.map_or(absent, |disk| Answer::content(disk.digest_unlisted(path))),
            Question::UnlistedListing(select) => {
                Answer::names(&disk.map(|disk| disk.unlisted_files(select)).unwrap_or_default())
            }
            Question::Excluded(select) => {
                Answer::names(&disk.map(|disk| disk.excluded_files(select)).unwrap_or_default())
            }
            Question::Hidden(select) => Answer::names(&self.hidden(select).map(describe).collect::<Vec<_>>()),
            Question::UnlistedLookup(path) => Answer::OnDisk(disk.map_or(OnDisk::Absent, |disk| disk.lookup(path))),
            Question::UnlistedChildren(folder) => {
                Answer::names(&disk.map(|disk| disk.children(folder)).unwrap_or_default())
            }
            Question::UnlistedTree(select) => {
                Answer::Digest(disk.map_or(Digest::of(""), |disk| disk.tree_digest(select)))
            }
            Question::Providers(kind) => Answer::names(&self.registry.providers(kind).collect::<Vec<_>>()),
            Question::Languages => Answer::names(&self.registry.language_versions()),
            Question::Slice(_) => absent,
        }
    }

    /// The probes and passes that run when none is named.
    pub(crate) fn default_probes(&self) -> impl Iterator<Item = Probe> {
        self.registry.with_passes().filter(|probe| self.config.is_on(probe))
    }

    /// A listing's answer takes in what could not be listed, since the sidecar reports that.
    pub(crate) fn listing_answer<'a>(&self, select: &Select, files: impl Iterator<Item = &'a str>) -> Answer {
        let blind: Vec<String> = self.gaps_in_listing(select).map(describe).collect();
        let mut names: Vec<&str> = files.collect();
        names.extend(blind.iter().map(String::as_str));
        Answer::names(&names)
    }

    pub(crate) fn hidden(&self, select: &Select) -> impl Iterator<Item = &Hidden> {
        self.snapshot.hidden().iter().filter(|hidden| hidden.may_hold(select))
    }

    /// A submodule's files are not this repository's, so a listing is whole without them.
    pub(crate) fn gaps_in_listing(&self, select: &Select) -> impl Iterator<Item = &Hidden> {
        self.hidden(select).filter(|hidden| hidden.kind != BlindSpotKind::Submodule)
    }

    pub(crate) fn grammar(&self, name: &str) -> Option<&Verified> {
        self.grammars.iter().find(|grammar| grammar.locked.language == name)
    }

    /// The syntax tree of `text`, if the language of the file `path` has a grammar.
    pub(crate) fn parse(&self, path: &str, text: &str) -> Option<Tree> {
        let grammar = self.registry.language_of(path)?.grammar?;
        probe_sdk::host::parse(&self.grammar(grammar.name())?.language().ok()?, text)
    }

    /// The byte ranges of the comments in `text`, the content of the file `path`.
    pub(crate) fn comments(&self, path: &str, text: &str) -> Vec<Range<usize>> {
        if let Some(find) = self.registry.language_of(path).and_then(|language| language.comments) {
            return find(text, path::extension(path));
        }
        let Some(tree) = self.parse(path, text) else { return probe_sdk::host::guess_comments(text) };
        let mut comments = Vec::new();
        let mut pending = vec![tree.root_node()];
        let mut cursor = tree.walk();
        while let Some(node) = pending.pop() {
            if node.kind() == "comment" {
                comments.push(node.byte_range());
            }
            pending.extend(node.named_children(&mut cursor));
        }
        comments.sort_by_key(|comment| comment.start);
        comments
    }
}

fn describe(hidden: &Hidden) -> String {
    format!("{} ({})", hidden.path, hidden.cause)
}
