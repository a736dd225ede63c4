//! Every back end against the scalar code.

mod common;

use mufu::rom::{Row, Table};
use mufu::{Backend, Element, MapError, Operation, Rom, Simulator};
use proptest::collection::vec;
use proptest::prelude::*;

/// Words near everything that has a case of its own, among ordinary and arbitrary ones.
fn word() -> impl Strategy<Value = u32> {
    let edges =
        [0, 1, 2, 24, 63, 64, 103, 118, 119, 126, 127, 128, 130, 133, 134, 143, 253, 254, 255];
    let exponent = prop_oneof![prop::sample::select(edges.to_vec()), 110..160_u32, 0..256_u32];
    let fraction = prop_oneof![
        0..3_u32,
        0x7f_fffd..0x80_0000_u32,
        0..1_u32 << 23,
        (0..128_u32).prop_map(|top| top << 16)
    ];
    (any::<bool>(), exponent, fraction).prop_map(|(s, e, m)| u32::from(s) << 31 | e << 23 | m)
}

/// Evaluates `cases` from an odd address, beside and in place, and compares with the scalar code.
fn check<T: Element>(simulator: Simulator, op: &Operation, cases: &[[u32; 3]]) {
    let column = |i: usize| -> Vec<T> {
        [T::default()].into_iter().chain(cases.iter().map(|case| T::from_word(case[i]))).collect()
    };
    let mut columns: Vec<_> = (0..op.operands.len()).map(column).collect();
    let mut results = vec![vec![T::default(); cases.len()]; op.results.len()];
    let operands: Vec<_> = columns.iter().map(|column| &column[1..]).collect();
    let mut outputs: Vec<_> = results.iter_mut().map(Vec::as_mut_slice).collect();
    simulator.map(op, &operands, &mut outputs).unwrap();

    for (i, case) in cases.iter().enumerate() {
        let expected = simulator.evaluate(op, case.map(|word| T::from_word(word).to_word()));
        for (result, expected) in results.iter().zip(expected) {
            let backend = simulator.backend;
            assert_eq!(result[i].to_word(), expected, "{op} of {case:08x?} on {backend}");
        }
    }

    if let ([result], [first, rest @ ..]) = (&results[..], &mut columns[..]) {
        let rest: Vec<_> = rest.iter().map(|column| &column[1..]).collect();
        simulator.map_in_place(op, &mut first[1..], &rest).unwrap();
        assert!(first[1..].iter().zip(result).all(|(a, b)| a.to_word() == b.to_word()), "{op}");
    }
}

fn check_everything(rom: &Rom, cases: &[[u32; 3]]) {
    for backend in Backend::available() {
        for op in mufu::operations() {
            let simulator = Simulator { rom, backend };
            match op.format.size() {
                2 => check::<u16>(simulator, op, cases),
                4 => check::<u32>(simulator, op, cases),
                _ => check::<u64>(simulator, op, cases),
            }
        }
    }
}

/// A valid row with little in common with the silicon's: any width, and any place in range. Unless it `strays`,
/// it keeps the sign of the slope and ex2's binade, which the vector code needs.
fn wild_row(table: Table, index: usize, random: [i64; 3], strays: bool) -> Row {
    let (grid, usual) = (table.grid(index), Rom::silicon().table(table)[index]);
    let [_, a1, a2] = grid.align(std::array::from_fn(|i| random[i] % (1 << grid.bits[i])));
    let a1 = if strays || table == Table::Sin {
        a1
    } else {
        (a1.abs() | 1 << grid.shifts[1]) * usual.a1.signum()
    };
    let range =
        if table == Table::Ex2 && !strays { 1 << 38..2 << 38 } else { table.sum_range(index) };
    let margin = (a1.abs() << 17) + (a2.abs() << 15) + (1 << 16);
    let end = range.end.min(1 << (grid.bits[0] + grid.shifts[0])) - margin;
    let start = range.start + margin;
    let a0 = start + (random[0].rem_euclid(end - start) >> random[1].rem_euclid(12));
    grid.align(grid.stored([a0, a1, a2])).into()
}

proptest! {
    #![proptest_config(common::seeded(200))]

    #[test]
    fn back_ends_equal_the_scalar_code(cases in vec([word(), word(), word()], 0..300)) {
        check_everything(Rom::silicon(), &cases);
    }
}

proptest! {
    #![proptest_config(common::seeded(4))]

    #[test]
    fn back_ends_equal_the_scalar_code_with_any_valid_rom(
        random in vec(any::<[i64; 3]>(), 128),
        cases in vec([word(), word(), word()], 5000),
    ) {
        let with_wild = |rom: Rom, table: Table, strays| {
            let rows: Vec<_> = (0..table.rows()).map(|i| wild_row(table, i, random[i], strays)).collect();
            rom.with_table(table, &rows).unwrap()
        };
        let rom = Table::ALL.into_iter().fold(Rom::silicon().clone(), |rom, table| with_wild(rom, table, false));
        check_everything(&rom, &cases);
        for table in Table::ALL {
            check_everything(&with_wild(rom.clone(), table, true), &cases[..300]);
        }
    }
}

#[test]
fn back_ends_equal_the_scalar_code_where_products_cross_the_least_normal() {
    let near = |word: u32| word - 6..word + 6;
    let addends = [0, 0x8000_0000, 1, 0x0080_0000, 0x8080_0000, 0x8100_0000];
    let mut cases = Vec::new();
    for (a, b) in
        [(0x3f80_0000, 0x0080_0000), (0x2000_0000, 0x2000_0000), (0x3f00_0000, 0x0100_0000)]
    {
        for (a, b) in near(a).flat_map(|a| near(b).map(move |b| (a, b))) {
            cases.extend(addends.map(|c| [a, b, c]));
        }
    }
    check_everything(Rom::silicon(), &cases);
}

#[test]
fn slices_that_do_not_fit_are_refused() {
    let (div, sincos) = (mufu::find("div.full.f32").unwrap(), mufu::find("__sincosf").unwrap());
    let (x, mut y) = ([1.0_f32; 4], [0.0_f32; 4]);
    assert_eq!(div.map(&[&x], &mut [&mut y]), Err(MapError::Operands(2)));
    assert_eq!(div.map(&[&x, &x[1..]], &mut [&mut y]), Err(MapError::Lengths));
    assert_eq!(div.map(&[&[1.0_f64], &[1.0]], &mut [&mut [0.0]]), Err(MapError::ElementSize(4)));
    assert_eq!(sincos.map_in_place(&mut y, &[]), Err(MapError::Results(2)));
    assert_eq!(y, [0.0; 4]);
}

#[test]
fn back_ends_are_chosen_by_name() {
    for backend in Backend::available() {
        assert_eq!(backend.name().to_uppercase().parse(), Ok(backend));
    }
    assert_eq!("mmx".parse::<Backend>(), Err(mufu::BackendError::Unknown));
}

/// The exhaustive sweep holds the best back end to a card. This holds the others to the best, in
/// every block of that sweep: on both ends of each binade and on random values in between.
#[test]
fn back_ends_agree_for_every_sign_and_exponent() {
    const IN_A_BLOCK: u32 = if cfg!(debug_assertions) { 256 } else { 8192 };
    let hash = |i: u32| (u64::from(i).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 29) as u32;
    let fraction = |i: u32| match i % IN_A_BLOCK {
        low @ ..16 => low,
        high @ ..32 => (1 << 23) - 32 + high,
        _ => hash(i) >> 9,
    };
    let case = |i: u32| [(i / IN_A_BLOCK) << 23 | fraction(i), hash(!i), hash(i ^ 1 << 30)];
    let cases: Vec<_> = (0..512 * IN_A_BLOCK).map(case).collect();
    for op in mufu::operations() {
        // An element's bytes are its word's low ones, or for an f64 its high ones.
        let bytes = |word: u32| match op.format.size() {
            8 => (u64::from(word) << 32).to_le_bytes(),
            _ => u64::from(word).to_le_bytes(),
        };
        let column = |i: usize| {
            cases.iter().flat_map(move |case| bytes(case[i]).into_iter().take(op.format.size()))
        };
        // One byte in front puts every element off its alignment.
        let columns: Vec<Vec<u8>> =
            (0..op.operands.len()).map(|i| [0].into_iter().chain(column(i)).collect()).collect();
        let operands: Vec<_> = columns.iter().map(|column| &column[1..]).collect();
        let run = |backend| {
            let mut results = vec![vec![0; columns[0].len()]; op.results.len()];
            let mut outputs: Vec<_> = results.iter_mut().map(|result| &mut result[1..]).collect();
            Simulator { rom: Rom::silicon(), backend }
                .map_bytes(op, &operands, &mut outputs)
                .unwrap();
            results
        };
        let expected = run(Backend::best());
        for backend in Backend::available().rev().skip(1) {
            assert!(run(backend) == expected, "{op} on {backend}");
        }
    }
}

/// The kernel's list of the CPU's features is a second opinion on which back ends must be there.
#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn no_back_end_that_the_cpu_has_is_refused() {
    let info = std::fs::read_to_string("/proc/cpuinfo").unwrap();
    let has =
        |features: &str| features.split(' ').all(|f| info.split_whitespace().any(|word| word == f));
    assert_eq!("avx2".parse::<Backend>().is_ok(), has("avx2 fma f16c"));
    let avx512 = has("avx512f avx512bw avx512dq avx512vl avx512vbmi avx512_vnni");
    assert_eq!("avx512".parse::<Backend>().is_ok(), avx512);
    assert_eq!("avx512bw".parse::<Backend>().is_ok(), has("avx512f avx512bw avx512dq avx512vl"));
    assert_eq!("neon".parse::<Backend>(), Err(mufu::BackendError::Unsupported("neon")));
}

#[test]
#[cfg(target_arch = "aarch64")]
fn neon_is_the_best_on_arm() {
    assert_eq!(Backend::best().name(), "neon");
}
