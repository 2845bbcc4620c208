//! The answers about symbols, on indexes in the styles of pyrefly and scip-go.

mod fixture;
mod probes;

use probe_answers::symbols::calls::{Calls, Direction, NoCalls};
use probe_answers::symbols::{Symbol, Wanted};
use probe_answers::{Answer, Error, View};
use probe_sdk::Confidence;
use probe_sdk::facts::Fact;
use probe_sdk::facts::symbols::{RelationKind, Role, SymbolKind, Symbols};
use scip::types::symbol_information::Kind;
use scip::types::{Occurrence, PositionEncoding, SingleLineRange, occurrence};

use crate::fixture::{Fixture, Style};
use crate::probes::{view, view_of_files};

fn snake() -> Fixture {
    let mut snake = Fixture::new(Style {
        prefix: "scip-python python shop 1.0",
        encoding: PositionEncoding::UnspecifiedPositionEncoding,
        width: |_| 1,
        index_file: "snake.scip",
    });
    snake.file(
        "shop/tax.snake",
        "
⟦def «add_tax = `shop.tax`/add_tax().»(«net = local 0»):
  «print > scip-python python stdlib 3.12 builtins/print().»('😀é'); return «cut > `shop.tax`/cut().»(«net > local 0»)⟧
⟦def «cut = `shop.tax`/cut().»(«net = local 1»): return mystery(«net > local 1»)⟧
",
    );
    snake.file(
        "shop/cart.snake",
        "
from shop.tax import «add_tax < `shop.tax`/add_tax().»
⟦class «Base = `shop.cart`/Base#»:
  ⟦def «__init__ = `shop.cart`/Base#__init__().»(): self.«sum ! `shop.cart`/Base#sum.» = 0⟧
  ⟦def «total = `shop.cart`/Base#total().»(): pass⟧⟧
⟦class «Cart = `shop.cart`/Cart#» extends «Base > `shop.cart`/Base#»:
  ⟦def «total = `shop.cart`/Cart#total().»():
    ⟦def «inner = local 0»(): return '😀😀' + «add_tax > `shop.tax`/add_tax().»(1)⟧
    super.«total > `shop.cart`/Base#total().»()⟧
  ⟦def «empty = `shop.cart`/Cart#empty().»(): return «Cart > `shop.cart`/Cart#»()⟧⟧
⟦def «pay = `shop.cart`/pay().»(base, loose): base.«total > `shop.cart`/Base#total().»(); loose.total(); [«add_tax > `shop.tax`/add_tax().»]⟧
«pay > `shop.cart`/pay().»()
",
    );
    snake.describe("`shop.cart`/Cart#", Kind::Class, &["`shop.cart`/Base#"]);
    snake.describe("`shop.cart`/Cart#total().", Kind::Method, &["`shop.cart`/Base#total()."]);
    snake.describe("`shop.cart`/Cart#empty().", Kind::StaticMethod, &[]);
    let inner = snake.describe("local 0", Kind::Function, &[]);
    inner.enclosing_symbol = "scip-python python shop 1.0 `shop.cart`/Cart#total().".to_owned();
    snake
}

fn gopher_style(index_file: &'static str) -> Style {
    Style {
        prefix: "scip-go gomod example.com/store v1",
        encoding: PositionEncoding::UTF8CodeUnitOffsetFromLineStart,
        width: char::len_utf8,
        index_file,
    }
}

/// `extension` chooses the probe that reads it.
fn gopher(extension: &str, index_file: &'static str) -> Fixture {
    let mut gopher = Fixture::new(gopher_style(index_file));
    gopher.file(
        &format!("store/disk.{extension}"),
        "
package «store = `example.com/store`/»
⟦type «Saver = `example.com/store`/Saver#» interface { ⟦«Save = `example.com/store`/Saver#Save.»()⟧ }⟧
⟦func (d Disk) «Save = `example.com/store`/Disk#Save().»() { /* größe 😀 */ «flush > `example.com/store`/flush(+1).»() }⟧
⟦func «flush = `example.com/store`/flush(+1).»() {}⟧
⟦func «Keep = `example.com/store`/Keep().»(s «Saver > `example.com/store`/Saver#») { \"é\"; s.«Save > `example.com/store`/Saver#Save.»() }⟧
",
    );
    gopher.describe("`example.com/store`/Saver#", Kind::Interface, &[]);
    gopher.describe("`example.com/store`/Saver#Save.", Kind::MethodSpecification, &[]);
    gopher.describe("`example.com/store`/Disk#Save().", Kind::Method, &["`example.com/store`/Saver#Save."]);
    gopher
}

fn both() -> View {
    view([snake(), gopher("gopher", "gopher.scip")])
}

fn symbol(text: &str) -> Symbol {
    Symbol::parse::<Error>(text, |file| Ok(file.to_owned())).unwrap()
}

/// Each position, with the declaration around it.
fn located(view: &View, wanted: Wanted, asked: &str) -> Vec<String> {
    let locations = view.locate(symbol(asked), wanted, true).unwrap().body.locations;
    let lines = locations.into_iter().map(|own| format!("{} {}", own.position, own.within.unwrap_or_default()));
    lines.map(|line| line.trim_end().to_owned()).collect()
}

fn calls(view: &View, direction: Direction, asked: &str, depth: usize) -> Answer<Calls> {
    view.calls(symbol(asked), direction, depth).unwrap()
}

fn lines(answer: &Answer<Calls>) -> Vec<String> {
    let mut lines = Vec::new();
    for call in &answer.body.calls {
        let caller = call.caller.as_deref().unwrap_or("top");
        let through = call.through.as_ref().map(|name| format!(" through {name}")).unwrap_or_default();
        let as_value = if call.as_value { " as a value" } else { "" };
        lines.push(format!("{} {caller} -> {}{through}{as_value}", call.position, call.callee));
    }
    lines
}

fn codes<T>(answer: &Answer<T>) -> Vec<&str> {
    answer.unseen.iter().map(|spot| spot.code.as_str()).collect()
}

#[test]
fn definitions_and_references_count_characters_whatever_the_indexer_counts() {
    let view = both();
    assert_eq!(located(&view, Wanted::Definitions, "add_tax"), ["shop/tax.snake:1:5"]);
    assert_eq!(
        located(&view, Wanted::References, "add_tax"),
        ["shop/cart.snake:1:22", "shop/cart.snake:7:32 Cart.total", "shop/cart.snake:10:53 pay"]
    );
    assert_eq!(located(&view, Wanted::Definitions, "shop/tax.snake:2:23"), ["shop/tax.snake:3:5"]);
    assert_eq!(located(&view, Wanted::References, "flush"), ["store/disk.gopher:3:38 Disk.Save"]);
    assert_eq!(located(&view, Wanted::Definitions, "store/disk.gopher:5:29"), ["store/disk.gopher:2:24"]);
    // The other file has a `local 0` too.
    assert_eq!(located(&view, Wanted::References, "shop/tax.snake:1:13"), ["shop/tax.snake:2:27 add_tax"]);
}

#[test]
fn a_name_is_looked_up_below_its_module() {
    let view = both();
    let locate = |asked| view.locate(symbol(asked), Wanted::Definitions, true);
    assert_eq!(located(&view, Wanted::Definitions, "Disk.Save"), ["store/disk.gopher:3:15"]);
    assert!(matches!(locate("total"), Err(Error::AmbiguousSymbol { count: 2, .. })));
    assert!(locate("add_taxes").unwrap_err().to_string().contains("did you mean add_tax?"));
    assert!(locate("print").unwrap().unseen[0].message.ends_with("but in the package stdlib"));
    assert!(matches!(locate("mystery"), Err(Error::UnknownSymbol { .. })));
}

#[test]
fn callers_follow_enclosing_ranges_and_relationships() {
    let view = both();
    let answer = calls(&view, Direction::Callers, "add_tax", 3);
    assert_eq!(
        lines(&answer),
        [
            "shop/cart.snake:7:32 Cart.total -> add_tax",
            "shop/cart.snake:10:53 pay -> add_tax as a value",
            "shop/cart.snake:10:28 pay -> Cart.total through Base.total",
            "shop/cart.snake:11:1 top -> pay",
        ]
    );
    assert_eq!(codes(&answer), ["possible-use"]);
    assert_eq!(answer.body.calls[3].text, "pay()");

    let answer = calls(&view, Direction::Callers, "flush", 2);
    assert_eq!(
        lines(&answer),
        ["store/disk.gopher:3:38 Disk.Save -> flush", "store/disk.gopher:5:29 Keep -> Disk.Save through Saver.Save"]
    );
    assert_eq!(answer.confidence, Confidence::High);

    let constructions = lines(&calls(&view, Direction::Callers, "Base.__init__", 1));
    assert_eq!(constructions, ["shop/cart.snake:9:23 Cart.empty -> Base.__init__ through Cart"]);
}

#[test]
fn callees_name_what_is_outside_and_what_is_unresolved() {
    let view = both();
    let answer = calls(&view, Direction::Callees, "add_tax", 2);
    assert_eq!(lines(&answer), ["shop/tax.snake:2:23 add_tax -> cut"]);
    assert_eq!(answer.body.outside, ["print"]);
    assert!(answer.unseen[0].message.starts_with("`cut` also calls mystery,"));
    assert_eq!(lines(&calls(&view, Direction::Callees, "Keep", 1)), ["store/disk.gopher:5:29 Keep -> Saver.Save"]);
}

#[test]
fn an_index_without_roles_gives_references_but_no_calls() {
    let view = view([gopher("mute", "mute.scip")]);
    assert_eq!(located(&view, Wanted::References, "flush"), ["store/disk.mute:3:38 Disk.Save"]);
    for direction in [Direction::Callers, Direction::Callees] {
        assert!(matches!(view.calls(symbol("flush"), direction, 1), Err(Error::NoCalls(NoCalls::NoRoles { .. }))));
    }
}

#[test]
fn an_index_without_enclosing_ranges_does_not_claim_to_know_who_calls() {
    let mut fixture = gopher("gopher", "gopher.scip");
    for occurrence in &mut fixture.index.documents[0].occurrences {
        occurrence.enclosing_range.clear();
    }
    let view = view([fixture]);
    let answer = calls(&view, Direction::Callers, "flush", 2);
    assert_eq!((answer.total, answer.confidence, codes(&answer)), (1, Confidence::Medium, vec!["caller-unknown"]));
    assert!(matches!(view.calls(symbol("Keep"), Direction::Callees, 1), Err(Error::NoCalls(NoCalls::NoBody { .. }))));
}

#[test]
fn kinds_containers_relations_and_roles_are_data_and_survive_merging_and_storing() {
    let symbols = Symbols::from_bytes(&both().all::<Symbols>().unwrap().to_bytes()).unwrap();
    let named = |name: &str| symbols.ids().find(|&id| symbols.full_name(id) == name).unwrap();
    let outwards = symbols.outwards(named("inner")).map(|(_, symbol)| (symbol.name, symbol.kind));
    assert_eq!(
        Vec::from_iter(outwards),
        [
            ("inner", SymbolKind::Function),
            ("total", SymbolKind::Method),
            ("Cart", SymbolKind::Class),
            ("shop.cart", SymbolKind::Module),
            ("shop", SymbolKind::Package)
        ]
    );
    assert_eq!(["Cart.empty", "Cart.total"].map(|name| symbols.get(named(name)).is_static), [true, false]);

    let bases = |name| Vec::from_iter(symbols.bases_of(named(name)).map(|own| (own.kind, symbols.full_name(own.base))));
    assert_eq!(bases("Cart"), [(RelationKind::Implements, "Base".to_owned())]);
    assert_eq!(bases("Disk.Save"), [(RelationKind::Overrides, "Saver.Save".to_owned())]);

    let occurrences = symbols.files()[0].occurrences();
    let roles = |name| Vec::from_iter(occurrences.iter().filter(|own| own.symbol == named(name)).map(|own| own.role));
    assert_eq!(roles("add_tax"), [Role::Import, Role::Call, Role::Read]);
    assert_eq!(roles("Base.sum"), [Role::Write]);
}

#[test]
fn the_sound_parts_of_a_faulty_index_are_kept() {
    let mut fixture = Fixture::new(gopher_style("gopher.scip"));
    fixture.file("a.gopher", "é «one = p/one().» «odd = not a symbol» «self = local 0» «two > p/one().»");
    fixture.describe("local 0", Kind::Variable, &[]).enclosing_symbol = "local 0".to_owned();
    let document = &mut fixture.index.documents[0];
    let reference = document.occurrences.pop().unwrap();
    for range in [vec![], vec![-1, 0, 1], vec![7, 0, 1], vec![0, 1, 2, 3, 4]] {
        document.occurrences.push(Occurrence { range, ..reference.clone() });
    }
    let range = SingleLineRange { line: 0, start_character: 16, end_character: i32::MAX, ..Default::default() };
    let typed_range = Some(occurrence::Typed_range::SingleLineRange(range));
    document.occurrences.push(Occurrence { range: Vec::new(), typed_range, ..reference });
    let outside = scip::types::Document { relative_path: "../b.gopher".to_owned(), ..document.clone() };
    fixture.index.documents.push(outside);

    let view = view([fixture]);
    assert_eq!(located(&view, Wanted::References, "one"), ["a.gopher:1:16"]);
    assert_eq!(located(&view, Wanted::Definitions, "a.gopher:1:7"), ["a.gopher:1:7"]);
    assert_eq!(located(&view, Wanted::Definitions, "a.gopher:1:11"), ["a.gopher:1:11"]);
}

#[test]
fn the_files_of_a_provider_that_fails_are_blind_spots_where_they_have_the_name() {
    let mut files = gopher("gopher", "gopher.scip").into_files();
    files.push(("snake.scip".to_owned(), b"\x12\xff".to_vec()));
    files.push(("a.snake".to_owned(), b"flush()".to_vec()));
    files.push(("b.snake".to_owned(), b"flushed()".to_vec()));
    let answer = calls(&view_of_files(files), Direction::Callers, "flush", 1);
    assert_eq!((answer.total, answer.confidence, codes(&answer)), (1, Confidence::Medium, vec!["possible-use"]));
}
