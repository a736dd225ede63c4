//! Any text loads or is refused, and what loads gives the same bits in a tile as one at a time.
//! The PTX that `mufu compile` writes makes good seeds.
#![no_main]

use mufu::Simulator;
use mufu_replay::{Error, Function, Options};

/// More than a chunk of lanes.
const COUNT: usize = 70;

/// The bytes of the first result for some of the elements.
fn run(function: &Function, elements: std::ops::Range<usize>) -> Result<Vec<u8>, Error> {
    let signature = function.signature();
    let byte = |at: usize| (at.wrapping_mul(0x9e37_79b9) >> 13) as u8;
    let bytes = |size| (elements.start * size..elements.end * size).map(byte).collect();
    let operands: Vec<Vec<u8>> = signature.operands.iter().map(|ty| bytes(ty.size())).collect();
    let mut results: Vec<Vec<u8>> = signature.results.iter().map(|ty| bytes(ty.size())).collect();
    let operands: Vec<_> = operands.iter().map(Vec::as_slice).collect();
    let mut slices: Vec<_> = results.iter_mut().map(Vec::as_mut_slice).collect();
    function.map(Simulator::default(), &operands, &mut slices)?;
    Ok(results.swap_remove(0))
}

libfuzzer_sys::fuzz_target!(|ptx: &str| {
    let Ok(function) = Function::load(ptx, &Options::default()) else { return };
    // A trace stops an endless loop much sooner than a tile does.
    if function.trace(Simulator::default(), &vec![1; function.signature().operands.len()]).is_err()
    {
        return;
    }
    if let Ok(together) = run(&function, 0..COUNT) {
        let alone = run(&function, COUNT - 1..COUNT).expect("it ran with the others");
        assert!(together.ends_with(&alone));
    }
});
