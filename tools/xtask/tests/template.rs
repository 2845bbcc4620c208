//! Compiles and runs the template, which is also the code in docs/writing-a-probe.md.

#[expect(unreachable_pub, reason = "the template is the root of a library")]
#[path = "../template/lib.rs"]
mod probe_marker_count;

include!("../template/test.rs");

#[test]
fn the_guide_shows_the_template() {
    let guide = include_str!("../../../docs/writing-a-probe.md");
    let library = include_str!("../template/lib.rs");
    let test = include_str!("../template/test.rs");
    assert!(library.lines().count() < 40);
    let blocks: Vec<&str> = guide.split("```rust\n").skip(1).map(|block| block.split("```").next().unwrap()).collect();
    assert_eq!(blocks, [library, test]);
}
