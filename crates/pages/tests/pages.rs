use mufu_pages::{Axis, Chart, Mark, Page, code, text};

#[test]
fn a_users_words_stay_text() {
    let words = "<script>`a`</script> [x](y)\n# | *b* \x1b[1m\u{ffff}";
    let mut page = Page::new("README", words);
    page.paragraph(format!("{} {} [next](sin.md)", text(words), code(words)));
    page.table(["a", "b"], [[code(words), text(words)]]);
    page.chart("plot", &Chart::new(words, Axis::linear("x"), Axis::linear("y"))).unwrap();
    let folder = tempfile::tempdir().unwrap();
    page.save(folder.path()).unwrap();

    let read = |file| std::fs::read_to_string(folder.path().join(file)).unwrap();
    let html = read("index.html");
    assert!(
        !html.contains("<script")
            && !html.contains("<em>")
            && !read("plots/plot.svg").contains("<script")
    );
    assert_eq!((html.matches("<a ").count(), html.matches("<td>").count()), (1, 2));
    assert!(!read("plots/plot.svg").contains(['\x1b', '\u{ffff}']));
    assert!(html.contains("href=\"sin.html\""));
}

#[test]
fn a_point_that_an_axis_cannot_show_leaves_a_gap() {
    let line = vec![(1.0, 1.0), (2.0, 2.0), (3.0, 0.0), (4.0, 4.0), (5.0, 1e-30), (6.0, f64::NAN)];
    let svg = Chart::new("gaps", Axis::linear("x"), Axis::log10("y"))
        .with("", Mark::Line(line))
        .to_svg()
        .unwrap();
    assert_eq!(svg.matches("stroke=\"#0072B2\"").count(), 2);
    assert!(svg.contains("10⁻³⁰"));
}

#[test]
fn such_a_point_takes_no_room_on_the_other_axis() {
    let svg = |points: &[(f64, f64)]| {
        let chart = Chart::new("gaps", Axis::linear("x"), Axis::log10("y"));
        chart.with("", Mark::Line(points.into())).to_svg().unwrap()
    };
    let line = [(1.0, 1.0), (2.0, 2.0), (900.0, 0.0)];
    assert_eq!(svg(&line), svg(&line[..2]));
}
