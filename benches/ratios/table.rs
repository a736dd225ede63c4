//! The table of ratios, each beside its target.

use mufu::{Backend, Meaning, Operation};

use crate::{FUNCTIONS, find, sleef};

/// In ns an element.
pub struct Times {
    /// The platform's scalar sine.
    pub sinf: f64,
    pub sleef: Option<f64>,
    /// [`FUNCTIONS`], one call at a time.
    pub calls: [f64; 8],
    /// [`FUNCTIONS`] on AVX2, if that is not the best back end.
    pub avx2: Option<[f64; 8]>,
    /// Every distinct operation on the best back end: on usual inputs, and on random bits.
    pub best: Vec<(&'static Operation, [f64; 2])>,
}

fn row(case: &str, time: f64, peer: &str, peer_time: f64, limit: f64) {
    let ratio = time / peer_time;
    if ratio.is_finite() {
        let verdict = if ratio <= limit { "met" } else { "**missed**" };
        println!("| {case} | {time:.2} | {peer} | {ratio:.2} | {limit:.2} | {verdict} |");
    }
}

pub fn print(Times { sinf, sleef, calls, avx2, best }: &Times) {
    let backend = Backend::best();
    let usual =
        |name| best.iter().find(|(op, _)| *op == find(name)).map_or(f64::NAN, |(_, t)| t[0]);
    println!("\nScalar sinf takes {sinf:.2} ns an element.");
    match sleef {
        Some(time) => println!("{} takes {time:.2} ns.", sleef::NAME),
        None => println!("SLEEF was not run: it needs libsleef.so.3 and AVX-512."),
    }
    println!("\n| case | ns | against | ratio | at most | |\n|---|---|---|---|---|---|");

    if let Some(sleef) = *sleef {
        let mean = FUNCTIONS.map(usual).iter().product::<f64>().powf(1.0 / 8.0);
        row(&format!("{backend} geometric mean of the eight"), mean, "SLEEF", sleef, 1.0);
        for name in FUNCTIONS {
            row(&format!("{backend} `{name}`"), usual(name), "SLEEF", sleef, 1.3);
        }
    }
    for (i, name) in FUNCTIONS.into_iter().enumerate() {
        let limit = if backend.name() == "avx512" { 1.0 / 5.0 } else { 1.0 / 3.0 };
        row(&format!("{backend} `{name}`"), usual(name), "`sinf`", *sinf, limit);
        if let Some(avx2) = avx2 {
            row(&format!("avx2 `{name}`"), avx2[i], "`sinf`", *sinf, 1.0 / 3.0);
        }
        row(&format!("one call of `{name}`"), calls[i], "`sinf`", *sinf, 3.0);
    }

    let composite = |name, bare, count: f64, limit| {
        let peer = format!("{}`{bare}`", if count > 1.0 { "twice " } else { "" });
        row(&format!("{backend} `{name}`"), usual(name), &peer, count * usual(bare), limit);
    };
    composite("__sincosf", "sin.approx.f32", 1.0, 1.7);
    composite("__expf", "ex2.approx.ftz.f32", 1.0, 1.5);
    composite("__logf", "lg2.approx.ftz.f32", 1.0, 1.5);
    composite("div.full.f32", "rcp.approx.ftz.f32", 1.0, 1.5);
    for (op, _) in best.iter().filter(|(op, _)| op.format.name().contains("16")) {
        let bare =
            if op.meanings == [Meaning::Tanh] { "tanh.approx.f32" } else { "ex2.approx.ftz.f32" };
        composite(op.name, bare, (op.format.size() / 2) as f64, 1.5);
    }
    for (op, [usual, bits]) in best {
        row(&format!("{backend} `{op}` on random bits"), *bits, "its usual inputs", *usual, 1.5);
    }
}
