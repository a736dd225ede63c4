//! The comparing logic, with a second model standing in for the card.

use anyhow::{Result, bail};
use mufu::rom::Table;
use mufu::unit::{Function, Reduced, reduce};
use mufu::{Rom, Simulator};
use mufu_sweep::*;

fn model<'a>(name: &str, rom: &'a Rom) -> Model<'a> {
    Model { simulator: Simulator { rom, ..Simulator::default() }, op: mufu::find(name).unwrap() }
}

fn blocks(text: &str) -> Blocks {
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
    let recorded = Record::embedded().unwrap().digests(ours.op, run).unwrap();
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
        match batch.operands[0][0] {
            0 => batch.results[0][5] ^= 1 << 31,
            0x7f80_0000 => batch.results[1][1] = 0x7fc0_0000,
            _ => (),
        }
        Ok(())
    });
    let found =
        compare_results(ours, &card, &[blocks("0..2"), blocks("255..256")], &|_| ()).unwrap();
    assert_eq!(found.blocks, [blocks("0..1"), blocks("255..256")]);
    assert_eq!(found.differences.spread_text(), "1 at +0; 1 with a NaN");
    let cases: Vec<_> = found.differences.first.iter().map(|c| (c.index, c.result)).collect();
    assert_eq!(cases, [(5, "sin"), (0x7f80_0001, "cos")]);
    assert_eq!(differing_blocks(blocks("7..9"), &[1, 2, 3, 4], &[1, 2, 3, 5]), [blocks("8..9")]);
}

#[test]
fn a_fault_on_the_card_is_no_pass() {
    let ours = model("ex2", Rom::silicon());
    let card = Faulty(ours, |_| bail!("the card fell off the bus"));
    assert!(compare_results(ours, &card, &[blocks("0..1")], &|_| ()).is_err());
}

#[test]
fn a_record_survives_its_file_and_refuses_damage() {
    let op = mufu::find("__sincosf").unwrap();
    let card = CardInfo { name: "a \"card\"".into(), ..CardInfo::default() };
    let mut record = Record::new(card, blocks("4..6"));
    record.insert(op, vec![1, 2, 3, u64::MAX]);
    let json = record.to_json().unwrap();
    assert_eq!(Record::from_json(&json).unwrap(), record);
    assert_eq!(record.digests(op, blocks("5..6")), Some(vec![2, u64::MAX]));
    assert_eq!(record.digests(op, blocks("5..7")), None);

    let refusal =
        |from, to| format!("{:#}", Record::from_json(&json.replace(from, to)).unwrap_err());
    assert!(refusal("\"version\":1", "\"version\":2").contains("newer mufu"));
    assert!(refusal("[4,6]", "[4,7]").contains("4 digests, not 6"));
    assert!(refusal("ffffffffffffffff", "xyz").contains("`xyz`"));
}
