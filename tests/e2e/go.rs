//! Which Go packages' tests a change reaches, and the import graph beside that of `go list`.

use crate::agreement;
use crate::support::{Sandbox, language_peers};

fn shop() -> Sandbox {
    let repo = Sandbox::new(
        r#"
        -- go.mod
        module example.com/shop

        go 1.22

        require (
            example.com/money v1.0.0
            example.com/smtp v1.1.0
            example.com/deep v1.2.0 // indirect
        )

        replace example.com/money => ./money
        -- money/go.mod
        module example.com/money
        -- money/money.go
        package money
        -- tax/rate.go
        package tax

        import _ "embed"

        //go:embed rates.csv
        var rates string
        -- tax/rates.csv
        -- tax/tax.go
        package tax

        import _ "example.com/money"
        -- tax/tax_test.go
        package tax_test

        import _ "example.com/shop/tax"
        -- tax/testdata/shared.json
        -- cart/cart.go
        package cart

        import _ "example.com/shop/tax"
        -- cart/cart_test.go
        package cart

        const input = "../tax/testdata/shared.json"
        -- mail/mail.go
        package mail

        import _ "example.com/smtp/client"
        -- mail/mail_test.go
        package mail

        const usage = "USAGE.md"
        -- mail/USAGE.md
        -- mail/testdata/letter.txt
        -- mail/testdata/sample_test.go
        package sample
        "#,
    );
    repo.commit();
    repo
}

#[test]
fn a_file_selects_its_package_and_the_packages_that_import_that() {
    let repo = shop();
    assert_eq!(repo.words("query importers tax/rate.go"), "cart/cart.go tax/tax_test.go");
    for (file, packages) in [
        ("tax/rate.go", "./cart ./tax"),
        ("tax/rates.csv", "./cart ./tax"),
        ("money/money.go", "./cart ./tax"),
        ("tax/tax_test.go", "./tax"),
        ("mail/mail.go", "./mail"),
        ("mail/testdata/letter.txt", "./mail"),
        ("mail/USAGE.md", "./mail"),
        ("tax/testdata/shared.json", "./cart ./tax"),
    ] {
        assert_eq!(repo.words(&format!("affected --runner go {file}")), packages, "{file}");
    }
    assert_eq!(repo.words("affected --tests mail/mail.go"), "mail/mail_test.go");
    repo.remove("tax/rate.go");
    assert_eq!(repo.words("affected --runner go"), "./cart ./tax");
}

#[test]
fn an_edit_selects_by_what_it_moves() {
    let repo = shop();
    for (file, old, new, packages) in [
        ("go.mod", "v1.1.0", "v1.1.1", "./mail"),
        ("go.mod", "v1.2.0", "v1.2.1", "./mail"),
        ("go.mod", "=> ./money", "=> example.com/fork v1.0.0", "./cart ./tax"),
        ("go.mod", "// indirect", "", ""),
        ("mail/mail.go", "package mail", "package main", "./mail"),
        ("go.mod", "go 1.22", "go 1.23", "./cart ./mail ./tax"),
        ("mail/mail.go", "package", "//go:build ignore\n\npackage", "./mail"),
    ] {
        let original = String::from_utf8(repo.read(file)).unwrap();
        repo.write(file, original.replace(old, new));
        assert_eq!(repo.words("affected --runner go"), packages, "{new}");
        repo.write(file, original);
    }
}

#[test]
fn checksums_select_only_if_some_are_lost() {
    let repo = shop();
    repo.write("go.sum", "one\n");
    repo.commit();
    repo.append("go.sum", "two\n");
    assert_eq!(repo.words("affected --runner go"), "");
    repo.write("go.sum", "");
    assert_eq!(repo.words("affected --runner go"), "./cart ./mail ./tax");
}

#[test]
fn a_linked_file_is_part_of_the_package_that_has_the_link() {
    let repo = shop();
    repo.write("shared/_version.go", "package mail\n");
    repo.link("mail/version.go", "../shared/_version.go");
    assert_eq!(repo.words("affected --runner go shared/_version.go"), "./mail");
}

#[test]
#[ignore = "needs go in PROBE_TEST_PEERS"]
fn it_agrees_with_go_list() {
    let programs = language_peers();
    let repo = shop();
    repo.run("--probe go-imports");
    let agreement = agreement::with_go(&repo.sidecar("go-imports")["data"], &programs, &repo.root, "").unwrap();
    assert_eq!(agreement.differences, [""; 0]);
    assert!(agreement.compared >= 10);
}
