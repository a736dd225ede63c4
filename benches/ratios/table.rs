//! The tables of ratios.

use mufu::{Backend, Meaning, Operation};

use crate::{FUNCTIONS, find};

/// In ns an element.
pub struct Times {
    /// The platform's scalar sine.
    pub sinf: f64,
    /// [`FUNCTIONS`] one call at a time, and then on each vector back end.
    pub columns: Vec<Column>,
    /// Every distinct operation on the best back end: on usual inputs, and on random bits.
    pub best: Vec<(&'static Operation, [f64; 2])>,
}

pub struct Column {
    pub title: &'static str,
    pub times: [f64; 8],
    pub peer: (&'static str, f64),
}

pub fn print(Times { sinf, columns, best }: &Times) {
    println!("\nScalar sinf takes {sinf:.2} ns an element.\n");
    functions(columns);
    println!("\n| on {} | ns | against | ratio |\n|---|---|---|---|", Backend::best());
    operations(best);
}

fn functions(columns: &[Column]) {
    let row = |label: &str, cell: &dyn Fn(&Column) -> String| {
        println!("| {label} | {} |", columns.iter().map(cell).collect::<Vec<_>>().join(" | "));
    };
    row("", &|column| format!("{}, to `{}`", column.title, column.peer.0));
    row("---", &|_| "---".into());
    for (index, name) in FUNCTIONS.into_iter().enumerate() {
        row(&format!("`{name}`"), &|column| format!("{:.2}", column.times[index] / column.peer.1));
    }
    let mean = |column: &Column| column.times.iter().product::<f64>().powf(1.0 / 8.0);
    row("geometric mean", &|column| format!("{:.2}", mean(column) / column.peer.1));
    row("the peer's ns", &|column| format!("{:.2}", column.peer.1));
}

fn operations(best: &[(&'static Operation, [f64; 2])]) {
    // A case that a filter left out is NaN.
    let row = |case: &str, time: f64, peer: &str, peer_time: f64| {
        if (time / peer_time).is_finite() {
            println!("| {case} | {time:.2} | {peer} | {:.2} |", time / peer_time);
        }
    };
    let usual =
        |name| best.iter().find(|(op, _)| *op == find(name)).map_or(f64::NAN, |(_, t)| t[0]);
    let composite = |name, bare, count: f64| {
        let peer = format!("{}`{bare}`", if count > 1.0 { "twice " } else { "" });
        row(&format!("`{name}`"), usual(name), &peer, count * usual(bare));
    };
    composite("__sincosf", "sin.approx.f32", 1.0);
    composite("__expf", "ex2.approx.ftz.f32", 1.0);
    composite("__logf", "lg2.approx.ftz.f32", 1.0);
    composite("div.full.f32", "rcp.approx.ftz.f32", 1.0);
    for (op, _) in best.iter().filter(|(op, _)| op.format.name().contains("16")) {
        let bare =
            if op.meanings == [Meaning::Tanh] { "tanh.approx.f32" } else { "ex2.approx.ftz.f32" };
        composite(op.name, bare, (op.format.size() / 2) as f64);
    }
    for (op, [usual, bits]) in best {
        row(&format!("`{op}` on random bits"), *bits, "its usual inputs", *usual);
    }
}
