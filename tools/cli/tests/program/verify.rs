use crate::{Folder, Run};

#[test]
fn every_back_end_matches_the_record_on_sampled_blocks() {
    let folder = Folder::new();
    let recorded = mufu::operations().filter(|op| op.checked_on_a_card()).count();
    // The best back end is swept in full by `test.sh`, and `tests/backends.rs` holds the others to it.
    for backend in mufu::Backend::available().rev().skip(1) {
        for blocks in ["0..1", "382..383"] {
            let mut command = folder.command(&format!("verify --blocks {blocks}"));
            let text = Run::of(command.env("MUFU_BACKEND", backend.name()))
                .expect(0, &format!("\n{recorded} equal, 0 different"));
            assert!(text.contains(&format!("{backend} back end")));
        }
    }
    Run::of(folder.command("verify sin").env("MUFU_BACKEND", "mmx")).expect(2, "unknown back end");
}

#[test]
fn one_step_in_one_row_fails_and_names_the_blocks() {
    let folder = Folder::new();
    let a0 = mufu::Rom::silicon().table(mufu::rom::Table::Sin)[40].a0;
    let row = |a0| format!("sin,40,{a0},");
    folder.write("rom.csv", mufu::tables::ROM_CSV.replace(&row(a0), &row(a0 + 4096)));
    let command = "verify sin rro.sin --rom rom.csv --blocks 125..128";
    folder.run(command).expect(1, "blocks 126..128: inputs 0x3f000000 to 0x3fffffff");
    assert_eq!(
        folder.json(command, 1)["operations"][0]["differing_blocks"][0]["inputs"][0],
        "0x3f000000"
    );
    folder
        .run("verify ex2 --rom rom.csv --blocks 125..128")
        .expect(0, "equal on 25,165,824 inputs");

    for (changed, message) in [
        (row(a0 + 1), "sin row 40: a0 is off its grid"),
        (format!("sin,39,{a0},"), "sin row 39 is given twice"),
        (format!("#{a0},"), "sin row 40 is missing"),
        ("sin,40,1.1E+11,".into(), "a0 is `1.1E+11`"),
    ] {
        folder.write("rom.csv", mufu::tables::ROM_CSV.replace(&row(a0), &changed));
        folder.run(command).expect(2, message);
    }
}

#[test]
fn a_rom_saved_by_a_spreadsheet_is_the_same_rom() {
    let saved = format!(
        "\u{feff}My ROM;;;;\r\n{};;;;\r\n",
        mufu::tables::ROM_CSV.replace(',', ";").replace('\n', "\r\n")
    );
    assert_eq!(&mufu_files::rom::parse(&saved).unwrap(), mufu::Rom::silicon());
}

#[test]
fn what_could_not_run_is_no_pass() {
    let folder = Folder::new();
    folder.run("verify rro.sin").expect(3, "not run: no record");
    let run = folder.run("verify --gpu sin --record record.json");
    assert!(
        run.status == 3 && run.stderr.lines().count() == 1 && run.stderr.contains("install"),
        "{}",
        run.stderr
    );
    assert!(!folder.path("record.json").exists());
    folder.run("verify sin --blocks 7..7").expect(2, "at least one");

    folder.write("empty.json", r#"{"version": 1, "card": "none", "digests": {}}"#);
    folder.run("verify --against empty.json").expect(3, "0 equal");
    folder.write(
        "part.json",
        r#"{"version": 1, "card": "odd", "blocks": [3, 4], "digests": {"SIN": ["0000000000000000"], "cso": []}}"#,
    );
    folder.run("verify --against part.json").expect(1, "DIFFERENT in 1 of 1 blocks (odd)");
    folder.run("verify --against part.json").expect(1, "no digests of 65 other operation(s)");
    folder.run("verify --against part.json").expect(1, "\"cso\" is no operation");
    folder.run("verify sin --against part.json --blocks 3..5").expect(3, "beyond the blocks 3..4");
}
