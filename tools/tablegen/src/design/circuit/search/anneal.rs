//! Most rows can have any of several coefficients. Simulated annealing picks those that let the
//! ROM's bits share the most gates.

use std::ops::ControlFlow;

use super::random::Random;
use super::rows::{Choice, Fitter};
use crate::design::circuit::Row;
use crate::design::circuit::wiring::Layout;
use crate::netlist::Decisions;

/// The most choices that are kept for a row.
const MAX_CHOICES: usize = 64;
/// The most sums that are spent on finding the choices of all rows.
const CHOICE_WORK: u64 = 40_000_000;
/// The same for checking that changed rows stay monotonic, which takes a sum for each of their offsets.
const MONOTONIC_WORK: u64 = 40_000_000;
/// The first and the last temperature, in gates.
const TEMPERATURES: (f64, f64) = (0.7, 0.15);
/// What a bit of the word costs if it is not constant: a flip-flop, and the logic that reads it.
const COLUMN_GATES: usize = 4;

/// The rows after `sweeps` tries at each, or as they were if that was better.
pub(super) fn anneal(fitter: &Fitter, rows: &[Row], sweeps: usize) -> Vec<Row> {
    let bits = fitter.datapath.field_bits(fitter.bounds.value_bits);
    let layout = Layout::new(bits, rows);
    let table = layout.table(rows);
    let firsts: Vec<_> = table.rows.iter().map(|row| row.first).collect();
    let budget = CHOICE_WORK / rows.len() as u64;
    let choices: Vec<_> =
        rows.iter().zip(&firsts).map(|(row, &first)| choices(fitter, first, row, budget)).collect();

    let (mut decisions, mut random, mut rows) =
        (Decisions::new(&table), Random::default(), rows.to_vec());
    let cost = |decisions: &Decisions| {
        decisions.gates() + COLUMN_GATES * decisions.constants().filter(Option::is_none).count()
    };
    let mut now = cost(&decisions);
    let mut best = (now, rows.clone());
    let most_work = fitter.work.get() + MONOTONIC_WORK;
    for sweep in (0..sweeps).take_while(|_| fitter.work.get() < most_work) {
        let (hot, cold) = TEMPERATURES;
        let temperature = hot + (cold - hot) * sweep as f64 / sweeps as f64;
        for index in 0..rows.len() {
            let row = propose(&rows, index, &choices[index], &mut random);
            let flipped = layout.word(&row) ^ layout.word(&rows[index]);
            if flipped == 0 || !layout.holds(&row) {
                continue;
            }
            decisions.flip(index, flipped);
            let next = cost(&decisions);
            let is_taken = next as f64 <= now as f64 - temperature * libm::log(random.share());
            if is_taken
                && (!fitter.bounds.entrant.goal.monotonic
                    || stays_monotonic(fitter, &rows, &firsts, index, &row))
            {
                (rows[index], now) = (row, next);
            } else {
                decisions.flip(index, flipped);
            }
        }
        if now < best.0 {
            best = (now, rows.clone());
        }
    }
    best.1
}

/// The ways to serve a row's keys, its own among them.
fn choices(fitter: &Fitter, first: u32, row: &Row, budget: u64) -> Vec<Choice> {
    let (mut found, end) =
        (vec![Choice { row: *row, greatest_c0: row.c0 }], fitter.work.get() + budget);
    let _ = fitter.choices(first, row.width, row.straight, true, &mut |choice| {
        found.push(choice);
        match found.len() < MAX_CHOICES && fitter.work.get() < end {
            true => ControlFlow::Continue(()),
            false => ControlFlow::Break(()),
        }
    });
    found
}

/// One of a row's choices. What that leaves free is often taken from a neighbour.
fn propose(rows: &[Row], index: usize, choices: &[Choice], random: &mut Random) -> Row {
    let neighbour =
        rows[[index.saturating_sub(1), index, (index + 1).min(rows.len() - 1)][random.below(3)]];
    let Choice { mut row, greatest_c0 } = choices[random.below(choices.len())];
    row.c0 = match random.below(4) {
        0 => neighbour.c0.clamp(row.c0, greatest_c0),
        _ => row.c0 + random.below((greatest_c0 - row.c0 + 1) as usize) as i64,
    };
    for (own, other) in [(&mut row.c1, neighbour.c1), (&mut row.c2, neighbour.c2)] {
        if own.size == 0 {
            own.falls = other.falls;
        }
    }
    if row.is_flat() {
        row.stretch = neighbour.stretch;
    }
    row
}

fn stays_monotonic(fitter: &Fitter, rows: &[Row], firsts: &[u32], index: usize, row: &Row) -> bool {
    let reverses_after = |(next, &key): (&Row, &u32)| {
        fitter.bounds.entrant.reverses(key, [fitter.entry(row, key - 1), fitter.entry(next, key)])
    };
    !rows.get(index + 1).zip(firsts.get(index + 1)).is_some_and(reverses_after)
        && fitter.is_monotonic(firsts[index], row, rows[..index].last())
}
