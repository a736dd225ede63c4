//! Each kernel against the scalar meaning, on every back end that the CPU has.

use std::collections::HashSet;

use mufu::{Backend, Rom, Simulator};

use super::lanes::by_meaning;
use super::{Kernel, Lanes, choose};
use crate::execute::mask::{CHUNK, Mask};
use crate::execute::registers::{chunks, chunks_mut};
use crate::form::op::{MAX_OPERANDS, Op};
use crate::form::types::Type;
use crate::read::decode::decode;

const LANES: usize = 8 * CHUNK;
const ROUNDS: usize = 8;

/// The operations of every instruction that was run on a card, and of the catalog.
fn operations() -> HashSet<Op> {
    let recorded = include_str!("../../../../../tests/data/replay/instructions.json");
    let opcodes = recorded.lines().filter_map(|line| line.split('"').nth(1));
    let recipes = opcodes.map(|opcode| decode(opcode, None).unwrap());
    let approximate = mufu::operations().filter_map(|op| decode(op.name, None).ok());
    recipes.chain(approximate).flat_map(|recipe| recipe.steps).map(|step| step.0).collect()
}

/// Knuth's linear congruential generator.
struct Random(u64);

impl Random {
    fn word(&mut self) -> u64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        self.0 >> 32
    }

    /// Runs of equal bits make zeros, subnormals, infinities, ties and small counts in any type.
    fn value(&mut self, ty: Type) -> u64 {
        let mut bits = self.word() << 32 | self.word();
        for _ in 0..self.word() % 5 {
            let [low, high] = [(); 2].map(|()| self.word() % u64::from(ty.bits() + 1));
            let run = ((1_u128 << low.max(high)) - (1 << low.min(high))) as u64;
            bits = if self.word().is_multiple_of(3) { bits | run } else { bits & !run };
        }
        bits & ty.mask()
    }

    /// A constant has a single chunk, for which some kernels have a shorter way.
    fn operand(&mut self, ty: Type, is_constant: bool) -> Vec<u64> {
        let values = match is_constant {
            true => vec![self.value(ty); CHUNK],
            false => (0..LANES).map(|_| self.value(ty)).collect(),
        };
        if ty.is_wide() {
            return values;
        }
        let mut packed = vec![0; values.len() / 2];
        let words = chunks_mut::<u32>(&mut packed).as_flattened_mut();
        words.iter_mut().zip(values).for_each(|(word, value)| *word = value as u32);
        packed
    }
}

fn run(kernel: Kernel, backend: Backend, op: &Op, operands: &[Vec<u64>]) -> Vec<u64> {
    let (mut result, active) = (vec![0; LANES], Mask::first(LANES));
    let zeros = [0; CHUNK];
    kernel(Lanes {
        simulator: &Simulator { rom: Rom::silicon(), backend },
        op,
        result: &mut result,
        operands: std::array::from_fn::<_, MAX_OPERANDS, _>(|i| {
            operands.get(i).map_or(&zeros[..], |x| x)
        }),
        active: &active,
        chunks: active.chunks(),
    });
    match op.result().is_wide() {
        true => result,
        false => chunks::<u32>(&result).as_flattened()[..LANES].iter().map(|&x| x.into()).collect(),
    }
}

#[test]
fn every_kernel_gives_the_scalar_meaning() {
    let operations = operations();
    assert!(operations.len() > 1000);
    for op in &operations {
        let mut random = Random(1);
        for round in 0..ROUNDS {
            let is_constant =
                |place| place > 0 && round >> (place - 1) & 1 == 1 && round < ROUNDS / 2;
            let types = op.operands().into_iter().enumerate();
            let operands: Vec<_> =
                types.map(|(i, ty)| random.operand(ty, is_constant(i))).collect();
            let expected = run(by_meaning, Backend::SCALAR, op, &operands);
            for backend in Backend::available() {
                let found = run(choose(*op), backend, op, &operands);
                let lane = (0..LANES).find(|&lane| found[lane] != expected[lane]);
                assert_eq!(lane.map(|i| (found[i], expected[i])), None, "{op} on {backend}");
            }
        }
    }
}
