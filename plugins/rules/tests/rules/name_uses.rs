use probe_go as _;
use probe_javascript as _;
use probe_python as _;
use probe_rules::NameUsesProbe;
use probe_testkit::Repo;

/// Each used name as `path name count`, with a `?` if a word counted.
fn uses(repo: &Repo) -> Vec<String> {
    let files = repo.run::<NameUsesProbe>().slice.files;
    let names = files.iter().flat_map(|file| file.names.iter().map(move |name| (&file.path, name)));
    names
        .map(|(path, used)| format!("{path} {} {}{}", used.name, used.count, if used.by_word { "?" } else { "" }))
        .collect()
}

#[test]
fn imported_names_count_through_barrels_and_wrappers() {
    let repo = Repo::parse(
        "
        -- cart.ts
        export class Cart { total() {} idle() {} }
        export function tax(a: number): void;
        export function tax(a: unknown) {}
        export const unused = 1;
        -- Button.tsx
        function Button() {}
        export default memo(Button);
        -- index.ts
        export * from './cart';
        -- a.ts
        import { Cart, tax as levy } from './index';
        import Button from './Button';
        new Cart().total(); // unused
        -- b.ts
        import * as all from './index';
        use(all, tax);
        ",
    );
    assert_eq!(uses(&repo), ["Button.tsx Button 1", "cart.ts Cart 1", "cart.ts Cart.total 1?", "cart.ts tax 2?"]);
    repo.assert_conforms::<NameUsesProbe>();
}

#[test]
fn without_imported_names_a_word_counts_in_a_file_that_can_see_it() {
    let repo = Repo::parse(
        "
        -- shop/__init__.py
        from .cart import *
        -- shop/cart.py
        def total(): ...
        def idle(): ...
        -- main.py
        from shop import total
        -- stranger.py
        total = idle = 1
        -- go.mod
        module example.com/m
        -- tax/rate.go
        package tax
        func Add() {}
        func round() {}
        func Version() {}
        -- tax/rate_test.go
        package tax
        var _ = round
        -- main.go
        package main
        import \"example.com/m/tax\"
        // tax.Version
        func main() { round := tax.Add; other.Version() }
        ",
    );
    assert_eq!(uses(&repo), ["shop/cart.py total 1?", "tax/rate.go Add 1?", "tax/rate.go round 1?"]);
}
