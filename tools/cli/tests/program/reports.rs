use crate::Folder;

#[test]
fn accuracy_does_not_depend_on_the_threads() {
    let folder = Folder::new();
    for command in [
        "accuracy __sincosf --from 0.5 --to pi --max-abs 3e-7",
        "accuracy __powf --from 1 --to 1.01",
    ] {
        let [one, three] =
            [1, 3].map(|threads| folder.json(&format!("{command} --threads {threads}"), 0));
        assert_eq!(one, three);
    }
    folder.run("accuracy __powf --from 1 --to 1.0001").expect(0, "sampled with a fixed seed");
    folder.run("accuracy ex2.approx.f16x2 --max-ulp 1.1").expect(0, "ulps within 1.1");
}

#[test]
fn a_bad_range_is_refused() {
    let folder = Folder::new();
    for (range, message) in
        [("--from 2 --to -1", "reversed"), ("--from 1 --to 1", "empty"), ("--to nan", "NaN")]
    {
        folder.run(&format!("accuracy sin {range}")).expect(2, message);
    }
    folder.run("accuracy div.full.f32 --max-ulp 1").expect(2, "one operand");
    folder.run("report sin --gpu --out r").expect(3, "install");
    folder.run("study --gpu --out r").expect(3, "install");
    folder.run("study --range 1e9 --out r").expect(2, "at most");
}

/// Every link and picture of every page leads to a file in the report.
pub fn check_links(folder: &Folder, pages: usize) {
    let files = std::fs::read_dir(folder.path("r")).unwrap().map(|entry| entry.unwrap().path());
    let files: Vec<_> =
        files.filter(|path| path.extension().is_some_and(|e| e == "html")).collect();
    assert_eq!(files.len(), pages);
    for html in files.iter().map(|path| std::fs::read_to_string(path).unwrap()) {
        assert!(html.contains("Made by <code>mufu "));
        for rest in html.split(" href=\"").skip(1).chain(html.split(" src=\"").skip(1)) {
            assert!(folder.path("r").join(rest.split('"').next().unwrap()).is_file(), "{rest:.40}");
        }
    }
}

#[test]
fn a_report_on_a_small_range_is_whole_and_says_what_it_tried() {
    let folder = Folder::new();
    let figures = folder.json("report --from 4.75 --to 5 --out r", 0);
    check_links(&folder, 24);
    let pages = figures["operations"].as_array().unwrap();
    assert_eq!(
        pages.iter().map(|page| page["bounds"].as_array().unwrap().len()).sum::<usize>(),
        27
    );
    assert_eq!(pages[0]["bounds"][0]["from_true"]["verdict"], "holds_where_tried");
    assert_eq!(pages[1]["bounds"][0]["from_true"]["verdict"], "fails");
    assert_eq!(pages[1]["bounds"][0]["from_true"]["operands"][0]["bits"], "0x409ccdb6");

    assert_eq!(pages[1]["newer_bounds"][0]["documented"]["absolute"], -21.41);

    // Ranges with no error to plot: outside the domain, and at infinity.
    folder.json("report lg2 __sincosf rro.sin fma.rn.f32 --to -3.4e38 --out r", 0);
}

#[test]
fn the_study_reproduces_the_known_errors() {
    let folder = Folder::new();
    let figures = folder.json("study --every 61 --out r", 0);
    check_links(&folder, 3);
    for (name, expected) in [
        ("__sincosf before Volta", 4.09e-4),
        ("phase correction before Volta", 3.53e-6),
        ("__sincosf", 1.17e-3),
        ("phase correction", 7.6e-4),
        ("Cody-Waite", 6.1e-7),
        ("FMA remainder", 8.3e-7),
        ("1440 shared", 4.4e-3),
    ] {
        let recipe = figures["recipes"]
            .as_array()
            .unwrap()
            .iter()
            .find(|recipe| recipe["name"] == name)
            .unwrap();
        let error = recipe["errors"]["large"].as_f64().unwrap();
        assert!((error / expected - 1.0).abs() < 0.1, "{name}: {error}");
    }
}

#[test]
fn the_study_replays_the_library_and_is_redrawn_from_a_cards_figures() {
    let folder = Folder::new();
    folder.write("card.json", include_str!("../../../../reports/study/figures.json"));
    let card: serde_json::Value = serde_json::from_slice(&folder.read("card.json")).unwrap();
    let replayed = folder.json("study --every 1009 --out r", 0);
    let pairs =
        replayed["recipes"].as_array().unwrap().iter().zip(card["recipes"].as_array().unwrap());
    let errors = pairs.filter_map(|(ours, theirs)| {
        ours["replayed_errors"]["large"].as_f64().zip(theirs["errors"]["large"].as_f64())
    });
    assert_eq!(errors.filter(|(ours, theirs)| (0.85..=1.0).contains(&(ours / theirs))).count(), 5);

    let redrawn = folder.json("study --card-figures card.json --every 100003 --out r", 0);
    assert_eq!(
        (&redrawn["recipes"], &redrawn["made_by"]["card"]),
        (&card["recipes"], &card["made_by"]["card"])
    );
    folder
        .run("study --card-figures card.json --every 100003 --range 1 --out r")
        .expect(2, "--range");
}

#[test]
fn a_cards_report_is_redrawn_only_where_the_model_gives_its_figures() {
    let folder = Folder::new();
    folder.write("card.json", include_str!("../../../../reports/accuracy-gpu/figures.json"));
    folder.json("report ex2.approx.f16 --card-figures card.json --out r", 0);
    let page = String::from_utf8(folder.read("r/ex2_approx_f16.md")).unwrap();
    assert!(page.contains("gave the same bits") && page.contains("no card ran for this page"));
    folder.run("report tanh.approx.f16 --card-figures card.json --out r").expect(2, "do not show");
}
