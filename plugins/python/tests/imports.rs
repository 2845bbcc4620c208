use probe_python::{PythonImports, PythonPackages};
use probe_sdk::facts::{Edge, EdgeKind, Imports};
use probe_sdk::{Severity, Status};
use probe_testkit::Repo;

/// Where the edge leads, and a word for each unusual thing about it.
fn describe(edge: &Edge) -> String {
    let targets: Vec<&str> = edge.targets().collect();
    let mut words = vec![match (edge.reason, edge.module()) {
        (Some(reason), _) => format!("{reason:?}:{}", edge.specifier),
        (_, Some(module)) => format!("{:?}:{module}", edge.resolution),
        _ if targets.is_empty() => format!("{:?}:{}", edge.resolution, edge.specifier),
        _ => targets.join("+"),
    }];
    words.extend((edge.kind != EdgeKind::Import).then(|| format!("{:?}", edge.kind).to_lowercase()));
    words.extend(
        [(edge.type_only, "type"), (edge.lazy, "lazy")]
            .iter()
            .filter(|(is, _)| *is)
            .map(|(_, word)| (*word).to_owned()),
    );
    words.join(" ")
}

fn edges(graph: &Imports, file: &str) -> Vec<String> {
    graph.file(file).unwrap().imports.iter().map(describe).collect()
}

/// The edges of `file`, less those to parent packages.
fn edges_in(files: &str, file: &str) -> Vec<String> {
    let mut all = edges(&Repo::parse(files).run::<PythonImports>().slice, file);
    all.retain(|edge| !edge.contains(" parent"));
    all
}

const SHOP: &str = "
    -- shop/__init__.py
    VERSION = 1
    -- shop/tax.py
    -- shop/pay/__init__.py
    __all__ = ['card']
    -- shop/pay/card.py
    -- shop/pay/cash.py
    -- shop/space/thing.py
    -- shop/fast.pyi
    -- shop/typed.py
    -- shop/typed.pyi
";

fn in_shop(file: &str, code: &str) -> Vec<String> {
    edges(&Repo::parse(SHOP).file(file, code).run::<PythonImports>().slice, file)
}

#[test]
fn an_import_leads_to_its_module_and_the_packages_that_it_runs() {
    let code =
        "import os.path, requests\nimport shop.pay.card\nfrom shop import tax, VERSION\nfrom shop.space import thing";
    assert_eq!(
        in_shop("main.py", code),
        [
            "Builtin:os",
            "Package:requests",
            "shop/__init__.py parent",
            "shop/pay/__init__.py parent",
            "shop/pay/card.py",
            "shop/tax.py",
            "shop/__init__.py",
            "shop/space/thing.py"
        ]
    );
}

#[test]
fn relative_imports_stars_and_stubs() {
    let code =
        "from .. import tax\nfrom ..typed import a, b\nfrom ..fast import c\nfrom . import *\nfrom .... import far";
    assert_eq!(
        in_shop("shop/pay/gift.py", code),
        [
            "shop/tax.py",
            "shop/typed.pyi+shop/typed.py",
            "shop/fast.pyi",
            "shop/pay/__init__.py",
            "shop/pay/card.py",
            "OutsideRoot:...."
        ]
    );
    assert_eq!(in_shop("shop/cart.pyi", "from . import tax"), ["shop/tax.py type"]);
}

const SCOPES: &str = "
import typing as t
if t.TYPE_CHECKING:
    from . import tax
else:
    from . import typed
def load():
    from . import tax
class Cart:
    from . import tax
try:
    from . import speedups
except ImportError:
    from . import gone
if __name__ == '__main__':
    from . import tax
'''
from . import in_a_string
'''
";

#[test]
fn the_code_around_an_import_makes_it_type_only_lazy_or_optional() {
    let expected = [
        "Builtin:typing",
        "shop/tax.py type",
        "shop/typed.pyi+shop/typed.py",
        "shop/tax.py lazy",
        "shop/tax.py",
        "Optional:.speedups",
        "NotFound:.gone",
        "shop/tax.py lazy",
    ];
    assert_eq!(in_shop("shop/cart.py", SCOPES), expected);
    // tree-sitter reads a file with a mistake, and finds the same.
    assert_eq!(in_shop("shop/cart.py", &format!("print 'old'{SCOPES}")), expected);
}

#[test]
fn only_what_is_sure_to_fail_is_a_finding() {
    let repo = Repo::parse(SHOP)
        .file("shop/lazy/__init__.py", "def __getattr__(name): ...")
        .file("shop/six.py", "sys.meta_path.append(finder)")
        .file("shop/_native.pyx", "")
        .file(
            "shop/cart.py",
            "from shop import nothing\nimport shop.missing\nfrom shop.lazy import anything\nfrom . import _native\n\
         import not_installed\nfrom .six.moves import x\nwith suppress(ImportError):\n    import shop.extra\nimport shop.tax.rates",
        );
    let findings = repo.run::<PythonImports>().findings;
    let found: Vec<_> =
        findings.iter().map(|finding| (finding.subject.as_str(), finding.line, finding.severity)).collect();
    assert_eq!(
        found,
        [("shop.nothing", 1), ("shop.missing", 2), ("shop.tax.rates", 9)].map(|(subject, line)| (
            subject,
            Some(line),
            Severity::Error
        ))
    );
}

#[test]
fn each_backend_names_its_source_root() {
    let manifests = [
        ("pyproject.toml", "[tool.setuptools]\npackage-dir = { '' = 'lib' }"),
        ("pyproject.toml", "[tool.setuptools.packages.find]\nwhere = ['lib']"),
        ("pyproject.toml", "[tool.setuptools.package-dir]\nspace = 'lib/space'"),
        ("pyproject.toml", "[tool.poetry]\npackages = [{ include = 'space', from = 'lib' }]"),
        ("pyproject.toml", "[tool.hatch.build.targets.wheel]\npackages = ['lib/space']"),
        ("pyproject.toml", "[tool.pdm.build]\npackage-dir = 'lib'"),
        ("pyproject.toml", "[tool.maturin]\npython-source = 'lib'"),
        ("pyproject.toml", "[tool.uv.build-backend]\nmodule-root = 'lib'"),
        ("pyproject.toml", "[tool.pytest.ini_options]\npythonpath = ['lib']"),
        ("pytest.toml", "[pytest]\npythonpath = ['lib']"),
        ("pytest.ini", "[pytest]\r\npythonpath = . lib  # both\r\n"),
        ("tox.ini", "[pytest]\rpythonpath = lib\r"),
        ("setup.cfg", "[options]\npackage_dir =\n    =lib\npackages = find:"),
        ("setup.py", "from setuptools import setup\nFOLDERS = {'': 'lib'}\nsetup(name='a', package_dir=FOLDERS)"),
        (
            "conftest.py",
            "import sys, pathlib\nHERE = pathlib.Path(__file__).parent\nsys.path.insert(0, str(HERE / 'lib'))",
        ),
        ("probe.toml", "[probes.python-imports]\nroots = ['lib']"),
    ];
    let repo = Repo::parse("-- lib/space/tax.py\n-- tests/test_a.py\nimport space.tax");
    assert_eq!(edges(&repo.run::<PythonImports>().slice, "tests/test_a.py"), ["Package:space"]);
    for (name, content) in manifests {
        let run = repo.clone().file(name, content).run::<PythonImports>();
        assert_eq!(edges(&run.slice, "tests/test_a.py"), ["lib/space/tax.py"], "{content}");
        assert_eq!(run.diagnostics, []);
    }
}

const SERVICES: &str = "
    -- pyproject.toml
    [tool.uv.workspace]
    members = ['*']
    -- a/pyproject.toml
    [project]
    name = 'a'
    dependencies = ['shared-lib', 'redis', 'alembic']
    [project.scripts]
    serve = 'app.main:run'
    -- a/app/__init__.py
    -- a/app/main.py
    import app.only_in_b, app.email, email, redis, shared_lib.money
    from alembic import op
    -- a/app/email.py
    -- a/alembic/env.py
    -- b/pyproject.toml
    [project]
    name = 'b'
    -- b/app/__init__.py
    -- b/app/only_in_b.py
    -- b/redis/__init__.py
    -- shared/pyproject.toml
    [project]
    name = 'Shared_Lib'
    -- shared/src/shared_lib/__init__.py
    -- shared/src/shared_lib/money.py
";

#[test]
fn a_workspace_member_sees_its_requirements_and_not_its_neighbours() {
    assert_eq!(
        edges_in(SERVICES, "a/app/main.py"),
        [
            "NotFound:app.only_in_b",
            "a/app/email.py",
            "Builtin:email",
            "Package:redis",
            "shared/src/shared_lib/money.py",
            "Package:alembic"
        ]
    );
    assert_eq!(edges_in(SERVICES, "a/pyproject.toml"), ["a/app/main.py dynamic lazy"]);
}

#[test]
fn a_script_sees_its_folder_and_a_namespace_spans_roots() {
    let files = "
        -- tools/run.py
        import helper, queue, sys, __future__
        if __name__ == '__main__': pass
        -- tools/helper.py
        -- tools/queue.py
        -- tools/sys.py
        -- web/core/celery.py
        import logging, celery, json.decoder
        from acme import one, two
        -- json/decoder.py
        -- web/core/logging.py
        -- one/pyproject.toml
        project.name = 'acme-one'
        -- one/acme/one/__init__.py
        -- two/pyproject.toml
        project.name = 'acme-two'
        -- two/src/acme/two.py
    ";
    assert_eq!(
        edges_in(files, "tools/run.py"),
        ["tools/helper.py", "tools/queue.py", "Builtin:sys", "Builtin:__future__"]
    );
    assert_eq!(
        edges_in(files, "web/core/celery.py"),
        ["Builtin:logging", "Package:celery", "Builtin:json", "one/acme/one/__init__.py", "two/src/acme/two.py"]
    );
}

#[test]
fn strings_name_modules_where_something_loads_them() {
    let cases: [(&str, &[&str]); 10] = [
        ("importlib.import_module('shop.tax')", &["shop/tax.py dynamic"]),
        (
            "from importlib import import_module as load\nload('.tax', __package__)",
            &["Builtin:importlib", "shop/tax.py dynamic"],
        ),
        ("import_module('..tax', package='shop.pay')", &["shop/tax.py dynamic"]),
        ("@mock.patch('shop.tax.Rate.get')\ndef test(): pass", &["shop/tax.py mock"]),
        ("M = 'shop.tax'\nmocker.patch(f'{M}.rate')", &["shop/tax.py mock"]),
        ("monkeypatch.setattr('shop.tax.rate', 1); monkeypatch.setattr(tax, 'rate', 1)", &["shop/tax.py mock"]),
        ("client.patch('/shop.tax'); print('shop.tax')  # mock", &[]),
        ("pytest_plugins = ['shop.tax']", &["shop/tax.py dynamic"]),
        ("ROOT_URLCONF = 'shop.tax'\nHOSTS = ['example.com']", &["shop/tax.py dynamic lazy"]),
        ("os.environ.setdefault('DJANGO_SETTINGS_MODULE', 'shop.tax')", &["shop/tax.py dynamic lazy"]),
    ];
    for (code, expected) in cases {
        assert_eq!(in_shop("shop/cart.py", code), expected, "{code}");
    }
}

#[test]
fn a_computed_name_leads_to_what_fits_its_start_or_is_a_blind_spot() {
    let code = "import_module(f'shop.pay.car{x}')\nimport_module(name)\n__import__('shop.tax')";
    let graph = Repo::parse(SHOP).file("shop/pay/load.py", code).run::<PythonImports>().slice;
    assert_eq!(edges(&graph, "shop/pay/load.py"), ["shop/pay/card.py glob lazy", "shop/tax.py dynamic"]);
    assert_eq!(graph.file("shop/pay/load.py").unwrap().computed_imports, [1, 2]);
}

#[test]
fn a_broken_file_costs_one_diagnostic_and_no_other_edges() {
    let deep = format!("x = {}1", "1 + ".repeat(200_000));
    let broken = [
        ("shop/old.py", "print 'a'\nexec 'b'\nimport shop.tax"),
        ("shop/cut.py", "def (:\nimport"),
        ("shop/deep.py", deep.as_str()),
        ("pyproject.toml", "[project\nname ="),
        ("setup.cfg", "[options\n"),
    ];
    for (file, content) in broken {
        let run =
            Repo::parse(SHOP).file("shop/cart.py", "from . import tax").file(file, content).run::<PythonImports>();
        let paths: Vec<_> = run.diagnostics.iter().map(|diagnostic| diagnostic.path.as_deref()).collect();
        assert_eq!((paths, run.status), (vec![Some(file)], Status::Partial));
        assert_eq!(edges(&run.slice, "shop/cart.py"), ["shop/tax.py"]);
    }
}

#[test]
fn packages_have_what_each_kind_of_lock_pins() {
    let manifest = "[project]\nname = 'A.b'\ndependencies = ['PyYAML>=5; python_version > \"3\"']";
    let locks = [
        ("uv.lock", "[[package]]\nname = 'pyyaml'\nversion = '6.0.1'\nsource = { registry = 'r' }"),
        ("poetry.lock", "[[package]]\nname = 'PyYAML'\nversion = '6.0.1'\n[package.dependencies]\nother = '*'"),
        ("requirements/base.txt", "# pinned\n-r other.txt\npyyaml==6.0.1 \\\n    --hash=sha256:00\n    # via a"),
    ];
    for (name, content) in locks {
        let repo = Repo::new().file("a.py", "").file("pyproject.toml", manifest).file(name, content);
        let package = repo.run::<PythonPackages>().slice.packages.remove(0);
        let dependencies: Vec<_> =
            package.dependencies.iter().map(|own| (own.name.as_str(), own.locked.as_deref())).collect();
        assert_eq!((package.label(), dependencies), ("a-b", vec![("yaml", Some("6.0.1"))]), "{name}");
    }
}

#[test]
fn both_probes_conform() {
    let repo =
        Repo::parse(SERVICES).file("a/tests/test_a.py", "from app import nothing, main").file("uv.lock", "version = 1");
    repo.assert_conforms::<PythonImports>();
    repo.assert_conforms::<PythonPackages>();
}

#[test]
fn requirements_give_their_pins_and_link_the_folders_that_they_name() {
    let files = "
        -- app/Pipfile
        [packages]
        flask = '==3.0'
        -- app/requirements.txt
        -e core
        -e libs/money
        -- app/main.py
        -- core/pyproject.toml
        project.name = 'shop-core'
        -- libs/money/setup.py
        print 'building'
        setup(name='money')
    ";
    let slice = Repo::parse(files).run::<PythonPackages>().slice;
    let mut found = Vec::new();
    for dependency in &slice.packages[0].dependencies {
        found.push(format!(
            "{} {}",
            dependency.name,
            dependency.locked.as_deref().or(dependency.workspace.as_deref()).unwrap()
        ));
    }
    assert_eq!(found, ["flask 3.0", "money libs/money", "shop_core core"]);
}
