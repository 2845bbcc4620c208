//! Withholds the bodies of files for what they were before, or for where their content came from.

use std::collections::{BTreeMap, BTreeSet};

use probe_answers::View;
use probe_sdk::{Digest, path};
use probe_source::{IgnoreRules, Snapshot};

use crate::journal::{Journal, Version, Withheld};
use crate::scan::Scan;

/// A shorter file, such as `{}`, equals a secret one by chance.
const SHORTEST_SECRET: u64 = 12;

/// The state that a scan is compared with.
pub(crate) struct Earlier<'a> {
    pub(crate) files: &'a BTreeMap<String, Version>,
    pub(crate) journal: &'a Journal,
    /// The last round's. It also knows the rules that are in no .gitignore.
    pub(crate) snapshot: Option<&'a Snapshot>,
}

impl Earlier<'_> {
    /// A secret stays one when it is renamed, copied or edited. An ignored file stays private when its
    /// rule goes, as with a stash or a checkout, until git tracks it.
    pub(crate) fn withhold(&self, scan: &mut Scan, now: &View, root: &std::path::Path) {
        if scan.changes.is_empty() {
            return;
        }
        let is_secret =
            |version: &&Version| version.withheld == Some(Withheld::Secret) && version.size >= SHORTEST_SECRET;
        let versions = self.files.values().chain(scan.changes.iter().filter_map(|change| change.new.as_ref()));
        let secrets: BTreeSet<Digest> = versions.filter(is_secret).map(|version| version.digest).collect();
        let rules = scan.changes.iter().any(|change| is_rule_file(change.old_path())).then(|| self.rules());
        let was_ignored = |file: &str| {
            rules.as_ref().is_some_and(|rules| rules.ignores(file))
                || self.snapshot.is_some_and(|snapshot| snapshot.is_ignored(file))
        };
        let was_unreadable = |file: &str| {
            self.snapshot
                .iter()
                .flat_map(|snapshot| snapshot.unlistable())
                .any(|spot| path::is_inside(file, &spot.path))
        };
        let is_tracked = |file: &str| now.session().git().map(|git| git.tracks(&root.join(file)));

        let scanned = now.secrets();
        for change in &mut scan.changes {
            let (file, Some(new)) = (&change.file.path, &mut change.new) else { continue };
            new.withheld = new.withheld.or(match change.old.as_ref().map(|old| old.withheld) {
                _ if secrets.contains(&new.digest) => Some(Withheld::Secret),
                _ if scan.bodies.get(&new.digest).is_some_and(|body| scanned.any_in(body)) => Some(Withheld::Secret),
                // Code is a secret only while it holds one.
                Some(Some(Withheld::Secret)) => now.registry().language_of(file).is_none().then_some(Withheld::Secret),
                Some(Some(Withheld::WasIgnored)) => (is_tracked(file) == Some(false)).then_some(Withheld::WasIgnored),
                None if was_ignored(file) && is_tracked(file) != Some(true) => Some(Withheld::WasIgnored),
                None if was_unreadable(file) => Some(Withheld::Unreadable),
                _ => None,
            });
        }
        let kept = scan.changes.iter().filter_map(|change| change.new.as_ref()).filter(|new| new.withheld.is_none());
        let kept: BTreeSet<Digest> = kept.map(|new| new.digest).collect();
        scan.bodies.retain(|digest, _| kept.contains(digest));
    }

    fn rules(&self) -> IgnoreRules {
        let read = |(file, version): (&String, &Version)| {
            Some((path::parent(file).to_owned(), self.journal.body(version).ok()??))
        };
        IgnoreRules::new(self.files.iter().filter(|(file, _)| is_rule_file(file)).filter_map(read))
    }
}

fn is_rule_file(file: &str) -> bool {
    path::file_name(file) == ".gitignore"
}
