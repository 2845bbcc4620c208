//! `fix` after a Python module or a Go package has moved.

use crate::repairs::{git_mv, text};
use crate::support::Sandbox;

#[test]
fn each_form_of_a_python_import_follows_its_module() {
    let repo = Sandbox::new(
        "
        -- pyproject.toml
        project = { name = 'shop' }
        -- shop/__init__.py
        -- shop/money/__init__.py
        -- shop/rates.py
        RATE = 1
        -- shop/tax.py
        from .rates import RATE
        def add(cents): return cents * RATE
        -- shop/cart.py
        from shop.tax import add
        from .tax import add as plus
        from shop import rates, tax
        import shop.tax
        import shop.tax as taxes
        shop.tax.add(1)
        ",
    );
    repo.commit();
    git_mv(&repo, "shop/tax.py", "shop/money/vat.py");
    repo.probe("check").exits(1);
    repo.probe("fix --apply --yes").ok();
    let repaired = "from shop.money.vat import add\nfrom .money.vat import add as plus\n\
        from shop.money import vat as tax\nfrom shop import rates\n\
        import shop.money.vat\nimport shop.money.vat as taxes\nshop.money.vat.add(1)\n";
    assert_eq!(text(&repo, "shop/cart.py"), repaired);
    assert!(text(&repo, "shop/money/vat.py").starts_with("from ..rates import RATE\n"));
    repo.probe("check").ok();
}

#[test]
fn the_repairs_of_several_moves_go_together_and_leave_a_hidden_name_alone() {
    let repo = Sandbox::new(
        "
        -- shop/__init__.py
        -- shop/a/__init__.py
        -- shop/b/__init__.py
        -- shop/old/__init__.py
        PACKAGE = 1
        -- shop/old/one.py
        ONE = 1
        -- shop/tax.py
        TAX = 1
        -- shop/fee.py
        FEE = 1
        -- dotted.py
        import shop.old.one
        import shop.old
        shop.old.one.ONE, shop.old.PACKAGE
        -- split.py
        from shop import tax, fee
        from shop import a, tax as t, fee as f
        -- hidden.py
        import shop.tax
        def of(shop): return shop.tax
        ",
    );
    repo.commit();
    for (from, to) in [("shop/old", "shop/new"), ("shop/tax.py", "shop/a/tax.py"), ("shop/fee.py", "shop/b/fee.py")] {
        git_mv(&repo, from, to);
    }
    repo.probe("fix --apply --yes");
    assert_eq!(text(&repo, "dotted.py"), "import shop.new.one\nimport shop.new\nshop.new.one.ONE, shop.new.PACKAGE\n");
    let mut lines = Vec::from_iter(text(&repo, "split.py").lines().map(|line| line.replace("from shop", "")));
    lines.sort();
    assert_eq!(lines, [" import a", ".a import tax", ".a import tax as t", ".b import fee", ".b import fee as f"]);
    assert!(text(&repo, "hidden.py").starts_with("import shop.tax\n"));
}

#[test]
fn a_go_import_follows_its_package_and_keeps_its_name() {
    let repo = Sandbox::new(
        r#"
        -- go.mod
        module example.com/shop
        -- tax/gen.go
        //go:build ignore

        package main
        -- tax/tax.go
        package tax
        // Add gives the price with the tax.
        func Add(cents int) int { return cents * 2 }
        -- main.go
        package main
        import "example.com/shop/tax"
        func main() { tax.Add(1) }
        "#,
    );
    repo.commit();
    git_mv(&repo, "tax/gen.go", "money/vat/gen.go");
    git_mv(&repo, "tax/tax.go", "money/vat/vat.go");
    repo.write("money/vat/vat.go", text(&repo, "money/vat/vat.go").replace("package tax", "package vat"));
    repo.probe("check").exits(1);
    repo.probe("fix --apply --yes").ok();
    assert!(text(&repo, "main.go").contains("import tax \"example.com/shop/money/vat\"\n"));
    repo.probe("check").ok();

    repo.commit();
    git_mv(&repo, "money/vat", "money/internal/vat");
    repo.probe("fix --apply --yes");
    assert!(!text(&repo, "main.go").contains("internal"));
}
