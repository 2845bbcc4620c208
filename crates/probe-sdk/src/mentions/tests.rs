use super::*;

fn written(text: &str, quoting: Quoting) -> Vec<String> {
    let shown = |path: WrittenPath<'_>| path.parts.join("/") + if path.is_folder { "/" } else { "" };
    paths(text, quoting).into_iter().map(shown).collect()
}

#[test]
fn a_source_file_names_paths_in_its_strings() {
    for (code, expected) in [
        ("read('a.txt', response.json)", &["a.txt"][..]),
        ("run(\"tool build main.c --fast\")", &["main.c"]),
        ("join(root, 'src', \"lib\", 'a.c')", &["src/lib/a.c"]),
        ("ROOT / 'data' / 'a.csv'", &["data/a.csv"]),
        ("['a.c', 'b.c']", &["a.c", "b.c"]),
        ("`${folder}/a.c ${user.name}`", &["/a.c"]),
        ("load(`jobs/${name}.c`); glob('pages/**/*.c')", &["jobs/", "pages/"]),
        ("open('pages/[id].c')", &["pages/[id].c"]),
        ("open('LICENSE', 'r'); join(__dirname, '..', 'src'); ROOT / 'data'", &["LICENSE", "../src", "data"]),
        ("greet('you', 'me'); redirect(to, 'home')", &[]),
        ("import a from './a.c'; get('https://host/a.c'); <p>1.5</p>", &[]),
    ] {
        assert_eq!(written(code, Quoting::Source), expected, "{code}");
    }
}

#[test]
fn any_other_file_names_paths_anywhere() {
    let text = "run: sh $HOME/bin/a.sh [b.c]\rimport x from './é.c'. self.save() site.wsgi:app";
    assert_eq!(written(text, Quoting::Free), ["$HOME/bin/a.sh", "b.c", "./é.c", "site.wsgi"]);
    let text = "run ${DIR}a.c ${name}.b.c %~dp0d.c src/seed* LICENSE* *.c \\\n  -- e.c";
    assert_eq!(written(text, Quoting::Free), ["a.c", "d.c", "src/", "*.c", "e.c"]);
}

#[test]
fn comments_are_left_out_and_directives_are_not() {
    let text = "# see a.c\n  // b.c\n/**\n * c.c\n */ d.c\n<!-- e.c\n-->\n#include \"f.h\"\n//go:embed g.txt\n\
                // #include <h.h>\n# include \"i.h\"\n/* never closed\nj.c";
    assert_eq!(written(text, Quoting::Free), ["d.c", "f.h", "g.txt", "h.h", "i.h", "j.c"]);
}

#[test]
fn an_unknown_file_may_be_code() {
    let kinds = ["a/b.peggy", "Justfile", "a.YML", "docs/a.md", "a/.gitignore", "a.PNG"].map(Content::of);
    assert_eq!(kinds, [Content::Code, Content::Code, Content::Data, Content::Prose, Content::Prose, Content::Binary]);
    assert_eq!(["addTax", "add_tax", "Cart", "__init__", "URL"].map(is_compound), [true, true, false, false, false]);
}
