//! Deriving the silicon's ROM, and recovering ROMs from outputs alone.

use mufu::rom::{Row, Table};
use mufu::{Rom, Simulator};
use mufu_function::{Batch, Column, Evaluator, Function, Model};
use mufu_numbers::mix;
use mufu_tablegen::expression::Expression;
use mufu_tablegen::fit::{Segment, minimax};
use mufu_tablegen::silicon::{Adjustments, Spec, generated_files, operation_for, recover_table};

#[test]
fn the_rules_derive_nearly_all_and_the_adjustments_the_rest() {
    let derived = Spec::embedded().unwrap().derive().unwrap();
    let adjustments = Adjustments::from_toml(mufu::tables::ADJUSTMENTS_TOML).unwrap();
    let rom = adjustments.apply(&derived).unwrap();
    assert_eq!(&rom, Rom::silicon());
    assert_eq!(generated_files(&rom)[0].1, mufu::tables::ROM_CSV);
    assert_eq!(Adjustments::between(&derived, &rom).to_toml(), mufu::tables::ADJUSTMENTS_TOML);

    let derived = |table| adjustments.tally(table).derived;
    let five = [Table::Rcp, Table::Rsq, Table::Ex2, Table::Lg2, Table::Sin];
    assert!(five.map(derived).iter().sum::<usize>() >= 1337);
    assert!(derived(Table::Sqrt) >= 370);
    assert!(derived(Table::Tanh) >= 90);
}

#[test]
fn remez_finds_known_minimax_parabolas() {
    let fit = |text: &str, stretch| {
        let function = Expression::try_from(text.to_owned()).unwrap();
        let fit = minimax(&Segment::new(&function, stretch).unwrap()).unwrap();
        (fit.coefficients, fit.error)
    };
    // x³ less Chebyshev's polynomial, and the classic x² + 1/8 for |x|.
    for (text, stretch, expected, error) in [
        ("x^3", (0.0, 1.0), [1.0 / 32.0, -9.0 / 16.0, 1.5], 1.0 / 32.0),
        ("abs(x)", (-1.0, 2.0), [1.125, -4.0, 4.0], 0.125),
        ("3 - -x^2", (0.0, 1.0), [3.0, 0.0, 1.0], 0.0),
    ] {
        let (found, found_error) = fit(text, stretch);
        assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-7), "{text}: {found:?}");
        assert!((found_error - error).abs() < 1e-8, "{text}: {found_error}");
    }
}

fn perturbed(table: Table, seed: u64) -> Rom {
    let perturb = |(index, row): (usize, &Row)| {
        let grid = table.grid(index);
        let stored = grid.stored(row.coefficients());
        // Toward zero, to stay within the widths; but a0 of a row that starts at zero must rise.
        let direction = |i: usize| if stored[i].abs() < 64 { 1 } else { -stored[i].signum() };
        let steps = |i: usize| (mix(seed + (3 * index + i) as u64) % 12) as i64;
        grid.align(std::array::from_fn(|i| stored[i] + direction(i) * steps(i))).into()
    };
    let rows: Vec<_> = Rom::silicon().table(table).iter().enumerate().map(perturb).collect();
    Rom::silicon().with_table(table, &rows).unwrap()
}

fn model<'a>(rom: &'a Rom, function: &'a Function) -> Model<'a> {
    Model { simulator: Simulator { rom, ..Simulator::default() }, function }
}

#[test]
fn perturbed_roms_are_recovered_from_their_outputs() {
    for table in Table::ALL {
        for rom in [perturbed(table, 1000), perturbed(table, 2000)] {
            assert_ne!(rom.table(table), Rom::silicon().table(table));
            let expected: Vec<_> = rom.table(table).iter().copied().map(Ok).collect();
            assert_eq!(
                recover_table(table, &model(&rom, &operation_for(table))).unwrap(),
                expected,
                "{table}"
            );
        }
    }
}

#[test]
fn a_row_that_no_integers_fit_is_named() {
    struct Glitchy<'a>(Model<'a>);
    impl Evaluator for Glitchy<'_> {
        fn evaluate(&self, batch: &mut Batch) -> anyhow::Result<()> {
            self.0.evaluate(batch)?;
            let Column::U32(results) = &mut batch.results[0] else { unreachable!() };
            match f32::from_bits(batch.operands[0].get(0) as u32) * 64.0 {
                5.0 => results[777] += 1,
                9.0 => results.fill(mufu::format::NAN),
                _ => (),
            }
            Ok(())
        }
    }
    let rows =
        recover_table(Table::Ex2, &Glitchy(model(Rom::silicon(), &operation_for(Table::Ex2))))
            .unwrap();
    assert_eq!((0..64).filter(|&row| rows[row].is_err()).collect::<Vec<_>>(), [5, 9]);
}
