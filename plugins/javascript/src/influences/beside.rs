//! A test may load the file that it is named after in a way that no import shows, as through a manifest.

use probe_sdk::facts::Influence;
use probe_sdk::path;

use crate::influences::repository::Repository;
use crate::project::module_path;

pub(crate) fn find(repository: &Repository<'_>) -> Vec<Influence> {
    let mut found = Vec::new();
    for test in repository.scripts.iter().filter(|file| repository.tests.contains(file.path.as_str())) {
        let folder = path::parent(&test.path);
        let name = path::file_name(module_path(&test.path));
        let name = name.strip_suffix("_test").unwrap_or(name);
        let above = matches!(path::file_name(folder), "__tests__" | "__test__").then(|| path::parent(folder));
        // For `a.service.e2e.spec`, the longest of `a.service.e2e`, `a.service` and `a` that there is.
        let stems = std::iter::successors(Some(name), |stem| stem.rsplit_once('.').map(|(shorter, _)| shorter));
        let subjects = |stem: &str| -> Vec<&str> {
            let named =
                [folder].into_iter().chain(above).flat_map(|folder| repository.modules(&path::child(folder, stem)));
            named.filter(|file| !repository.tests.contains(file)).collect()
        };
        let mut subjects = stems.map(subjects).find(|subjects| !subjects.is_empty()).unwrap_or_default();
        subjects.retain(|subject| !test.imports.iter().any(|edge| edge.targets().any(|target| target == *subject)));
        found.push(Influence::new([&test.path], "is named after", subjects).guess());
    }
    found
}
