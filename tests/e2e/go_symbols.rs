//! The symbols of Go: the queries on its index, missing names and unused declarations.

use crate::support::Sandbox;

const SHOP: &str = r#"
    -- go.mod
    module example.com/shop
    require github.com/other/kit v1.0.0
    -- store/store.go
    package store
    type Store interface{ LoadOne(id int) string }
    func First(s Store) string { return s.LoadOne(1) }
    -- store/disk.go
    package store
    type Disk struct{}
    func (*Disk) LoadOne(id int) string { return "" }
    -- store/disk_windows.go
    package store
    func Open() string { return new(Disk).LoadOne(2) }
    -- store/truck.go
    package store
    type Truck struct{}
    func (Truck) LoadOne(tons float64) {}
    -- main.go
    package main
    import "example.com/shop/store"
    import "github.com/other/kit"
    func main() {
        store.Truck{}.LoadOne(1)
        kit.New().LoadOne(1)
    }
"#;

#[test]
#[ignore = "needs go in PROBE_TEST_PEERS"]
fn calls_go_by_type_on_every_platform_and_through_interfaces() {
    let repo = Sandbox::new(SHOP).with_go();
    assert_eq!(repo.places("callers Truck.LoadOne"), ["main.go:5", "main.go:6"]);
    assert_eq!(repo.places("callers Disk.LoadOne")[0], "store/disk_windows.go:2 store/store.go:3");
    repo.write("store/any.go", "package store\nfunc Any(x interface{ LoadOne(float64) }) {\nx.LoadOne(1) }");
    assert!(repo.places("callers Truck.LoadOne")[1].contains("store/any.go:3"));
    assert_eq!(repo.places("def main.go:5:19")[0], "store/truck.go:3");
    assert_eq!(repo.places("implementations Store")[0], "store/disk.go:2");
    assert_eq!(repo.places("refs Store.LoadOne")[0], "store/disk.go:3 store/disk_windows.go:2 store/store.go:3");
}

#[test]
#[ignore = "needs go in PROBE_TEST_PEERS"]
fn the_files_of_a_package_are_told_apart() {
    let repo = Sandbox::new(SHOP).with_go();
    let importers = repo.words("query importers store/disk.go");
    assert!(importers.contains("store/disk_windows.go") && !importers.contains("store/truck.go"), "{importers}");
    assert!(repo.words("query why store/disk_windows.go store/disk.go").contains("Disk"));
}

#[test]
fn a_renamed_name_is_missing() {
    let repo = Sandbox::new(SHOP);
    repo.commit();
    assert!(!repo.probe("check").stdout().contains("missing-export"));
    repo.write("store/truck.go", crate::repairs::text(&repo, "store/truck.go").replace("Truck", "Lorry"));
    let printed = repo.probe("check --base HEAD").exits(1).stdout();
    assert!(["missing-export", "main.go:5", "Lorry"].iter().all(|word| printed.contains(word)), "{printed}");
}

#[test]
fn a_declaration_whose_name_is_nowhere_else_is_unused() {
    let repo = Sandbox::new(SHOP);
    repo.append("store/truck.go", "func leftover() {}\nfunc init() { needed() }\nfunc needed() {}\n");
    let printed = repo.words("query unused");
    assert!(printed.contains("leftover") && !printed.contains("needed") && !printed.contains("init"), "{printed}");
}
