//! Works out what patches make of their files. Nothing is written here.

use std::collections::BTreeMap;
use std::path::Path;

use jsonc_parser::cst::{CstObject, CstRootNode};
use probe_answers::check::baseline::Baseline;
use probe_render::patch::{EXECUTABLE_MODE, FILE_MODE, Side};
use probe_sdk::{Anchor, Digest, Patch, PatchKind, path, text};

/// One file, before and after.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileEdit {
    pub path: String,
    /// `None` for a new file.
    pub before: Option<Vec<u8>>,
    /// `None` for a file that is deleted.
    pub after: Option<Vec<u8>>,
    /// Its permissions, which an undo gives back to a deleted file.
    pub(crate) mode: Option<u32>,
}

impl FileEdit {
    /// What `git apply` takes. `prefix` is the way from the top of the repository to the root.
    pub fn patch(&self, prefix: &str) -> Vec<u8> {
        let path = path::child(prefix, &self.path);
        let mode = if self.mode.is_some_and(|mode| mode & 0o100 != 0) { EXECUTABLE_MODE } else { FILE_MODE };
        let side = |bytes| Side { path: &path, bytes, mode };
        probe_render::patch::file(self.before.as_deref().map(side), self.after.as_deref().map(side))
    }

    /// The same for a person: decoded, and with little context.
    pub fn preview(&self) -> String {
        let [before, after] = [&self.before, &self.after].map(|bytes| text::decode(bytes.clone().unwrap_or_default()));
        if self.after.is_none() {
            let lines = text::count(before.lines().count(), "line");
            return format!("--- {}\n+++ /dev/null\n@@ the whole file, of {lines} @@\n", self.path);
        }
        format!(
            "--- {0}\n+++ {0}\n{1}",
            self.path,
            String::from_utf8_lossy(&probe_render::patch::body(before.as_bytes(), after.as_bytes(), 1))
        )
    }
}

/// The error says which file was refused, and why.
pub(crate) fn plan<'a>(root: &Path, patches: impl IntoIterator<Item = &'a Patch>) -> Result<Vec<FileEdit>, String> {
    let mut by_file: BTreeMap<&str, Vec<&Patch>> = BTreeMap::new();
    for patch in patches {
        // Two findings may need the very same change.
        let known = by_file.entry(&patch.target).or_default();
        known.extend((!known.contains(&patch)).then_some(patch));
    }
    let edit = |(file, patches): (&str, Vec<&Patch>)| {
        let before = read(root, file)?;
        if patches.iter().any(|patch| patch.digest != before.as_ref().map(Digest::of)) {
            return Err("has changed since the preview; run `probe fix` again".to_owned());
        }
        // Whatever else was to be done to a file goes with it.
        if patches.iter().any(|patch| patch.kind == PatchKind::Delete) {
            let mode = probe_os::mode_of(&root.join(file));
            return Ok(FileEdit { path: file.to_owned(), before, after: None, mode });
        }
        let after = patched(&text::decode(before.clone().unwrap_or_default()), &patches)?;
        let after = text::encode_like(before.as_deref().unwrap_or_default(), &after)
            .ok_or("has bytes that are not valid UTF-8, which a change would lose; convert it to UTF-8")?;
        Ok(FileEdit { path: file.to_owned(), before, after: Some(after), mode: None })
    };
    let edits = by_file
        .into_iter()
        .map(|(file, patches)| edit((file, patches)).map_err(|cause: String| format!("{file} {cause}")));
    edits.filter(|edit| !edit.as_ref().is_ok_and(|edit| edit.before == edit.after)).collect()
}

/// A file that may be changed. `None` if there is none yet. The error continues a sentence that its path begins.
pub(crate) fn read(root: &Path, file: &str) -> Result<Option<Vec<u8>>, String> {
    let is_reserved = |name: &str| [".git", ".probe"].iter().any(|reserved| name.eq_ignore_ascii_case(reserved));
    if path::join("", file).as_deref() != Some(file) || file.is_empty() || file.split('/').any(is_reserved) {
        return Err("is outside the repository's files, and is not changed".to_owned());
    } else if path::ancestors(file).any(|above| !above.is_empty() && root.join(above).is_symlink()) {
        return Err("is behind a link, and is not changed".to_owned());
    }
    match root.join(file).metadata() {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
        Ok(found) if !found.is_file() => Err("is not a file".to_owned()),
        _ => std::fs::read(root.join(file)).map(Some).map_err(|error| format!("cannot be read: {}", error.kind())),
    }
}

fn patched(original: &str, patches: &[&Patch]) -> Result<String, String> {
    let overlaps = |(index, patch): (usize, &&Patch)| {
        patches[..index].iter().any(|other| match (&patch.anchor, &other.anchor) {
            (Anchor::Span(own), Anchor::Span(theirs)) => {
                // Two insertions at one place both land.
                (own.start == theirs.start && !(own.is_empty() && theirs.is_empty()))
                    || (own.start < theirs.end && theirs.start < own.end)
            }
            (Anchor::Key(own), Anchor::Key(theirs)) => own.starts_with(theirs) || theirs.starts_with(own),
            // A change of structure moves the text under a span.
            _ => true,
        })
    };
    if patches.iter().enumerate().any(overlaps) {
        return Err(
            "would get patches that overlap; choose one of them now, and the other in another session".to_owned()
        );
    }
    let ending = if original.contains("\r\n") {
        "\r\n"
    } else if original.contains('\r') && !original.contains('\n') {
        "\r"
    } else {
        "\n"
    };
    match patches[0].kind {
        PatchKind::Replace => {
            let mut spans: Vec<_> = patches
                .iter()
                .filter_map(|patch| {
                    if let Anchor::Span(span) = &patch.anchor { Some((span, &patch.replacement)) } else { None }
                })
                .collect();
            spans.sort_by_key(|(span, _)| std::cmp::Reverse(span.start));
            spans.into_iter().try_fold(original.to_owned(), |mut text, (span, replacement)| {
                text.get(span.clone()).ok_or("has no such span; the probe that offered this is at fault")?;
                text.replace_range(span.clone(), &replacement.replace('\n', ending));
                Ok(text)
            })
        }
        PatchKind::Accept => {
            let mut baseline = if original.is_empty() {
                Baseline::default()
            } else {
                Baseline::parse(original).map_err(|error| error.to_string())?
            };
            for patch in patches {
                baseline.findings.push(
                    serde_json::from_str(&patch.replacement)
                        .map_err(|error| format!("cannot take this entry: {error}"))?,
                );
            }
            Ok(baseline.render().replace('\n', ending))
        }
        _ => {
            let document =
                CstRootNode::parse(original, &Default::default()).map_err(|error| format!("is not JSON: {error}"))?;
            let top = document.object_value().ok_or("does not hold a JSON object")?;
            patches
                .iter()
                .try_for_each(|patch| change_key(&top, patch).ok_or("does not have the keys that this change needs"))?;
            Ok(document.to_string())
        }
    }
}

fn change_key(top: &CstObject, patch: &Patch) -> Option<()> {
    let Anchor::Key(keys) = &patch.anchor else { return None };
    let (key, above) = keys.split_last()?;
    let object = above.iter().try_fold(top.clone(), |object, key| object.object_value_or_create(key))?;
    match (patch.kind, object.get(key)) {
        (PatchKind::RemoveKey, property) => property?.remove(),
        (_, Some(property)) => property.set_value(patch.replacement.as_str().into()),
        (_, None) => {
            let names: Vec<String> =
                object.properties().iter().filter_map(|property| property.decoded_name()).collect();
            let place = if names.is_sorted() { names.partition_point(|name| name < key) } else { names.len() };
            object.insert(place, key, patch.replacement.as_str().into());
        }
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn patch(target: &str, content: &[u8], span: std::ops::Range<usize>) -> Patch {
        let mut patch = probe_sdk::host::acceptance(target, Some(Digest::of(content)), "", "é\n".to_owned());
        patch.kind = PatchKind::Replace;
        patch.anchor = Anchor::Span(span);
        patch
    }

    #[test]
    fn a_patch_keeps_the_encoding_or_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().join("root");
        let text = "àbc\r\n".as_bytes();
        std::fs::create_dir(&root).unwrap();
        std::fs::write(root.join("a"), text).unwrap();
        std::fs::write(folder.path().join("outside"), text).unwrap();
        probe_os::link_folder(folder.path(), &root.join("link")).unwrap();

        std::fs::write(root.join("latin"), b"\xe0").unwrap();
        let twice = [patch("a", text, 2..3), patch("a", text, 2..3)];
        assert_eq!(plan(&root, &twice).unwrap()[0].after, Some("àé\r\nc\r\n".into()));
        for (patches, cause) in [
            (vec![patch("latin", b"\xe0", 0..0)], "not valid UTF-8"),
            (vec![patch("a", b"earlier", 0..0)], "changed since the preview"),
            (vec![patch("a", text, 2..4), patch("a", text, 3..5)], "overlap"),
            (vec![patch("a", text, 1..2)], "no such span"),
            (vec![patch("a", text, 2..3), patch("../outside", text, 2..3)], "outside the repository"),
            (vec![patch(".git/config", text, 2..3)], "outside the repository"),
            (vec![patch("link/outside", text, 2..3)], "behind a link"),
        ] {
            assert!(plan(&root, &patches).unwrap_err().contains(cause), "{cause}");
        }
    }
}
