#[test]
fn the_committed_header_is_the_generated_one() {
    let generated = concat!(env!("OUT_DIR"), "/mufu.h");
    let [ours, committed] =
        [generated, "include/mufu.h"].map(|path| std::fs::read_to_string(path).unwrap());
    assert!(ours == committed, "run: cp {generated} bindings/c/include/");
}
