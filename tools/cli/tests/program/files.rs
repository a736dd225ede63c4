//! Text files that invite a wrong guess.

use crate::{Folder, little};

fn with_sample(name: &str) -> Folder {
    let folder = Folder::new();
    let path = format!("{}/tests/data/text/{name}", env!("CARGO_MANIFEST_DIR"));
    folder.write(name, std::fs::read(path).unwrap());
    folder
}

#[test]
fn sound_files_give_just_their_values() {
    for (name, option, values) in [
        ("pandas-default.csv", "", &[0.5, 1.5, 2.5][..]),
        ("pandas-default.csv", " --column 2", &[0.5, 1.5, 2.5]),
        ("bar-in-label.csv", " --column 2", &[0.5, 1.5]),
        ("hash-in-label.csv", " --column x", &[0.5, 1.5]),
        ("quoted-with-spaces.txt", " --column 2", &[1.0]),
        ("hex-words.txt", " --bits", &[2.0, 3.0, 7.0]),
        ("printf.log", " --column x", &[0.5, 1.5]),
        ("printed-array.txt", "", &[0.5, 1.5, 2.5]),
    ] {
        let folder = with_sample(name);
        folder.run(&format!("eval sin --input {name} --output y.bin{option}")).expect(0, "");
        let expected = little(values.iter().copied().map(mufu::cuda::fast_sinf));
        assert_eq!(folder.read("y.bin"), expected, "{name}");
    }
}

#[test]
fn damaged_files_give_a_line_a_cause_and_no_output() {
    for (name, option, message) in [
        ("sheet-errors.csv", "", "line 3: `#ZAHL!` is a spreadsheet's error"),
        ("odd-first-values.txt", "", "line 1: `(1.25)` has a bracket"),
        ("missing-first.csv", " --column 2", "line 2: `NA` is a missing value"),
        ("grand-total.csv", " --column x", "line 4: `Grand Total` is a summary"),
        ("empty-quotes.txt", "", "line 2: `1 \"\" 2` has 3 columns"),
        ("hex-words.txt", "", "line 3: `40e00000` looks like bits; for bare hex words, add --bits"),
    ] {
        let run = with_sample(name).run(&format!("eval rcp --input {name}{option}"));
        assert_eq!(run.expect(2, message), "");
    }
}

#[test]
fn skipped_lines_are_told_once_on_standard_error() {
    let run = with_sample("printf.log")
        .run("diff ex2 --input printf.log --observed printf.log --column x --column y");
    assert_eq!(run.stderr, "mufu: printf.log: skipped line 1 `launching`, line 4 `done`\n");
    run.expect(1, "2 of 2 results differ");
}

#[test]
fn a_files_name_may_start_with_a_minus() {
    let folder = Folder::new();
    folder.write("-1.txt", "2\n");
    folder.run("eval rcp --input -1.txt --output -2.txt").expect(0, "");
    assert_eq!(folder.read("-2.txt"), b"0.5\n");
}

#[cfg(target_os = "linux")]
#[test]
fn threads_that_cannot_start_are_named() {
    let mut command = Folder::new().command("eval rcp 2 --threads 2");
    // No address space has room for such a stack.
    command.current_dir("/").env("RUST_MIN_STACK", (1_u64 << 60).to_string());
    crate::Run::of(&mut command)
        .expect(2, "cannot start the threads; ask for fewer with --threads");
}

#[test]
fn a_table_may_have_very_many_columns() {
    let folder = Folder::new();
    let names = Vec::from_iter((0..100_000).map(|column| format!("column{column}"))).join(",");
    let row = vec!["1.0000000000"; 99_999].join(",");
    folder.write("wide.csv", format!("{names}\n{row},2\n{row},4\n"));
    assert_eq!(
        folder.run("eval rcp --input wide.csv --column column99999").expect(0, ""),
        "0.5\n0.25\n"
    );
    folder.run("eval rcp --input wide.csv").expect(2, "has 100000 columns");
}
