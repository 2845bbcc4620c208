//! Folders without an `__init__.py`: which are packages, and which are source roots.

use probe_python::PythonImports;
use probe_sdk::facts::EdgeKind;
use probe_testkit::Repo;

/// Where each import of `file` leads: a file, or else the kind of resolution.
fn targets(repo: &Repo, file: &str) -> Vec<String> {
    let graph = repo.run::<PythonImports>().slice;
    let edges = graph.file(file).unwrap().imports.iter().filter(|edge| edge.kind != EdgeKind::Parent);
    edges.map(|edge| edge.target.map(String::from).unwrap_or(format!("{:?}", edge.resolution))).collect()
}

#[test]
fn a_namespace_package_is_no_root_for_the_modules_inside_it() {
    let code = "from shop.store.base import Base\nimport json\nfrom shop import shop\nif __name__ == '__main__': pass";
    for (root, manifest) in [("src/", "project.name = 'other'"), ("", "project.name = 'shop'"), ("lib/", "")] {
        let mut repo = Repo::new().file("pyproject.toml", manifest);
        for file in ["shop.py", "json/__init__.py", "store/__init__.py", "store/base.py"] {
            repo = repo.file(&format!("{root}shop/{file}"), "");
        }
        for importer in ["store/disk.py", "__main__.py", "store/test_disk.py"] {
            let importer = format!("{root}shop/{importer}");
            let expected = [format!("{root}shop/store/base.py"), "Builtin".to_owned(), format!("{root}shop/shop.py")];
            assert_eq!(targets(&repo.clone().file(&importer, code), &importer), expected);
        }
    }
}

#[test]
fn a_folder_that_its_packages_are_imported_from_is_a_root() {
    let repo = Repo::parse(
        "
        -- pyproject.toml
        project.name = 'services'
        -- src/app/__init__.py
        -- src/app/db.py
        -- src/billing/app/__init__.py
        -- src/billing/app/db.py
        -- src/billing/app/main.py
        import app.db
        ",
    );
    assert_eq!(targets(&repo, "src/billing/app/main.py"), ["src/billing/app/db.py"]);
}

#[test]
fn what_a_namespace_lacks_is_another_distributions_or_else_missing() {
    let repo = Repo::parse("-- src/shop/tax.py\n-- main.py\nimport shop.tax\nimport shop.core.money\nimport shop.gone");
    for (project, expected) in [
        ("name = 'shop'", ["Unresolved", "Unresolved"]),
        ("name = 'shop'\ndependencies = ['shop-core']", ["Package", "Unresolved"]),
        ("name = 'shop'\ndependencies = ['shop-extras']", ["Package", "Package"]),
        ("name = 'shop-tax'", ["Package", "Package"]),
    ] {
        let found = targets(&repo.clone().file("pyproject.toml", format!("[project]\n{project}")), "main.py");
        assert_eq!(found, ["src/shop/tax.py", expected[0], expected[1]], "{project}");
    }
}

#[test]
fn only_a_folder_that_a_script_runs_from_hides_the_standard_library() {
    let repo = Repo::parse("-- pyproject.toml\n-- src/calendar/__init__.py\n-- src/app/__init__.py\nimport calendar");
    assert_eq!(targets(&repo, "src/app/__init__.py"), ["Builtin"]);
    let with_script = repo.file("src/manage.py", "if __name__ == '__main__': pass");
    assert_eq!(targets(&with_script, "src/app/__init__.py"), ["src/calendar/__init__.py"]);
}
