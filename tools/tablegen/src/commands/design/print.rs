//! A design and its score, as lines for people.

use mufu_numbers::{grouped, significant};
use mufu_tablegen::design::circuit::{Circuit, FloatScore, Ports, Scored};
use mufu_tablegen::design::table::Unit;
use mufu_tablegen::design::{Area, Output, Score};
use mufu_tablegen::expression::Expression;

type Figure = (&'static str, String);

pub(super) fn table(unit: &Unit, score: Score, silicon: Option<Score>) -> Vec<String> {
    let interval = (unit.spans[0].from, unit.spans[unit.spans.len() - 1].to);
    let [c0, c1, c2] = unit.grid(0).bits;
    let square =
        if c2 == 0 { String::new() } else { format!(" and {} of square", unit.square_bits) };
    let mut lines = vec![
        heading(&unit.function, interval, score.inputs.into(), unit.output),
        format!(
            "{} rows of {c0}, {c1} and {c2} bits; {} bits of offset{square}",
            unit.rows(),
            unit.offset_bits
        ),
    ];
    let theirs = silicon.map(figures);
    for (index, figure) in figures(score).into_iter().enumerate() {
        let beside =
            theirs.as_ref().map_or(String::new(), |theirs| format!("silicon: {}", theirs[index].1));
        lines.push(line(figure, &beside));
    }
    lines
}

pub(super) fn circuit(circuit: &Circuit, score: Scored) -> Vec<String> {
    let (function, inputs) = (&circuit.unit.function, 1 << circuit.unit.frame.ports.input_bits());
    let mut lines = vec![match circuit.unit.frame.ports {
        Ports::Fixed { input, output } => heading(function, (input.from, input.to), inputs, output),
        Ports::Float(floats) => format!("{function} {floats}, on all {} inputs", grouped(inputs)),
    }];
    lines.extend(circuit.summary());
    let figures = match score {
        Scored::Fixed(score) => figures(score),
        Scored::Float(score) => float_figures(score),
    };
    lines.extend(figures.into_iter().map(|figure| line(figure, "")));
    lines
}

pub(super) fn area(area: Area) -> String {
    line(("estimated area", format!("{} cells", grouped(area.cells.into()))), "")
}

fn heading(function: &Expression, (from, to): (f64, f64), inputs: u64, output: Output) -> String {
    format!("{function} on [{from}, {to}), {} inputs; the result is {output}", grouped(inputs))
}

fn line((label, value): Figure, beside: &str) -> String {
    format!("  {label:<22}{value:<44}{beside}").trim_end().into()
}

fn figures(score: Score) -> Vec<Figure> {
    let largest = format!(
        "{} ({:.3} ulp) at x = {}",
        significant(score.largest_error, 4),
        score.largest_error_ulps,
        significant(score.largest_error_at, 8)
    );
    let mut figures = vec![
        ("good bits", format!("{:.2}", score.good_bits)),
        ("largest error", largest),
        ("mean error", significant(score.mean_error, 4)),
    ];
    figures.extend(counts(score.exactly_rounded, score.monotonicity_breaks, score.rom_bits));
    figures
}

fn float_figures(score: FloatScore) -> Vec<Figure> {
    let largest = format!(
        "{:.3} ulp at x = {}",
        score.largest_error_ulps,
        significant(score.largest_error_at, 8)
    );
    let mut figures = vec![
        ("largest error", largest),
        ("mean error", format!("{:.3} ulp", score.mean_error_ulps)),
    ];
    if score.inputs_under_floor > 0 {
        let (inputs, error) =
            (grouped(score.inputs_under_floor), significant(score.largest_error_under_floor, 4));
        figures.push(("passed by the floor", format!("{inputs} inputs, off by at most {error}")));
    }
    figures.extend(counts(score.exactly_rounded, score.monotonicity_breaks, score.rom_bits));
    figures
}

fn counts(exactly_rounded: f64, monotonicity_breaks: u64, rom_bits: u64) -> [Figure; 3] {
    [
        ("exactly rounded", format!("{:.2}%", 100.0 * exactly_rounded)),
        ("monotonicity breaks", grouped(monotonicity_breaks)),
        ("ROM bits", grouped(rom_bits)),
    ]
}
