//! Changes that no test can notice: to comments alone, and to what a tool has left in the work tree.

use probe_sdk::{Role, path};

use super::{Change, Facts};
use crate::View;

const OUTPUT_EXTENSIONS: [&str; 8] =
    ["coverprofile", "cpuprofile", "lcov", "log", "pyc", "sarif", "tsbuildinfo", "pprof"];
/// The starts of the names of reports, which have one of the extensions below or none.
const REPORT_NAMES: [&str; 8] = [".coverage", "cover.", "coverage", "junit", "lcov", "nohup", "probe", "test-results"];
const REPORT_EXTENSIONS: [&str; 8] = ["", "coverage", "html", "info", "json", "out", "txt", "xml"];

impl View {
    /// Whether it is a report or a log that git does not track. Any other new file may be a fixture or a config.
    pub(crate) fn is_untracked_output(&self, file: &str) -> bool {
        let extension = path::extension(file);
        let is_a_report = REPORT_NAMES.iter().any(|start| path::file_name(file).starts_with(start))
            && REPORT_EXTENSIONS.contains(&extension);
        let may_be_a_fixture =
            file.split('/').any(|name| name.contains("fixture") || name.starts_with("test")) && file.contains('/');
        (extension == "pyc" || ((OUTPUT_EXTENSIONS.contains(&extension) || is_a_report) && !may_be_a_fixture))
            && self.registry().role_of(file) == Role::Ordinary
            && self.is_untracked(file)
    }

    pub(super) fn is_untracked(&self, file: &str) -> bool {
        self.session().git().is_some_and(|git| !git.tracks(&self.session().root().join(file)))
    }
}

/// Whether the file is code that is only ever run, and is the same but for its comments.
pub(super) fn has_only_new_comments(view: &View, now: &Facts, change: &Change<'_>, file: &str) -> bool {
    let earlier_text = change.earlier_text.filter(|_| view.is_source(file) && !change.named.contains(file));
    let Some(earlier_text) = earlier_text.and_then(|text_of| text_of(file)) else { return false };
    let text = view.text(file);
    // With the same text, its mode has changed.
    let sides =
        (text != earlier_text).then(|| view.parts_of(file, &earlier_text).zip(view.parts_of(file, &text))).flatten();
    sides.is_some_and(|(earlier, present)| earlier.has_the_code_of(&present)) && !now.is_read_as_data(file)
}

/// Whether `test` is the file's own: in its package, or beside it and named after it.
pub(super) fn is_own_test(now: &Facts, test: &str, file: &str) -> bool {
    let stem = |file| path::file_name(file).split('.').next().unwrap_or_default();
    let is_a_member = now.imports.file(file).is_some_and(|file| file.is_folder_member);
    path::parent(test) == path::parent(file) && (is_a_member || stem(test) == stem(file))
}
