//! The RTL, under Icarus Verilog, Verilator and Yosys.

use mufu::Rom;

use crate::folder::{Folder, wild_rom};

const BENCH: &str = "mufu_unit_tb.sv mufu_unit.sv mufu_turns.sv";
const VECTORS: &str = "mufu_unit_vectors.hex";

#[track_caller]
fn assert_fails(folder: &Folder, command: &str, reason: &str) {
    let (status, printed) = folder.run(command);
    assert!(
        status != Some(0) && printed.contains(reason) && !printed.contains("PASS"),
        "{printed}"
    );
}

/// The bench passes; and fails if its vectors are wrong, cut short, empty or missing.
fn check_bench(folder: &Folder, command: &str) {
    let vectors = folder.read(VECTORS);
    let passed = format!("PASS: {} vectors", vectors.lines().count());
    assert!(folder.succeed(command).contains(&passed));

    let (_, rest) = vectors.split_once('\n').unwrap();
    for (first_line, reason) in [
        ("6 00000000 3f800001 00000000\n", "op 6 of 00000000 gives"),
        ("0 00000000 7f800000 00000001\n", "00000000 in turns gives"),
        ("", "vectors, not"),
    ] {
        folder.write(VECTORS, format!("{first_line}{rest}"));
        assert_fails(folder, command, reason);
    }
    folder.write(VECTORS, "");
    assert_fails(folder, command, "has 0 vectors");
    std::fs::remove_file(folder.path(VECTORS)).unwrap();
    assert_fails(folder, command, "is missing");
}

#[test]
fn the_bench_checks_the_unit_under_icarus() {
    for rom in [Rom::silicon(), &wild_rom()] {
        let folder = Folder::with_unit(rom, "--format sv");
        assert_eq!(folder.succeed(&format!("iverilog -g2012 -o bench {BENCH}")), "");
        check_bench(&folder, "vvp bench");
    }
}

#[test]
fn the_bench_checks_the_unit_under_verilator() {
    let folder = Folder::with_unit(Rom::silicon(), "--format sv");
    folder.succeed(&format!("verilator --binary -Wall -MAKEFLAGS OPT_FAST=-O0 {BENCH}"));
    check_bench(&folder, "obj_dir/Vmufu_unit_tb");
}

#[test]
fn every_module_is_clean_with_any_rom() {
    for rom in [Rom::silicon(), &wild_rom()] {
        let folder = Folder::with_unit(rom, "--format sv");
        for files in ["mufu_unit.sv", "mufu_turns.sv", "mufu_sweep.sv mufu_unit.sv"] {
            assert_eq!(folder.succeed(&format!("verilator --lint-only -Wall {files}")), "");
            assert!(!folder.read(files.split(' ').next().unwrap()).contains("lint_off"));
        }
    }
}

#[test]
fn the_sweep_gives_the_cards_digests() {
    let folder = Folder::with_unit(Rom::silicon(), "--format sv");
    folder.succeed(
        "verilator --cc --exe --build -O3 --inline-mult 0 -MAKEFLAGS OPT_FAST=-O2 \
         mufu_sweep.sv mufu_unit.sv mufu_sweep.cpp",
    );
    let names = ["RCP", "RSQ", "SQRT", "EX2", "LG2", "SIN", "COS", "TANH"]
        .map(|instruction| format!("MUFU.{instruction}"));
    let names = names.each_ref().map(String::as_str);
    // [1/2, 2) reads every row but some of tanh's. (-1/2, -1/4] has the negations.
    for blocks in ["126..128", "381..382"] {
        let command = format!("obj_dir/Vmufu_sweep {blocks}");
        assert_eq!(folder.agrees_with_the_card(&command, &names), [true; 8], "{blocks}");
    }
    folder.assert_refused("obj_dir/Vmufu_sweep 0..513", "usage");
}

#[test]
fn the_unit_has_at_most_18000_cells() {
    let folder = Folder::with_unit(Rom::silicon(), "--format sv");
    folder.write("script.ys", "read_verilog -sv mufu_unit.sv; synth -flatten; check -assert; stat");
    let log = folder.succeed("yosys script.ys");
    let (_, count) = log.rsplit_once("Number of cells:").unwrap();
    let cells: u32 = count.split_whitespace().next().unwrap().parse().unwrap();
    assert!((5_000..=18_000).contains(&cells), "{cells} cells");
    assert!(!count.contains("DLATCH") && !count.contains("$mem"), "{count}");
}
