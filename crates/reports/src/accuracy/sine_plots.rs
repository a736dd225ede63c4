//! The two plots that only the sine and the cosine get.

use std::f64::consts::FRAC_PI_2;

use anyhow::Result;
use mufu::unit::RADIANS_TO_TURNS;
use mufu::{Meaning, ptx};
use mufu_analysis::accuracy::{Domain, Interval, Subject};
use mufu_formula::true_value;
use mufu_function::Batch;
use mufu_numbers::Float;
use mufu_pages::{Axis, Chart, Mark};
use rayon::prelude::*;

/// Each argument with its result.
fn evaluate(subject: Subject, arguments: impl Iterator<Item = f32>) -> Result<Vec<(f32, f64)>> {
    let mut batch = Batch::of(subject.function, &[arguments.map(|x| x.to_bits().into()).collect()]);
    subject.evaluator.evaluate(&mut batch)?;
    let pair = |(x, y): (u64, u64)| (f32::from_bits(x as u32), Float::F32.value(y));
    Ok(batch.operands[0].iter().zip(batch.results[subject.result].iter()).map(pair).collect())
}

/// Whether the function is known to be machine code with this instruction in it.
fn runs(subject: Subject, instruction: &str) -> bool {
    subject.function.sass.is_some_and(|sass| sass.contains(instruction))
}

fn at(meaning: Meaning, x: f32) -> f64 {
    true_value(meaning, [x.into(), 0.0, 0.0])
}

/// The steps that the fixed-point angle leaves where the function is near zero.
pub(super) fn staircase(subject: Subject) -> Result<Option<Chart>> {
    let (zero, label) = match subject.reference.formula().meaning() {
        _ if !runs(subject, "MUFU") => return Ok(None),
        Some(Meaning::Sin) => (0.0, "x (radians)"),
        Some(Meaning::Cos) => (FRAC_PI_2, "x − π/2 (radians)"),
        _ => return Ok(None),
    };
    let offsets = (-400..=400).map(|i| f64::from(i) * 3e-9);
    let results = evaluate(subject, offsets.clone().map(|offset| (zero + offset) as f32))?;
    let slope = if zero == 0.0 { 1.0 } else { -1.0 };
    let title = format!("{}: the staircase near zero", subject.function);
    let chart = Chart::new(title, Axis::linear(label), Axis::linear("result"))
        .with(
            subject.function.name(),
            Mark::Line(offsets.clone().zip(results).map(|(offset, (_, y))| (offset, y)).collect()),
        )
        .with("true value", Mark::Guide(offsets.map(|offset| (offset, slope * offset)).collect()));
    Ok(Some(chart))
}

/// The largest error of each positive binade, split at the product in turns that FMUL.RZ writes.
pub(super) fn growth(subject: Subject, swept: &Domain) -> Result<Option<Chart>> {
    let (every, swept) = (swept.every, swept.range());
    let (meaning, in_turns) = match subject.reference.formula().meaning() {
        Some(Meaning::Sin) => (Meaning::Sin, Meaning::SinTurns),
        Some(Meaning::Cos) => (Meaning::Cos, Meaning::CosTurns),
        _ => return Ok(None),
    };
    let range = Interval::nearest(swept.ty, 2_f64.powi(-6), f32::next_down(2_f32.powi(26)).into())
        .intersect(swept);
    let Some(range) = range.filter(|_| runs(subject, "FMUL.RZ")) else { return Ok(None) };

    let domain = Domain::new(vec![range], every);
    let largest = |a: [f64; 3], b: [f64; 3]| std::array::from_fn(|i| a[i].max(b[i].abs()));
    let piece = |inputs| {
        let span = domain.span(&inputs);
        let parts = |(x, y): (f32, f64)| {
            let (truth, reduced) = (
                at(meaning, x),
                at(in_turns, ptx::mul_rz_f32(x, f32::from_bits(RADIANS_TO_TURNS))),
            );
            [y - truth, reduced - truth, y - reduced]
        };
        let ranks = (span.first..=span.last).step_by(every as usize);
        let results = evaluate(subject, ranks.map(|rank| f32::from_bits(rank as u32)))?;
        Ok((span.first >> 23, results.into_iter().map(parts).fold([0.0; 3], largest)))
    };
    let pieces: Vec<_> = domain.pieces(&[]).into_par_iter().map(piece).collect::<Result<_>>()?;
    let line = |part: usize| {
        let binade = |run: &[(i64, [f64; 3])]| {
            let (size, error) = (
                Float::F32.value((run[0].0 as u64) << 23),
                run.iter().map(|piece| piece.1[part]).fold(0.0, f64::max),
            );
            [(size, error), (2.0 * size, error)]
        };
        pieces.chunk_by(|a, b| a.0 == b.0).flat_map(binade).collect()
    };
    let title = format!("{}: where the error comes from", subject.function);
    let chart = Chart::new(
        title,
        Axis::log2("x (radians)"),
        Axis::log2("largest absolute error in the binade"),
    )
    .with("whole error", Mark::Line(line(0)))
    .with("FMUL.RZ by 1/2π", Mark::Guide(line(1)))
    .with("the unit, given that product", Mark::Line(line(2)));
    Ok(Some(chart))
}
