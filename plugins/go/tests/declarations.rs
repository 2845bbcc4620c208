use probe_go::GoDeclarations;
use probe_testkit::{Repo, outline};

#[test]
fn functions_types_and_variables_have_signatures() {
    let text = "package cart

// Total adds up. And more.
//
//go:noinline
func (c *Cart[T]) Total(tax bool) (int, error) {
\treturn 1, nil
}

func raw() string {
\treturn `
}
func Fake() {
`
}

type Cart[T any] struct {
\tsync.Mutex
\tA, b int `json:\"a\"`
}

type (
\t// Sizer has a size.
\tSizer interface{ Size() int }
\tID = string
)

const key = \"hunter2\"

var (
\tMax, _ int
)
";
    assert_eq!(
        outline::<GoDeclarations>("a.go", text),
        [
            "6:19 Method Cart.Total* | func (c *Cart[T]) Total(tax bool) (int, error) | Total adds up.",
            "10:6 Function raw | func raw() string",
            "17:6 Class Cart* | type Cart[T any] struct",
            "18:7 Property Cart.Mutex* | sync.Mutex",
            "19:2 Property Cart.A* | A int",
            "19:5 Property Cart.b | b int",
            "24:2 Interface Sizer* | type Sizer interface | Sizer has a size.",
            "24:19 Method Sizer.Size* | Size() int",
            "25:2 Type ID* | type ID = string",
            "28:7 Variable key | const key",
            "31:2 Variable Max* | var Max int",
        ]
    );
    Repo::new().file("a.go", text).assert_conforms::<GoDeclarations>();
    let broken = Repo::new().file("a.go", "package a\n\nfunc Good() {}\n\nfunc (\n").run::<GoDeclarations>();
    assert_eq!((broken.slice.of("a.go").len(), broken.diagnostics[0].line), (1, Some(5)));
}
