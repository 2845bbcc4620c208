//! The folders in which Python looks for the modules that one file imports, before those of other projects.

use probe_sdk::path;

use crate::frameworks::pytest::{self, ImportMode};
use crate::layout::{Root, usual_roots};
use crate::resolver::Repository;
use crate::sources::PythonFile;

pub(crate) struct SearchPath {
    pub(crate) roots: Vec<Root>,
    /// How many of them, at the start, something puts before the standard library.
    inserted: usize,
}

impl SearchPath {
    /// `importer` may also be a manifest or a config, for the modules that it names.
    pub(crate) fn of(repository: &Repository<'_>, importer: &str) -> Self {
        let Repository { index, layout, .. } = repository;
        let nearest = layout.around(importer).next();
        let mut roots = repository.configured_roots.clone();
        roots.sort_by_key(|root| !path::is_inside(importer, &root.folder));

        let conftests: Vec<&PythonFile<'_>> = repository.conftests_above(importer).collect();
        for file in repository.file(importer).iter().chain(&conftests) {
            for added in &file.syntax.search_paths {
                let working_folder = nearest.map_or("", |project| project.folder);
                let starts =
                    [path::parent(file.path)].into_iter().chain((!added.is_from_file).then_some(working_folder));
                roots.extend(starts.filter_map(|start| path::join(start, &added.relative)).map(Root::new));
            }
        }

        let config = layout.pytest_config(importer);
        let mode = config.map_or(ImportMode::Prepend, |config| config.import_mode);
        let is_run_by_pytest = is_named_as_test(importer) || crate::test_folder(importer).is_some();
        let mut of_pytest = Vec::new();
        if is_run_by_pytest && mode != ImportMode::Importlib {
            let loaded = is_named_as_test(importer).then_some(importer).into_iter();
            for file in loaded.chain(conftests.iter().map(|conftest| conftest.path)) {
                of_pytest.extend(inserted_by_pytest(repository, file).map(Root::new));
            }
        }
        if mode == ImportMode::Prepend {
            roots.append(&mut of_pytest);
        }
        // For a test whose config says where modules are, the folder above its package is the weaker guess.
        let own = own_root(repository, importer).map(Root::new);
        let is_own_first = !is_run_by_pytest || mode == ImportMode::Prepend;
        roots.extend(config.iter().flat_map(|config| &config.python_path).map(Root::new));
        let inserted = roots.len();

        roots.extend(own.clone().filter(|_| is_own_first));
        roots.extend(nearest.map_or_else(|| usual_roots("", index), |project| project.roots.clone()));
        roots.extend(of_pytest.into_iter().chain(own.filter(|_| !is_own_first)));
        Self { roots, inserted }
    }

    /// Whether a module in `root` hides the standard one of its name. What is installed comes after the standard library,
    /// but the folder of a script that is run comes before it.
    pub(crate) fn is_before_the_standard_library(&self, repository: &Repository<'_>, root: &str) -> bool {
        let is_run_from_there = |file: &&str| {
            path::parent(file) == root
                && path::file_name(file) != "setup.py"
                && repository.file(file).is_some_and(|file| file.syntax.is_script)
        };
        self.roots[..self.inserted].iter().any(|inserted| inserted.folder == root)
            || repository.index.files_starting(&path::child(root, "")).iter().any(is_run_from_there)
    }
}

/// The first folder above `file` that has no `__init__.py`. Tests inside a namespace package cannot be run that way.
fn inserted_by_pytest<'f>(repository: &Repository<'_>, file: &'f str) -> Option<&'f str> {
    let folder = path::ancestors(path::parent(file)).find(|folder| !repository.index.is_package(folder))?;
    let is_among_tests = crate::test_folder(&path::child(folder, "file")).is_some();
    (is_among_tests || !repository.namespaces.contains(folder)).then_some(folder)
}

/// The folder above the file's outermost package, be that a namespace package. For a script outside any package, its own
/// folder.
fn own_root<'f>(repository: &Repository<'_>, file: &'f str) -> Option<&'f str> {
    let folder = path::parent(file);
    let project = repository.layout.around(file).next().map_or("", |project| project.folder);
    let below_the_root = || path::ancestors(folder).filter(|above| !above.is_empty() && above.len() >= project.len());
    let package = below_the_root().filter(|above| repository.index.is_package(above)).last();
    let start = package.map_or(folder, path::parent);
    let namespace = path::ancestors(start).take_while(|above| repository.namespaces.contains(above)).last();
    let is_script = || repository.file(file).is_some_and(|file| file.syntax.is_script).then_some(folder);
    namespace.or(package).map(path::parent).or_else(is_script)
}

fn is_named_as_test(file: &str) -> bool {
    let name = path::file_name(file);
    pytest::is_test_name(name) || name == pytest::CONFTEST
}
