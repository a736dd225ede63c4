//! Solving for a table's integers from a card's outputs alone.
//!
//! A result is the truncated sum, so each confines the sum to an interval. Least squares on the
//! intervals' middles lands near a1 and a2. For the right pair, all the intervals of a row leave a0
//! a narrow window, which holds one point of its grid.

use std::sync::Arc;

use anyhow::Result;
use mufu::interpolator::Interpolator;
use mufu::rom::{Row, Table};
use mufu::unit::{Function, Reduced, reduce};
use mufu_formula::table_point;
use mufu_function::{Batch, Evaluator};
use rayon::prelude::*;

/// How far from the least-squares values a1 and a2 are tried, in steps.
const REACH: i64 = 3;
const SILICON: Interpolator = Interpolator::SILICON;

/// The operation that reads a table with nothing around it.
pub fn operation_for(table: Table) -> Arc<mufu_function::Function> {
    mufu_function::find(function_for(table).name())
        .expect("each function's SASS spelling is in the catalog")
}

fn function_for(table: Table) -> Function {
    match table {
        Table::Rcp => Function::Rcp,
        Table::Rsq => Function::Rsq,
        Table::Sqrt => Function::Sqrt,
        Table::Ex2 => Function::Ex2,
        Table::Lg2 => Function::Lg2,
        Table::Sin => Function::Sin,
        Table::Tanh => Function::Tanh,
    }
}

/// Each row's coefficients, or why it has none. `card` runs [`operation_for`] the table.
pub fn recover_table(table: Table, card: &dyn Evaluator) -> Result<Vec<Result<Row, &'static str>>> {
    (0..table.rows())
        .into_par_iter()
        .map(|row| Ok(solve(table, row, &observe(table, row, card)?)))
        .collect()
}

/// At this offset, the sum lies in `low..=high`.
struct Observation {
    offset: u32,
    low: i64,
    high: i64,
}

fn observe(table: Table, row: usize, card: &dyn Evaluator) -> Result<Vec<Observation>> {
    let input = |offset: u32| {
        let u = f64::from(offset) / f64::from(SILICON.offsets());
        let bits = (table_point(table, row, u).0 as f32).to_bits();
        // This leaves out special cases, and the odd offsets that rcp cannot reach.
        let reduced = reduce(function_for(table), bits);
        matches!(reduced, Reduced::Lookup(to) if (to.row, to.offset) == (row, offset))
            .then_some((offset, u64::from(bits)))
    };
    let (offsets, inputs): (Vec<_>, Vec<_>) = (0..SILICON.offsets()).filter_map(input).unzip();
    let mut batch = Batch::of(&operation_for(table), &[inputs]);
    card.evaluate(&mut batch)?;

    // lg2 drops the sum's two lowest bits before it packs.
    let grain = if table == Table::Lg2 { 4.0 } else { 1.0 };
    let least_sum = |result: f32| {
        let sum = (libm::ldexp(result.into(), table.scale() as i32) / grain).ceil() * grain;
        // No row reaches this far, and nonsense from a card must not overflow.
        (sum as i64).clamp(-1, 1 << 44)
    };
    let observation = |(offset, bits)| {
        let result = f32::from_bits(bits as u32);
        Observation { offset, low: least_sum(result), high: least_sum(result.next_up()) - 1 }
    };
    Ok(offsets.into_iter().zip(batch.results[0].iter()).map(observation).collect())
}

fn solve(table: Table, row: usize, observations: &[Observation]) -> Result<Row, &'static str> {
    let grid = table.grid(row);
    let estimate = least_squares(observations);
    let near = |i: usize| {
        let centre = libm::ldexp(estimate[i], -(grid.shifts[i] as i32)).round() as i64;
        let limit = (1 << grid.bits[i]) - 1;
        centre.saturating_sub(REACH).max(-limit)..=centre.saturating_add(REACH).min(limit)
    };
    let mut solutions =
        near(1).flat_map(|c1| near(2).map(move |c2| (c1, c2))).flat_map(|(c1, c2)| {
            let [_, a1, a2] = grid.align([0, c1, c2]);
            let window = observations.iter().try_fold((i64::MIN, i64::MAX), |(low, high), seen| {
                let rest = SILICON.sum(Row::new(0, a1, a2), seen.offset);
                Some((low.max(seen.low - rest), high.min(seen.high - rest)))
                    .filter(|(low, high)| low <= high)
            });
            let c0 = |a0| grid.stored([a0, 0, 0])[0];
            window
                .into_iter()
                .flat_map(move |(low, high)| c0(low - 1) + 1..=c0(high))
                .map(move |c0| [c0, c1, c2])
        });
    match (solutions.next(), solutions.next()) {
        (Some(stored), None) => Ok(grid.align(stored).into()),
        (None, _) => Err("no integers fit the card's outputs"),
        _ => Err("the card's outputs fit more than one set of integers"),
    }
}

/// Real a0, a1 and a2, with each interval weighted by the inverse of its width.
fn least_squares(observations: &[Observation]) -> [f64; 3] {
    // The normal equations, with the right-hand side as a fourth column. Taking the first sum out
    // of it keeps an f64's digits for the slopes.
    let origin = observations[0].low;
    let mut equations = [[0.0; 4]; 3];
    for &Observation { offset, low, high } in observations {
        let middle = (low + high - 2 * origin) as f64 / 2.0;
        let terms = [1.0, offset.into(), SILICON.square(offset) as f64, middle];
        let weight = 1.0 / (high - low + 1).max(1) as f64;
        for (equation, factor) in equations.iter_mut().zip(terms) {
            equation.iter_mut().zip(terms).for_each(|(sum, term)| *sum += weight * factor * term);
        }
    }
    for pivot in 0..3 {
        let unit = equations[pivot].map(|term| term / equations[pivot][pivot]);
        for equation in &mut equations {
            *equation = std::array::from_fn(|i| equation[i] - equation[pivot] * unit[i]);
        }
        equations[pivot] = unit;
    }
    [equations[0][3] + origin as f64, equations[1][3], equations[2][3]]
}
