use probe_python::PythonDeclarations;
use probe_testkit::{Repo, outline};

#[test]
fn functions_classes_and_variables_have_signatures() {
    let text = r#"KEY = "hunter2"
KEY = "again"
app: App = create()

@app.get("/cart")
async def read(
    id: int,  # which
) -> Cart:
    """Reads a cart. And more."""
    local = 1

class Cart(Base):
    size: int = 0
    @property
    def total(self): ...
    def _round(self): ...

try:
    def fast(): ...
except ImportError:
    pass
if __name__ == "__main__":
    arguments = 1
"#;
    assert_eq!(
        outline::<PythonDeclarations>("a.py", text),
        [
            "1:1 Variable KEY* | KEY",
            "3:1 Variable app* | app: App = create(…)",
            "6:11 Function read* | @app.get(\"/cart\") async def read(id: int) -> Cart | Reads a cart.",
            "12:7 Class Cart* | class Cart(Base)",
            "13:5 Property Cart.size* | size: int",
            "15:9 Property Cart.total* | @property def total(self)",
            "16:9 Method Cart._round | def _round(self)",
            "19:9 Function fast* | def fast()",
        ]
    );
    Repo::new().file("a.py", text).assert_conforms::<PythonDeclarations>();
}

#[test]
fn a_mistake_or_deep_nesting_is_a_blind_spot_at_most() {
    let repo = Repo::new()
        .file("a.py", "def good(): ...\nprint 'old'\n")
        .file("deep.py", format!("x = 1{}\n", "+1".repeat(50_000)));
    let run = repo.run::<PythonDeclarations>();
    assert_eq!((run.slice.of("a.py").len(), run.slice.of("deep.py").len(), run.diagnostics[0].line), (1, 1, Some(2)));
}

#[test]
fn a_signature_keeps_the_strings_of_types_and_routes_and_no_others() {
    let text = r#"@app.get("/a", key="b")
def f(a: Literal["c"] = "c", b: Annotated["D", Field("e")] = f"{g['h']}", c=b"i", d="") -> "J": ...
class TestV1ToV2Migration(Base, key="k"): ...
"#;
    assert_eq!(
        outline::<PythonDeclarations>("a.py", text),
        [
            r#"2:5 Function f* | @app.get("/a", key="…") def f(a: Literal["c"] = "…", b: Annotated["D", Field("…")] = "…", c="…", d="") -> "J""#,
            r#"3:7 Class TestV1ToV2Migration* | class TestV1ToV2Migration(Base, key="…")"#,
        ]
    );
}
