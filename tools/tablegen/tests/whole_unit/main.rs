//! `tablegen export unit`: what it writes is compiled, run and compared with the model or the card.

mod cases;
mod drivers;
mod folder;
mod rtl;
mod source;

use folder::Folder;

#[test]
fn formats_choose_the_files() {
    let folder = Folder::new();
    let files = |options: &str| {
        let printed = folder.succeed(&format!("tablegen export unit --out out --json {options}"));
        serde_json::from_str::<serde_json::Value>(&printed).unwrap()["files"].take()
    };
    assert_eq!(
        files("--format wgsl,wgsl"),
        serde_json::json!(["out/mufu_bits.wgsl", "out/mufu_digests.py"])
    );
    assert_eq!(files("--format c"), serde_json::json!(["out/mufu_bits.h", "out/mufu_digests.c"]));
    assert_eq!(files("").as_array().unwrap().len(), 10);
}

#[test]
fn bad_requests_are_refused_and_write_nothing() {
    let folder = Folder::new();
    folder.write("short.csv", "table,row,a0,a1,a2\nsin,0,0,25737,-14\n");
    for (arguments, reason) in [
        ("unit --format c,hex", "the unit has no format hex; it has c, wgsl, sv"),
        ("sin --format wgsl", "a table has no format wgsl"),
        ("unit --only __expff", "the nearest are __expf"),
        ("unit --only expf", "CUDA's library function"),
        ("unit --only rcp.approx.ftz.f64", "only f32, f16 and bf16"),
        ("unit --only sin --format sv", "sv always has all eight"),
        ("unit --rom short.csv", "sin row 1 is missing"),
        ("unit --rom absent.csv", "absent.csv"),
        ("sin --rom short.csv", "for the whole unit"),
        ("sin --only sin", "for the whole unit"),
        ("units", "`unit` is the whole unit"),
    ] {
        folder.assert_refused(&format!("tablegen export {arguments} --out out"), reason);
        assert!(!folder.path("out").exists(), "{arguments}");
    }
}

#[test]
fn a_design_in_a_file_called_unit_is_still_exported() {
    let folder = Folder::new();
    folder.succeed("tablegen export sin --format json --out .");
    folder.write("unit", folder.read("sin.json"));
    assert!(folder.succeed("tablegen export unit --out .").contains("sin_interpolator.sv"));
    folder.write("unit", "any other file");
    assert!(folder.succeed("tablegen export unit --out .").contains("mufu_unit.sv"));
}
