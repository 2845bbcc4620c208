//! The symbols of Python: the queries on its index, missing names and unused declarations.

use crate::support::Sandbox;

const SHOP: &str = "
    -- pyproject.toml
    project = { name = 'shop', scripts = { shop = 'shop.pay:pay' } }
    -- src/shop/__init__.py
    from shop.store import Disk as Drive
    -- src/shop/store.py
    class Store:
        def fetch_one(self) -> str: ...
    class Disk(Store):
        def fetch_one(self) -> str: ...
    class Dog:
        def fetch_one(self) -> str: ...
    -- src/shop/pay.py
    from shop import Drive
    from shop.store import Dog, Store
    def pay(store: Store, unknown):
        Drive().fetch_one()
        store.fetch_one()
        Dog().fetch_one()
        unknown.fetch_one()
";

#[test]
fn calls_go_by_type_and_a_call_on_an_unknown_value_is_possible() {
    let repo = Sandbox::new(SHOP).with_pyrefly();
    assert_eq!(repo.places("callers Dog.fetch_one"), ["src/shop/pay.py:6", "src/shop/pay.py:7"]);
    assert_eq!(repo.places("def src/shop/pay.py:4:13")[0], "src/shop/store.py:4");
    assert_eq!(repo.places("callers Disk.fetch_one")[0], "src/shop/pay.py:4 src/shop/pay.py:5");
    assert!(repo.words("query callees pay").contains("src/shop/store.py:6"));
}

#[test]
fn a_rename_has_the_overrides_and_the_calls_through_the_base() {
    let repo = Sandbox::new(SHOP).with_pyrefly();
    assert_eq!(repo.places("implementations Store")[0], "src/shop/store.py:3");
    assert_eq!(repo.places("implementations Store.fetch_one")[0], "src/shop/store.py:4");
    assert_eq!(repo.places("refs Store.fetch_one")[0], "src/shop/pay.py:4 src/shop/pay.py:5 src/shop/store.py:4");
}

#[test]
fn a_name_of_two_languages_is_ambiguous() {
    let repo = Sandbox::new(&format!("{SHOP}\n-- web/dog.ts\nexport class Dog {{}}")).with_pyrefly().with_indexer();
    repo.probe("query refs Dog").exits(2).says(&["src/shop/store.py:5", "web/dog.ts:1"]);
}

#[test]
fn a_renamed_name_is_missing_and_its_import_is_repaired() {
    let repo = Sandbox::new(SHOP);
    repo.commit();
    repo.probe("check").ok();
    repo.write("src/shop/store.py", crate::repairs::text(&repo, "src/shop/store.py").replace("Dog", "Hound"));
    let printed = repo.probe("check --base HEAD").exits(1).stdout();
    assert!(["missing-export", "src/shop/pay.py:2", "Hound"].iter().all(|word| printed.contains(word)), "{printed}");
}

#[test]
fn a_name_that_a_module_may_make_as_it_runs_is_not_missing() {
    let repo = Sandbox::new(
        "
        -- lazy.py
        def __getattr__(name): return name
        -- starred.py
        from outside import *
        -- late.py
        def start():
            global made
            made = 1
        match start:
            case {'a': [*listed], **rest}: pass
        def default(given=(named := 1)): ...
        -- use.py
        from late import listed, named, rest
        from lazy import anything
        from starred import something
        from late import made
        try:
            from late import optional
        except ImportError:
            pass
        ",
    );
    assert!(!repo.probe("check").stdout().contains("missing-export"));
}

#[test]
fn a_declaration_whose_name_is_nowhere_else_is_unused() {
    let repo = Sandbox::new(SHOP);
    repo.append("src/shop/pay.py", "def _forgotten(): ...\ndef _by_name(): ...\n@route\ndef _registered(): ...\n");
    repo.write("jobs.yml", "run: shop.pay._by_name\n");
    let printed = repo.words("query unused");
    assert!(printed.contains("_forgotten") && !printed.contains("_by_name") && !printed.contains("_registered"));
}

#[test]
fn what_pyrefly_leaves_unrelated_is_found_or_possible() {
    let repo = Sandbox::new(
        "
        -- kinds.py
        class Base:
            def __init__(self): self.size = 1
            def run(self): ...
            def go(self): self.run()
            def __call__(self): ...
        class Grown(Base):
            def grow(self): self.size = 2
        class Mix:
            def run(self): ...
        class Both(Mix, Base): ...
        Alias = Base
        def fast(): ...
        def slow(): ...
        -- use.py
        from kinds import Alias, Grown
        try: from kinds import fast as chosen
        except ImportError: from kinds import slow as chosen
        chosen(Grown().size)
        class Leaf(Alias): ...
        ",
    )
    .with_pyrefly();
    assert_eq!(repo.places("refs Base.size")[0], "kinds.py:7 use.py:4");
    assert_eq!(repo.places("callers Mix.run"), ["", "kinds.py:4"]);
    assert_eq!(repo.places("refs Base.run"), ["kinds.py:4", "kinds.py:9"]);
    assert_eq!(repo.places("callers slow"), ["", "use.py:4"]);
    assert!(repo.places("implementations Base").concat().contains("use.py:5"));
    repo.probe("query callers Base.__call__").ok().says(&["without its name"]);
}
