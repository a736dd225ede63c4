//! Operands for the exported source, and the comparison of its results with the model's.

use mufu::arithmetic::{Rounding, Subnormals, mul};
use mufu::{Format, Operation, Rom, Simulator};
use mufu_numbers::mix;

const SIGN: u32 = 1 << 31;

/// Every operation that is exported.
pub fn operations() -> Vec<&'static Operation> {
    mufu::operations().filter(|op| op.format != Format::F64).collect()
}

/// `count` cases of three operands: first the edges of the format, then noise of several kinds.
pub fn cases(count: usize) -> Vec<[u32; 3]> {
    let edges = [
        0,
        1,
        0x007f_ffff,
        0x0080_0000,
        0x3f00_0000,
        0x3f7f_ffff,
        0x3f80_0000,
        0x3f80_0001,
        0x42fc_0000,
        0x42fc_0001,
        0x7e80_0000,
        0x7e80_0001,
        0x7f7f_ffff,
        0x7f80_0000,
        0x7f80_0001,
    ];
    let edges: Vec<u32> = edges.into_iter().flat_map(|x| [x, x | SIGN]).collect();
    let mut cases = Vec::new();
    for &a in &edges {
        for &b in &edges {
            cases.extend(edges.iter().map(|&c| [a, b, c]));
        }
    }
    assert!(count >= 2 * cases.len(), "the noise must have room too");
    cases.extend((0..).map(noisy_case).take(count - cases.len()));
    cases
}

fn noisy_case(index: u64) -> [u32; 3] {
    let [a, b, c, choice] = [1, 2, 3, 4].map(|draw| mix(4 * index + draw) as u32);
    // From 2^-9 to 2^7, where the tables are read and terms overlap.
    let middling = |x: u32| (x & 0x87ff_ffff) + (118 << 23);
    // Few significant bits give ties, exact results and the first offsets of rows.
    let short = |x: u32| x & u32::MAX << (choice % 24);
    let near = |x: u32| x.wrapping_add(choice % 5).wrapping_sub(2);
    match index % 6 {
        0 => [a, b, c],
        1 => [a, b, c].map(middling),
        2 => [a, b, c].map(middling).map(short),
        3 => [a, b, c].map(short),
        // Sums that cancel.
        4 => [a, b, near(mul(a, b, Rounding::Nearest, Subnormals::Keep) ^ SIGN)],
        _ => [a, near(a ^ SIGN), c],
    }
}

/// The words that each case gives.
pub fn result_count(operations: &[&Operation]) -> usize {
    operations.iter().map(|op| op.results.len()).sum()
}

/// Statements of C and of WGSL alike, which put every result of `a`, `b` and `c` into `results` from
/// `first` on. They need the variables `y` and `z`.
pub fn calls(operations: &[&Operation]) -> String {
    let mut stores = (0..).map(|position| format!("results[first + {position}u]"));
    let mut store = || stores.next().unwrap();
    let call = |op: &&Operation| {
        let name = format!("mufu_bits_{}_{}", op.layer.name(), op.function);
        let operands = ["a", "b", "c"][..op.operands.len()].join(", ");
        match op.results {
            [_] => format!("{} = {name}({operands});\n", store()),
            _ => format!("{name}({operands}, &y, &z); {} = y; {} = z;\n", store(), store()),
        }
    };
    operations.iter().map(call).collect()
}

pub fn assert_equal_to_model(
    rom: &Rom,
    operations: &[&Operation],
    cases: &[[u32; 3]],
    results: &[u8],
) {
    let simulator = Simulator { rom, ..Simulator::default() };
    assert_eq!(results.len(), 4 * cases.len() * result_count(operations));
    let mut words = results.as_chunks().0.iter().map(|&bytes| u32::from_ne_bytes(bytes));
    for &case in cases {
        for op in operations {
            for &expected in &simulator.evaluate(op, case)[..op.results.len()] {
                let got = words.next().unwrap();
                assert!(got == expected, "{op} of {case:08x?} is {got:08x}, not {expected:08x}");
            }
        }
    }
}

pub fn bytes(cases: &[[u32; 3]]) -> Vec<u8> {
    cases.as_flattened().iter().flat_map(|word| word.to_ne_bytes()).collect()
}
