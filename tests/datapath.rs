//! The squarer against its slow definition, and the checks on a ROM.

mod common;

use mufu::Rom;
use mufu::interpolator::Interpolator;
use mufu::rom::{RomFault, Row, Table};
use proptest::prelude::*;

/// One truncated copy of `k` for each of its set bits, and the total halved.
fn slow_square(k: u32, first_column: u32) -> i64 {
    let copies = (0..32).filter(|i| k >> i & 1 == 1).map(|i| i64::from(k) << i >> first_column);
    copies.sum::<i64>() >> 1
}

#[test]
fn the_silicons_squarer_equals_its_definition() {
    for k in 0..1 << 17 {
        assert_eq!(Interpolator::SILICON.square(k), slow_square(k, 18), "{k}");
    }
}

proptest! {
    #![proptest_config(common::seeded(5000))]

    #[test]
    fn any_squarer_equals_its_definition(offset_bits in 1..=24_u32, width: u32, k: u32) {
        let square_bits = 1 + width % (2 * offset_bits - 1);
        let interpolator = Interpolator::new(offset_bits, square_bits).unwrap();
        let k = k % interpolator.offsets();
        prop_assert_eq!(interpolator.square(k), slow_square(k, 2 * offset_bits - square_bits - 1));
        prop_assert!(interpolator.square(k) < 1 << square_bits);
    }
}

#[test]
fn the_silicons_rom_is_valid() {
    let silicon = Rom::silicon();
    for table in Table::ALL {
        assert_eq!(silicon.with_table(table, silicon.table(table)).as_ref(), Ok(silicon));
    }
}

#[test]
fn a_bad_row_is_refused_by_name() {
    let refusal = |change: fn(&mut Vec<Row>)| {
        let mut rows = Rom::silicon().table(Table::Sin).to_vec();
        change(&mut rows);
        let error = Rom::silicon().with_table(Table::Sin, &rows).unwrap_err();
        assert!(error.to_string().starts_with(&format!("sin row {}", error.row)));
        (error.row, error.fault)
    };
    assert_eq!(refusal(|rows| rows.truncate(60)), (60, RomFault::Missing));
    assert_eq!(refusal(|rows| rows.push(Row::default())), (64, RomFault::Extra));
    assert_eq!(refusal(|rows| rows[3].a0 += 1), (3, RomFault::OffGrid(0)));
    assert_eq!(refusal(|rows| rows[4].a1 = 1 << 15), (4, RomFault::TooWide(1)));
    assert_eq!(refusal(|rows| rows[5].a0 = i64::MIN), (5, RomFault::TooWide(0)));
    assert_eq!(refusal(|rows| rows[0].a0 = -4096), (0, RomFault::SumOutOfRange(0)));
}
