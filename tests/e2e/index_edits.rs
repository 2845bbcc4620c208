//! After any edits, the Python and Go indexes equal cold ones.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::support::Sandbox;

/// Each `«one¦another»` is a choice. Most change a type that another file infers, or where a member comes from.
const PYTHON: [(&str, &str); 10] = [
    ("listed.py", "from shop.kinds import things\nthings[0].size\n"),
    ("named.py", "from shop.kinds import Maker\ngetattr(Maker(), 'make_one')().size\n"),
    ("shop/__init__.py", "«¦from shop.kinds import Large as Small\n¦from .values import *\n»"),
    (
        "shop/kinds.py",
        "«¦# a comment\n»class Small:\n    «size = 1¦def size(self): return Large()»\n\
         class Large«¦(Small)»:\n    def __init__(self):\n        self.«size¦weight» = «2¦Small()»\n\
         things = []\nadded = things.append(«Small¦Large»())\n\
         class Maker:\n    def make_one(self) -> «Small¦Large»: ...\n\
         «¦__all__ = ['Small']\n»",
    ),
    (
        "shop/values.py",
        "from shop.kinds import Large, Small\nbox = «Small()¦Large()¦[Small(), Large()][0]»\n\
         def make(flag=False)«¦ -> Large»:\n    «¦local = Small()\n    »return «box¦Small()¦Small() if flag else Large()»\n\
         def wrap(given):\n    return «given¦make»\n«¦@wrap\n»def wrapped() -> Small: ...\n",
    ),
    ("shop/other.py", "class Other:\n    size = None\n«box¦unrelated» = Other()\n"),
    (
        "shop/barrel.py",
        "from shop.«values¦other» import *\nfrom .kinds import «Small¦Large» as Thing\n«¦box = Thing()\n»",
    ),
    (
        "shop/middle.py",
        "from shop.barrel import Thing, box\nimport shop.values as values\n«¦from shop.use import last\n»\
         held = {'inner': «box¦values.make()¦values.wrapped()»}\nclass Child(Thing):\n    «pass¦size = 5»\n",
    ),
    (
        "shop/use.py",
        "import shop\nfrom shop.middle import Child, held\nfrom shop.values import make, wrapped\n\
         a, b, c = held['inner'].size, Child().size, make().size\nd, e = wrapped().size, shop.Small().size\n\
         last = «shop.box.size¦Child().weight.size»\n",
    ),
    ("alone.py", "def alone(): return «1¦2»\n"),
];

const GO: [(&str, &str); 8] = [
    ("go.mod", "module example.com/shop\n\ngo 1.22\n"),
    (
        "kinds/kinds.go",
        "package kinds\n«¦// A comment.\n»type Small struct{ «Size¦Weight» int }\n\
         type Large struct{ «Size string¦Small¦*Small» }\ntype Either = «Small¦Large»\n\
         func («Small¦Large») Load(«¦count int») { «¦println()» }\n",
    ),
    ("kinds/more_windows.go", "package kinds\nfunc (Large) «Open¦Close»() Small { return Small{} }\n"),
    ("kinds/kinds_test.go", "package kinds\nvar tested = «Large¦Either»{}.Size\n"),
    (
        "values/values.go",
        "package values\nimport \"example.com/shop/kinds\"\nvar Box = «kinds.Small{}¦kinds.Large{}¦Make()»\n\
         func Make() (made kinds.«Small¦Either») { «¦made.Size++; »return }\n\
         type Loader interface{ «Load()¦Load(int)¦Close() kinds.Small» }\n",
    ),
    (
        "middle/middle.go",
        "package middle\nimport «¦values »\"example.com/shop/values\"\nvar Held = values.«Box¦Make()»\n\
         func Same[T any](given T) «T¦*T» { panic(0) }\nvar Any values.Loader\n",
    ),
    (
        "use/use.go",
        "package use\nimport \"example.com/shop/middle\"\n\
         func use() { println(middle.Held.Size, middle.Same(middle.Held).«Size¦Weight»); middle.Any.Load() }\n",
    ),
    ("alone/alone.go", "package alone\nfunc alone() int { return «1¦2» }\n"),
];

/// A stretch of a file's text, with the forms that it can take.
struct Part {
    file: &'static str,
    forms: Vec<&'static str>,
    chosen: usize,
}

fn parts(templates: &[(&'static str, &'static str)], start: &[Index]) -> Vec<Part> {
    let texts = templates.iter().flat_map(|&(file, text)| text.split(['«', '»']).map(move |part| (file, part)));
    let part = |((file, text), start): ((&'static str, &'static str), &Index)| {
        let forms: Vec<&str> = text.split('¦').collect();
        Part { file, chosen: start.index(forms.len()), forms }
    };
    texts.zip(start.iter().cycle()).map(part).collect()
}

/// Changes one choice at a time, and compares the probe's outputs with cold ones. Returns how many units were reused.
pub(crate) fn edit_and_compare(
    repo: &Sandbox,
    id: &str,
    templates: &[(&'static str, &'static str)],
    start: &[Index],
    edits: &[(Index, Index)],
) -> u64 {
    let mut parts = parts(templates, start);
    let mut reused = 0;
    let choices: Vec<usize> = (0..parts.len()).filter(|&part| parts[part].forms.len() > 1).collect();
    for (choice, form) in edits {
        let part = &mut parts[*choice.get(&choices)];
        part.chosen = (part.chosen + 1 + form.index(part.forms.len() - 1)) % part.forms.len();
        let edit = format!("{}: form {} of {:?}", part.file, part.chosen, part.forms);
        for own in parts.chunk_by(|left, right| left.file == right.file) {
            repo.write(own[0].file, own.iter().map(|part| part.forms[part.chosen]).collect::<String>());
        }
        reused += repo.run(&format!("--probe {id} --strict")).of(id)["units"]["reused"].as_u64().unwrap_or(0);
        repo.run(&format!("--probe {id} --no-cache --out ../cold"));
        assert!(repo.outputs(".probe") == repo.outputs("../cold"), "{edit}");
    }
    reused
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2, rng_seed: RngSeed::Fixed(31), failure_persistence: None, max_shrink_iters: 0, ..ProptestConfig::default() })]

    #[test]
    fn python(start in prop::collection::vec(any::<Index>(), 100), edits in prop::collection::vec(any::<(Index, Index)>(), 25)) {
        let reused = edit_and_compare(&Sandbox::new("").with_pyrefly(), "python-index", &PYTHON, &start, &edits);
        assert!(reused > 50, "only {reused} documents were reused");
    }

    #[test]
    #[ignore = "needs go in PROBE_TEST_PEERS"]
    fn go(start in prop::collection::vec(any::<Index>(), 100), edits in prop::collection::vec(any::<(Index, Index)>(), 25)) {
        let reused = edit_and_compare(&Sandbox::new("").with_go(), "go-index", &GO, &start, &edits);
        assert!(reused > 50, "only {reused} documents were reused");
    }
}
