//! The drivers with which a porter checks a port.

use mufu::Rom;

use crate::folder::Folder;

/// One of each kind: one, two and three operands, 16 bits, and two results.
const NAMES: [&str; 5] =
    ["lg2.approx.f32", "mul.rz.f32", "fma.rn.f32", "tanh.approx.bf16", "__sincosf"];
const LG2: &str = "mufu_bits_ptx_lg2_approx_f32";

fn exported() -> Folder {
    Folder::with_unit(Rom::silicon(), &format!("--only {}", NAMES.join(",")))
}

/// `wrong` runs a port whose lg2 has one wrong bit, for one input of block 127.
fn check(folder: &Folder, right: &str, wrong: &str) {
    assert_eq!(
        folder.agrees_with_the_card(&format!("{right} --blocks 126..128"), &NAMES),
        [true; 5]
    );
    let command = format!("{wrong} --blocks 127..128 lg2.approx.f32 mul.rz.f32");
    assert_eq!(folder.agrees_with_the_card(&command, &NAMES[..2]), [false, true]);
    for blocks in ["5..5", "0..513", "1..2x"] {
        folder.assert_refused(&format!("{right} --blocks {blocks}"), "takes A..B");
    }
    folder.assert_refused(&format!("{right} logf"), "`logf` is none of: lg2.approx.f32");
}

#[test]
fn the_c_driver_gives_the_cards_digests_and_shows_a_wrong_port() {
    let folder = exported();
    let port = format!("#include \"mufu_bits.h\"\n#define {LG2}(x) ({LG2}(x) ^ (x == 0x3f812345))");
    folder.write("port.h", port);
    folder.succeed("cc -std=c99 -O2 -fopenmp mufu_digests.c -o right");
    folder.succeed("cc -O2 -DMUFU_PORT=\"port.h\" mufu_digests.c -o wrong");
    check(&folder, "./right", "./wrong");
    folder.assert_refused("./right --blocks", "takes A..B");
}

#[test]
fn the_wgsl_driver_gives_the_cards_digests_and_shows_a_wrong_port() {
    let folder = exported();
    let wrong = format!("fn {LG2}(x: u32) -> u32 {{ return right(x) ^ u32(x == 0x3f812345u); }}");
    folder.write("port.wgsl", folder.read("mufu_bits.wgsl").replace(LG2, "right") + &wrong);
    check(&folder, "python mufu_digests.py mufu_bits.wgsl", "python mufu_digests.py port.wgsl");
    folder.assert_refused("python mufu_digests.py absent.wgsl", "absent.wgsl");
}
