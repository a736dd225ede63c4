//! The `tablegen` program: its own tables, and designs of tables.

use std::fs;

use serde_json::Value;

use crate::folder::{Folder, number};

#[test]
fn generating_works_anywhere_and_check_sees_a_change() {
    let folder = Folder::new();
    assert_eq!(folder.tablegen("--check").0, 2);
    assert_eq!(folder.tablegen("--out t --check").0, 1);
    assert!(!folder.0.path().join("t").exists());
    folder.json("--out t");
    assert_eq!(folder.read("t/rom.csv"), mufu::tables::ROM_CSV);
    assert_eq!(folder.tablegen("--out t --check").0, 0);

    folder.write(
        "t/adjustments.toml",
        &mufu::tables::ADJUSTMENTS_TOML.replace("row = 29", "row = 30"),
    );
    assert_eq!(folder.tablegen("--out t --check").0, 1);
    folder.write("t/spec.toml", &mufu::tables::SPEC_TOML.replace("version = 1", "version = 2"));
    assert!(folder.tablegen("--out t").1.contains("spec.toml: it has version 2"));
}

#[test]
fn designs_in_the_silicons_geometry_beat_it_and_load_as_roms() {
    let folder = Folder::new();
    // The silicon's good bits, and those of a plain local search.
    for (table, silicon, searched) in [
        ("rcp", 24.04, 24.04),
        ("rsq", 23.40, 23.40),
        ("sqrt", 23.08, 23.40),
        ("ex2", 22.52, 23.02),
        ("lg2", 22.58, 23.19),
        ("sin", 22.38, 22.51),
    ] {
        let found = folder.json(&format!("design {table}"));
        assert!((number(&found["silicon"]["good_bits"]) - silicon).abs() <= 0.01, "{found}");
        // The published figures are rounded to two places.
        assert!(number(&found["score"]["good_bits"]) >= searched - 0.005, "{found}");
        folder.json(&format!("export {table}.json --format csv --out ."));
        assert_ne!(
            &mufu_files::rom::parse(&folder.read(&format!("{table}.csv"))).unwrap(),
            mufu::Rom::silicon()
        );
    }
}

#[test]
fn the_sigmoid_is_within_one_ulp_and_runs_as_rtl_and_c() {
    let folder = Folder::new();
    let found = folder.json("design 1/(1+exp(-x)) --from -8 --to 8 --input-bits 24 --output-bits 20 --index-bits 8 --widths 23,15,9 --name sigmoid");
    assert_eq!(found["score"]["inputs"], 1 << 24);
    assert!(number(&found["score"]["largest_error"]) < 2_f64.powi(-20), "{found}");
    folder.assert_simulates("sigmoid.json", "sigmoid");
    assert!(folder.vectors("sigmoid").len() > 10_000);

    // The same bound, from the exported vectors and a sigmoid that tablegen had no part in.
    for line in folder.read("sigmoid_vectors.hex").lines() {
        let [x, y] = [&line[..8], &line[9..]].map(|word| i32::from_str_radix(word, 16).unwrap());
        let x = f64::from(x << 8 >> 8) / f64::from(1 << 20);
        assert!((f64::from(y) - f64::from(1 << 20) / (1.0 + (-x).exp())).abs() < 1.0, "{line}");
    }
}

#[test]
fn the_silicons_tables_run_as_rtl_and_c_and_a_wrong_vector_fails() {
    let folder = Folder::new();
    for table in ["rcp", "rsq", "sqrt", "ex2", "lg2", "tanh", "sin"] {
        folder.assert_simulates(table, table);
    }
    let vectors = folder.read("sin_vectors.hex");
    for line in vectors.lines() {
        let [x, y] = [&line[..8], &line[9..]].map(|word| u32::from_str_radix(word, 16).unwrap());
        assert_eq!(mufu::sass::sin(x as f32 / 33_554_432.0).to_bits(), y);
    }
    folder.write("sin_vectors.hex", &vectors.replacen("00000000 00000000", "00000000 00000001", 1));
    assert!(
        folder.simulate("sin").iter().all(|(status, text)| *status != 0 && text.contains("FAIL"))
    );
}

#[test]
fn pins_and_monotonicity_hold_where_they_would_not_by_themselves() {
    let folder = Folder::new();
    let command = "design tanh --input-bits 18 --index-bits 5 --output-bits 16 --widths 18,12,9 --round truncate";
    let first_result = || {
        folder.assert_simulates("tanh.json", "tanh");
        folder
            .read("tanh_vectors.hex")
            .lines()
            .find(|line| line.starts_with("00000000"))
            .unwrap()
            .to_owned()
    };
    assert!(number(&folder.json(command)["score"]["monotonicity_breaks"]) > 0.0);
    assert_ne!(first_result(), "00000000 00000000");
    assert_eq!(
        folder.json(&format!("{command} --monotonic --pin 0=0"))["score"]["monotonicity_breaks"],
        0
    );
    assert_eq!(first_result(), "00000000 00000000");
}

#[test]
fn lines_flat_spots_and_short_inputs_get_good_designs() {
    let folder = Folder::new();
    let score = |arguments: &str| folder.json(&format!("design {arguments}"))["score"].take();
    assert!(number(&score("x/3 --from 0 --to 1 --input-bits 12")["good_bits"]) > 24.0);
    assert_eq!(score("x^2 --from 0 --to 1 --input-bits 12")["exactly_rounded"], 1.0);
    for function in ["gelu", "x^3 --from -1 --to 1", "sqrt(x) --from 0 --to 1"] {
        assert_eq!(
            score(&format!("{function} --input-bits 16 --monotonic"))["monotonicity_breaks"],
            0
        );
    }
}

#[test]
fn a_target_gives_a_small_rom_and_a_plot() {
    let folder = Folder::new();
    let size = |bits: u32| {
        let score =
            &folder.json(&format!("design ex2 --input-bits 16 --target-bits {bits}"))["score"];
        assert!(number(&score["good_bits"]) >= bits.into());
        number(&score["rom_bits"])
    };
    assert!(size(10) < size(16) && size(16) <= 16.0 * 40.0);
    assert!(folder.read("ex2.svg").contains("ROM size (bits)"));
}

#[test]
fn a_bench_fails_without_its_vectors_in_both_simulators() {
    let folder = Folder::new();
    folder.json("design ex2 --input-bits 10 --index-bits 3");
    folder.assert_simulates("ex2.json", "ex2");
    let built =
        folder.run("verilator", "--binary -Wall --top-module ex2_tb ex2_interpolator.sv ex2_tb.sv");
    assert_eq!(built.0, 0, "{}", built.1);
    // Verilator aborts at a $fatal, which a shell turns into a status.
    folder.write("verilated.sh", "obj_dir/Vex2_tb; exit $?");
    let benches = || [folder.run("vvp", "bench"), folder.run("sh", "verilated.sh")];
    assert!(benches().iter().all(|(status, text)| *status == 0 && text.contains("PASS")));

    let assert_fails = || {
        for (status, text) in benches() {
            assert!(status != 0 && text.contains("the vectors are missing"), "{text}");
        }
    };
    folder.write("ex2_vectors.hex", &folder.read("ex2_vectors.hex")[..18 * 100]);
    assert_fails();
    fs::remove_file(folder.0.path().join("ex2_vectors.hex")).unwrap();
    assert_fails();
}

#[test]
fn a_width_of_zero_leaves_a_term_out() {
    let folder = Folder::new();
    // On rows of h = 1/64, the best line misses 2^x by h² f'' / 16, and the best constant by h f' / 2.
    for (widths, good_bits, rom_bits) in [("22,14,0", 16.07, 64 * 36), ("22,0,0", 6.54, 64 * 22)] {
        let score = &folder.json(&format!("design ex2 --input-bits 16 --widths {widths}"))["score"];
        assert!((number(&score["good_bits"]) - good_bits).abs() < 0.15, "{score}");
        assert_eq!(score["rom_bits"], rom_bits);
        folder.assert_simulates("ex2.json", "ex2");
    }
}

#[test]
fn monotonicity_costs_little_where_the_function_turns_or_is_flat() {
    let folder = Folder::new();
    // Any parabola that turns where gelu does is 1.2 bits worse on that row than the best.
    for (function, cost) in
        [("gelu", 1.5), ("silu", 0.5), ("tanh", 0.2), ("sin(x) --from 0 --to 7", 0.2)]
    {
        let [free, monotonic] = ["", " --monotonic"].map(|demand| {
            folder.json(&format!("design {function} --input-bits 16{demand}"))["score"].take()
        });
        assert_eq!(monotonic["monotonicity_breaks"], 0);
        assert!(
            number(&monotonic["good_bits"]) > number(&free["good_bits"]) - cost,
            "{function}: {monotonic}"
        );
    }
}

#[test]
fn a_table_that_the_search_picks_can_be_asked_for_and_a_demand_never_shrinks_it() {
    let folder = Folder::new();
    let search = |options: &str| {
        folder.json(&format!("design gelu --input-bits 16 --target-bits 8{options}"))
    };
    let (free, pinned) = (search(""), search(" --pin 0=0"));
    assert!(number(&free["score"]["rom_bits"]) <= number(&pinned["score"]["rom_bits"]));

    let unit = &pinned["unit"];
    let (widths, index_bits) =
        (&unit["alignment"]["widths"], number(&unit["spans"][0]["rows"]).log2());
    let same_rows = search(&format!(" --index-bits {index_bits}"));
    assert!(number(&same_rows["score"]["rom_bits"]) <= number(&pinned["score"]["rom_bits"]));
    let asked = folder.json(&format!(
        "design gelu --input-bits 16 --pin 0=0 --index-bits {index_bits} --widths {},{},{} --output-bits {}",
        widths[0], widths[1], widths[2], unit["output"]["bits"]
    ));
    assert_eq!((&asked["unit"], &asked["score"]), (unit, &pinned["score"]));
}

#[test]
fn bad_requests_get_clear_messages() {
    let folder = Folder::new();
    let deep = format!("{}x{} --from 0 --to 1", "(".repeat(40), ")".repeat(40));
    for (arguments, message) in [
        ("1/x --from -1 --to 1", "has a pole"),
        ("1/(x-0.3) --from 0 --to 1", "pole near x = 0.3"),
        ("sqrt(x) --from -1 --to 1", "not a number at x = -1"),
        ("sin(x --from 0 --to 1", "at character 6, expected )"),
        ("2x --from 0 --to 1", "expected an operator"),
        ("sin(x)", "give --from and --to"),
        (&deep, "nests deeper"),
        ("sin(1e6*x) --from 0 --to 1", "does not converge"),
        ("ex2 --from 1 --to 0", "is empty"),
        ("ex2 --fraction-bits 25,30,23", "too narrow for c1"),
        ("sigmoid --widths 4,2,2 --output-bits 20", "too narrow"),
        ("ex2 --widths 0,8,8", "or 0 for c1 and c2"),
        ("ex2 --index-bits 20", "1 to 12 index bits"),
        ("ex2 --input-bits 40", "at most 28 bits"),
        ("tanh --unsigned", "must be signed"),
        ("sin --pin 2=0", "outside the interval"),
        ("sin --name a;b", "a name is"),
        ("ex2 --target-bits 20 --output-bits 12", "raise --output-bits"),
    ] {
        let (status, text) = folder.tablegen(&format!("design {arguments}"));
        assert!(status == 2 && text.contains(message), "{arguments}: {text}");
    }
    assert_eq!(fs::read_dir(&folder.0).unwrap().count(), 0);

    folder.json("design ex2 --input-bits 12");
    let mut design: Value = serde_json::from_str(&folder.read("ex2.json")).unwrap();
    design["rows"][3][1] = i64::MAX.into();
    folder.write("ex2.json", &design.to_string());
    assert!(folder.tablegen("export ex2.json --out .").1.contains("row 3 is too wide"));
}
