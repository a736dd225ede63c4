//! The comparing logic, with a second model standing in for the card.

use anyhow::{Result, bail};
use mufu::rom::Table;
use mufu::unit::{Function, Reduced, reduce};
use mufu::{Rom, Simulator};
use mufu_analysis::sweep::{compare_results, differing_blocks, digests};
use mufu_files::Record;
use mufu_function::{Batch, Column, Evaluator, Model};
use mufu_numbers::InputBlocks;

fn model<'a>(name: &str, rom: &'a Rom) -> Model<'a> {
    let function = &**Box::leak(Box::new(mufu_function::find(name).unwrap()));
    Model { simulator: Simulator { rom, ..Simulator::default() }, function }
}

fn blocks(text: &str) -> InputBlocks {
    text.parse().unwrap()
}

/// A card that changes what the model gives.
struct Faulty<'a>(Model<'a>, fn(&mut Batch) -> Result<()>);

impl Evaluator for Faulty<'_> {
    fn evaluate(&self, batch: &mut Batch) -> Result<()> {
        self.0.evaluate(batch)?;
        self.1(batch)
    }
}

#[test]
fn one_step_in_one_row_is_found_and_traced_to_that_row() {
    let mut rows = Rom::silicon().table(Table::Sin).to_vec();
    rows[40].a0 += 1 << 12;
    let rom = Rom::silicon().with_table(Table::Sin, &rows).unwrap();
    let (ours, card) = (model("mufu.sin", &rom), model("mufu.sin", Rom::silicon()));

    let run = blocks("123..125");
    let recorded = Record::embedded().unwrap().digests("mufu.sin", run).unwrap();
    let differing = differing_blocks(run, &digests(ours, run, &|_| ()).unwrap(), &recorded);
    assert_eq!(differing, [blocks("124..125")]);

    let found = compare_results(ours, &card, &[run], &|_| ()).unwrap();
    assert_eq!(found.blocks, differing);
    assert_eq!(
        found.differences.spread_text(),
        format!("{} at -1", mufu_numbers::grouped(found.differences.count))
    );
    assert_eq!(found.differences.first.len(), 8);
    for case in found.differences.first {
        let reduced = reduce(Function::Sin, case.operands[0].bits as u32);
        assert!(matches!(reduced, Reduced::Lookup(lookup) if lookup.row == 40));
    }
}

#[test]
fn a_zeros_sign_a_nans_payload_and_a_second_result_all_count() {
    let ours = model("__sincosf", Rom::silicon());
    let card = Faulty(ours, |batch| {
        let [Column::U32(sin), Column::U32(cos)] = &mut batch.results[..] else { unreachable!() };
        match batch.operands[0].get(0) {
            0 => sin[5] ^= 1 << 31,
            0x7f80_0000 => cos[1] = 0x7fc0_0000,
            _ => (),
        }
        Ok(())
    });
    let found =
        compare_results(ours, &card, &[blocks("0..2"), blocks("255..256")], &|_| ()).unwrap();
    assert_eq!(found.blocks, [blocks("0..1"), blocks("255..256")]);
    assert_eq!(found.differences.spread_text(), "1 at +0; 1 with a NaN");
    let cases: Vec<_> =
        found.differences.first.iter().map(|c| (c.index, c.result.as_str())).collect();
    assert_eq!(cases, [(5, "sin"), (0x7f80_0001, "cos")]);
    assert_eq!(differing_blocks(blocks("7..9"), &[1, 2, 3, 4], &[1, 2, 3, 5]), [blocks("8..9")]);
}

#[test]
fn a_fault_on_the_card_is_no_pass() {
    let ours = model("ex2", Rom::silicon());
    let card = Faulty(ours, |_| bail!("the card fell off the bus"));
    assert!(compare_results(ours, &card, &[blocks("0..1")], &|_| ()).is_err());
}
