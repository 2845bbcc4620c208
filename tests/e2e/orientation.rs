use crate::context::SHOP;
use crate::support::{Sandbox, with_each_indexer};

/// Each line up to the code that it quotes.
fn heads(repo: &Sandbox, question: &str) -> Vec<String> {
    let text = repo.probe(&format!("query {question}")).ok().stdout();
    text.lines().map(|line| line.split("  ").take(2).collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn an_outline_has_signatures_and_what_is_passed_on() {
    let repo = Sandbox::new(SHOP);
    let outline = |file: &str| repo.probe(&format!("query outline {file}")).ok();
    assert_eq!(outline("src/cart.ts").stdout(), "2-5  export class Cart\n3      total()\n4      clear()\n");
    assert_eq!(
        outline("src/index.ts").stdout(),
        "1  re-exports addTax from src/tax/rate.ts\n2  re-exports Cart from src/cart.ts\n"
    );
    outline("README.md").says(&["no probe reads the declarations of .md files"]);
}

#[test]
fn a_search_takes_any_casing_in_any_language_and_ranks_by_use() {
    let repo = Sandbox::new(SHOP);
    repo.write("a/lone.py", "def add_tax(): ...\ndef syntax(): ...\n");
    repo.write(
        "a/lone.go",
        "package a\n\n// Levy works out the taxes to add.\nfunc Levy() {}\nfunc AddSalesTax() {}\n",
    );
    let expected =
        ["src/tax/rate.ts:2:17 addTax", "a/lone.py:1:5 add_tax", "a/lone.go:5:6 AddSalesTax", "a/lone.go:4:6 Levy"];
    for words in ["add tax", "ADD_TAX", "addTax"] {
        assert_eq!(heads(&repo, &format!("search {words}")), expected, "{words}");
    }
    assert_eq!(heads(&repo, "search total cart")[0], "src/cart.ts:3:3 Cart.total");
    assert_eq!(heads(&repo, "search add tax somehow")[0], expected[0]);
    repo.probe("query search tax somehow").ok().says(&["no declaration has all the words"]);
    repo.probe("query search nowhere").exits(1);
    repo.probe("query search _").exits(2).says(&["no word"]);
}

#[test]
fn owners_are_given_for_paths_and_for_what_a_change_reaches() {
    let repo = Sandbox::new(SHOP);
    assert_eq!(
        repo.words("query owners src/tax README.md"),
        "src/tax/rate.ts  @shop/finance README.md        @shop/all"
    );
    let planned = repo.probe("query owners src/tax/new.ts --format json").ok().json();
    assert_eq!(
        (&planned["files"][0]["rules"][0]["line"], &planned["unseen"][0]["code"]),
        (&2.into(), &"no-such-file".into())
    );
    assert_eq!(repo.words("affected --owners src/tax/rate.ts"), "@shop/all @shop/finance");
    assert_eq!(repo.words("affected --owners src/cart.ts"), "@shop/all");
    repo.remove(".github/CODEOWNERS");
    repo.probe("query owners src/cart.ts").ok().says(&["there is no CODEOWNERS"]);
}

#[test]
fn importers_and_imports_take_a_folder() {
    let repo = Sandbox::new(SHOP);
    repo.write("src/tax/table.ts", "import './rate'; import 'lodash/fp'; import '../schema.gen';");
    repo.write("src/tax/zones.ts", "import 'lodash';");
    repo.append("src/cart.ts", "import './tax/zones';");
    let importers = repo.probe("query importers src/tax --format json").json();
    assert_eq!(
        (&importers["importers"][0]["line"], &importers["importers"][0]["other_lines"][0]),
        (&1.into(), &6.into())
    );
    assert_eq!(repo.words("query importers src/tax/"), "src/cart.ts src/index.ts");
    assert_eq!(repo.words("query importers src/tax --depth all"), "src/cart.ts src/index.ts src/cart.test.ts");
    let imports = repo.probe("query imports src/tax --format json").ok().json();
    let rows =
        imports["imports"].as_array().unwrap().iter().map(|row| format!("{} {}", row["specifier"], row["files"]));
    assert_eq!(Vec::from_iter(rows), ["\"lodash/fp\" 2", "\"../schema.gen\" 1"]);
}

const CALLS: &str = "
    -- tax.ts
    export function addTax(net: number) { return round(net) + Math.abs(net); }
    function round(net: number) { return net; }
    export const cached = memo(addTax);
    function memo<T>(inner: T) { return inner; }
    -- cart.ts
    import { addTax as levy, cached } from './tax';
    export interface Priced { total(): number }
    export class Cart implements Priced {
      constructor() { cached(1); }
      total() { const é = '😀'; return levy(1); }
    }
    export type Levy = typeof levy;
    export const all = (nets: number[]) => nets.map(levy);
    -- shop.ts
    import { Cart, Priced } from './cart';
    export function checkout(priced: Priced, loose: any) { loose.total(); return priced.total(); }
    checkout(new Cart(), 1);
    function addTaxes() {} // addTax()
";

#[test]
fn callers_and_callees_are_the_compilers() {
    for repo in with_each_indexer(CALLS) {
        assert_eq!(
            heads(&repo, "callers addTax"),
            [
                "cart.ts:4:19 Cart.constructor (through cached)",
                "cart.ts:5:35 Cart.total",
                "cart.ts:8:49 all (as a value)",
                "tax.ts:3:28 cached (as a value)"
            ]
        );
        assert_eq!(
            heads(&repo, "callers round --depth all")[5..],
            [
                "shop.ts:2:85 checkout -> Cart.total (depth 3, through Priced.total)",
                "shop.ts:3:14 (top level) -> Cart.constructor (depth 3)",
                "shop.ts:3:1 (top level) -> checkout (depth 4)",
                "shop.ts:2:62 possible",
            ]
        );
        assert_eq!(heads(&repo, "callers Cart"), ["shop.ts:3:14 (top level)"]);
        repo.probe("query callers Cart.total").ok().says(&["shop.ts:2: this may use it"]);
        assert_eq!(heads(&repo, "callees Cart.total --depth 2"), ["tax.ts:1:17 addTax", "tax.ts:2:10 round (depth 2)"]);
        repo.probe("query callees addTax").ok().says(&["outside the repository", "abs"]);
        assert!(repo.probe("query refs round").ok().stdout().ends_with("(in addTax)\n"));
    }
    Sandbox::new(CALLS).probe("query callers addTax").ok().says(&["only possible", "--install-tools"]);
}

#[test]
fn calls_are_followed_through_destructuring_inheritance_and_commonjs() {
    let repo = Sandbox::new(
        "
        -- hooks.ts
        export const api = { load() {} };
        export function useThing() { function refresh() {} return { refresh }; }
        export function view() { const { load } = api, { refresh } = useThing(); load(); refresh(); }
        -- classes.ts
        export class Base { constructor() {} run() {} static make() {} }
        export class Kid extends Base { constructor() { super(); } run() { super.run(); } }
        export class Other extends Base { run() {} }
        new Other(); Base.make();
        -- actions.ts
        interface Action { perform(): void }
        const register = <T extends object>(action: T) => action;
        export const copy = register({ perform() {} });
        export const run = (action: Action) => action.perform();
        -- old.js
        exports.ex = function () {};
        -- whole.js
        module.exports = function single() {};
        -- user.js
        const { ex } = require('./old');
        function user() { ex(); }
        ",
    )
    .with_indexer();
    assert_eq!(heads(&repo, "callers api.load"), ["hooks.ts:3:74 view"]);
    assert_eq!(heads(&repo, "callers hooks.ts:2:39"), ["hooks.ts:2:61 useThing (as a value)", "hooks.ts:3:82 view"]);
    assert_eq!(
        heads(&repo, "callees view"),
        ["hooks.ts:2:17 useThing", "hooks.ts:1:22 api.load", "hooks.ts:2:39 refresh"]
    );

    let constructions = ["classes.ts:2:49 Kid.constructor", "classes.ts:4:5 (top level) (through Other)"];
    assert_eq!([heads(&repo, "callers Base"), heads(&repo, "callers Base.constructor")], [constructions; 2]);
    assert_eq!(heads(&repo, "callees Kid.constructor"), ["classes.ts:1:14 Base"]);
    assert_eq!(
        [heads(&repo, "callers Base.run"), heads(&repo, "callers Other.run")],
        [vec!["classes.ts:2:74 Kid.run"], vec![]]
    );

    repo.probe("query callers copy.perform").ok().says(&["actions.ts:4: this may use it"]);
    assert_eq!(heads(&repo, "callers ex"), ["user.js:2:19 user"]);
    repo.probe("query callers single").ok().says(&["it is assigned to another object"]);
}

#[test]
fn an_ambiguous_name_is_reported_before_any_index_is_built() {
    let repo = Sandbox::new(CALLS).with_indexer();
    repo.write("other.ts", "function round() {}\nexport const keys = { checkout() {} };\nclass Bag { total() {} }");
    for question in ["def round", "refs round", "callers round", "callees round"] {
        repo.probe(&format!("query {question}")).exits(2).says(&["other.ts:1:10  round", "tax.ts:2:10  round"]);
    }
    repo.probe("query callers total").exits(2).says(&["Bag.total", "Cart.total"]);
    assert!(!repo.root.join(".probe/slices/scip-index.json").exists());
    assert_eq!(heads(&repo, "callers checkout"), ["shop.ts:3:1 (top level)"]);
    repo.write("script.js", "exports.addTax = function () {};");
    assert!(heads(&repo, "def addTax")[0].starts_with("tax.ts:1:17"));
}
