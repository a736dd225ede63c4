//! An implicit result against the scalar meaning in each lane.

use mufu::{Backend, Simulator};

use super::memo::{Memos, Outcome, choose};
use crate::execute::tile::mask::{CHUNK, Mask};
use crate::execute::tile::registers::{Registers, Slot};
use crate::execute::vector::Work;
use crate::execute::vector::tests::{Random, operations};
use crate::form::op::Op;
use crate::form::types::Type;
use crate::meaning::evaluate;

const LANES: usize = 40;
const PATTERNS: [fn(i64) -> i64; 6] =
    [|_| 0, |_| 0, |i| i, |i| 4 * (i % 8) - i / 8, |i| i % 2, |i| (i * i % 7 - 3) << 29];

/// Near to where sums wrap, signs change, and quotients step.
fn first_lane(random: &mut Random, ty: Type) -> u64 {
    let landmarks = [0, 0, 0, 64, 4096, ty.mask() >> 1, ty.mask().saturating_sub(80)];
    let landmark = landmarks[random.word() as usize % landmarks.len()];
    landmark.wrapping_add([0, 1, 3, 8, 33, u64::MAX - 20][random.word() as usize % 6])
}

/// Runs an operation again and again, and gives how often it knew its result's pattern.
fn check(op: Op, random: &mut Random) -> usize {
    let (simulator, all, types) = (Simulator::default(), &Mask::first(LANES), op.operands());
    let (mut size, mut memos, mut recalled) = (0, Memos::default(), 0);
    let slots = Vec::from_iter(types.iter().map(|ty| Slot::after(&mut size, 1, ty.is_wide())));
    let result = Slot::after(&mut size, 1, op.result().is_wide());
    let operands = std::array::from_fn(|i| *slots.get(i).unwrap_or(&slots[0]));
    let (work, mut registers) =
        (Work { op, operands, result, constants: Default::default() }, Registers::new(size, &[]));
    for number in 0..12 {
        let patterns =
            Vec::from_iter(slots.iter().map(|_| PATTERNS[random.word() as usize % PATTERNS.len()]));
        // One operand moves at a time, so that keys come again.
        let mut firsts = Vec::from_iter(types.iter().map(|&ty| first_lane(random, ty)));
        for round in 0..90 {
            let moved = round / 15 % types.len();
            firsts[moved] = first_lane(random, types[moved]);
            let mut lanes = [[0; 4]; LANES];
            for (position, (&slot, &ty)) in slots.iter().zip(&types).enumerate() {
                let first = firsts[position];
                registers.set_explicit(slot);
                for (lane, own) in lanes.iter_mut().enumerate() {
                    own[position] =
                        first.wrapping_add_signed(patterns[position](lane as i64)) & ty.mask();
                    registers.set(slot, lane, own[position]);
                }
                memos.patterns.adopt(Backend::SCALAR, &mut registers, slot, all).unwrap();
            }
            let expected = lanes.map(|operands| evaluate(simulator, op, operands));
            match choose(op)(&mut memos, &mut registers, &work, number, &simulator) {
                Outcome::Explicit => (),
                Outcome::Unknown => {
                    registers.set_explicit(result);
                    (0..LANES).for_each(|lane| registers.set(result, lane, expected[lane]));
                    memos.learn(Backend::SCALAR, &mut registers, (result, number), all);
                }
                Outcome::Done => {
                    memos.patterns.spell_out(simulator.backend, &mut registers, result, all);
                    let found: [_; LANES] = std::array::from_fn(|lane| registers.get(result, lane));
                    assert_eq!(found, expected, "{op} of {:x?} and {:x?}", lanes[0], lanes[1]);
                    recalled += 1;
                }
            }
        }
    }
    recalled
}

#[test]
fn a_pattern_that_is_recalled_is_that_of_the_scalar_meaning() {
    const { assert!(LANES <= CHUNK) };
    let is_of_integers =
        |op: &Op| !op.result().is_float() && !op.operands().iter().any(|ty| ty.is_float());
    let operations = Vec::from_iter(operations().into_iter().filter(is_of_integers));
    assert!(operations.len() > 200);
    for op in operations {
        assert!(check(op, &mut Random(5)) > 0, "{op}");
    }
}
