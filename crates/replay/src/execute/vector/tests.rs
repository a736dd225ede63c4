//! Each loop against the scalar meaning, on every back end that the CPU has.

use std::collections::HashSet;

use mufu::{Backend, Rom, Simulator};

use super::host::exact;
use super::lanes::by_meaning;
use super::{Lanes, Tile, VectorLoop, Work, chain, choose, choose_for_any_nan, choose_for_uniform};
use crate::execute::plan::payloads::is_blind;
use crate::execute::tile::mask::{CHUNK, Mask};
use crate::execute::tile::registers::{Registers, Slot};
use crate::form::chain::{Chain, Link};
use crate::form::op::{FloatOp, IntegerOp, Mode, Op, Relation};
use crate::form::types::Type;
use crate::meaning::evaluate;
use crate::read::decode::decode;

const LANES: usize = 8 * CHUNK;
const ROUNDS: usize = 8;

/// The operations of every instruction that was run on a card, and of the catalog.
pub(crate) fn operations() -> HashSet<Op> {
    let recorded = include_str!("../../../../../tests/data/replay/instructions.json");
    let opcodes = recorded.lines().filter_map(|line| line.split('"').nth(1));
    let recipes = opcodes.map(|opcode| decode(opcode, None).unwrap());
    let approximate = mufu::operations().filter_map(|op| decode(op.name, None).ok());
    let selects = [Type::F32, Type::U32, Type::S32].into_iter().flat_map(|ty| {
        (1..8).map(move |bits| Op::SelectIf(Relation(bits), ty, !(u32::from(bits) << 30)))
    });
    recipes
        .chain(approximate)
        .flat_map(|recipe| recipe.steps)
        .map(|step| step.0)
        .chain(selects)
        .chain([Op::Integer(IntegerOp::MadWideHi, Type::U32)])
        .chain(
            [FloatOp::CoarseSquare, FloatOp::NegatedSum]
                .map(|op| Op::Float(op, Type::F32, Mode::NEAREST)),
        )
        .collect()
}

/// Knuth's linear congruential generator.
pub(crate) struct Random(pub u64);

impl Random {
    pub fn word(&mut self) -> u64 {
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

    /// A constant has a single chunk, for which some loops have a shorter way.
    fn operand(&mut self, ty: Type, is_constant: bool) -> (Type, Vec<u64>) {
        match is_constant {
            true => (ty, vec![self.value(ty); CHUNK]),
            false => (ty, (0..LANES).map(|_| self.value(ty)).collect()),
        }
    }
}

/// An operation, with the constants of a chain, and its operands' lanes.
type Case<'a> = (Op, [[u64; 2]; Chain::LONGEST], &'a [(Type, Vec<u64>)]);

fn run(run: impl Fn(Lanes), backend: Backend, (op, constants, operands): Case) -> Vec<u64> {
    let mut size = 0;
    let mut slot = |ty: Type, lanes: usize| match lanes {
        CHUNK => Slot::constant_after(&mut size, ty.is_wide()),
        _ => Slot::after(&mut size, lanes / CHUNK, ty.is_wide()),
    };
    let slots: Vec<_> = operands.iter().map(|(ty, values)| slot(*ty, values.len())).collect();
    let result = slot(op.result(), LANES);
    let mut registers = Registers::new(size, &[]);
    for (&slot, (_, values)) in slots.iter().zip(operands) {
        values.iter().enumerate().for_each(|(lane, &bits)| registers.set(slot, lane, bits));
    }

    let operands = std::array::from_fn(|i| *slots.get(i).unwrap_or(&slots[0]));
    let (simulator, active) = (Simulator { rom: Rom::silicon(), backend }, &Mask::first(LANES));
    let tile = &mut Tile { simulator, registers: &mut registers, active };
    run(Lanes { tile, work: &Work { op, operands, result, constants } });
    (0..LANES).map(|lane| registers.get(result, lane)).collect()
}

fn check(quick: impl Fn(Lanes), reference: impl Fn(Lanes), case: Case) {
    let expected = run(reference, Backend::SCALAR, case);
    for backend in Backend::available() {
        let found = run(&quick, backend, case);
        let lane = (0..LANES).find(|&lane| found[lane] != expected[lane]);
        assert_eq!(lane.map(|i| (found[i], expected[i])), None, "{} on {backend}", case.0);
    }
}

fn with_the_cards_nan(quick: VectorLoop) -> impl Fn(Lanes) {
    move |Lanes { tile, work }| {
        quick(Lanes { tile, work });
        for lane in tile.active.lanes().filter(|_| work.op.result() == Type::F32) {
            let x = f32::from_bits(tile.registers.get(work.result, lane) as u32);
            tile.registers.set(work.result, lane, exact::<false>(x).into());
        }
    }
}

#[test]
fn every_loop_gives_the_scalar_meaning() {
    let operations = operations();
    assert!(operations.len() > 1000);
    for &op in &operations {
        let mut random = Random(1);
        for round in 0..ROUNDS {
            let is_constant = |position| position > 0 && round >> (position - 1) & 1 == 1;
            let types = op.operands().into_iter().enumerate();
            let operands: Vec<_> =
                types.map(|(i, ty)| random.operand(ty, is_constant(i))).collect();
            let case = (op, Default::default(), &operands[..]);
            check(choose(op), by_meaning, case);
            if matches!(op, Op::Float(_, Type::F32, _)) {
                check(
                    with_the_cards_nan(choose_for_any_nan(op)),
                    with_the_cards_nan(by_meaning),
                    case,
                );
            }
        }
    }
}

#[test]
fn an_operation_that_is_blind_to_payloads_gives_the_same_for_any_nan() {
    let (simulator, mut random) = (Simulator::default(), Random(2));
    let blind = Vec::from_iter(operations().into_iter().filter(|&op| is_blind(op)));
    assert!(blind.len() > 100);
    for op in blind {
        for round in 0..300 {
            let mut operands = [(); 4].map(|()| random.value(Type::F32));
            let position = round % op.operands().len();
            let [own, other] = [0x7fff_ffff, random.value(Type::F32) | 0x7f80_0001].map(|nan| {
                operands[position] = nan;
                evaluate(simulator, op, operands)
            });
            assert_eq!(own, other, "{op} of {operands:x?}");
        }
    }
}

/// The hint may be wrong, so the operands are uniform in some rounds only.
#[test]
fn a_loop_for_uniform_operands_gives_the_scalar_meaning() {
    let mut random = Random(4);
    for op in operations() {
        let Op::Unit(unit) = op else { continue };
        for round in 0..if op.operands().len() == 2 { 400 } else { 8 } {
            let types = op.operands().into_iter().enumerate();
            let mut operands: Vec<_> =
                types.map(|(i, ty)| random.operand(ty, round >> i & 1 == 0)).collect();
            if let [_, (_, divisors)] = &mut operands[..]
                && round % 5 == 0
            {
                // These lie about the ends of the range that needs no scaling.
                let edges = [0x007f_ffff, 0x0080_0000, 0x7e7f_ffff, 0x7e80_0000, 0xfe80_0001];
                divisors.fill(edges[round / 20 % edges.len()]);
            }
            for hint in [[true, true], [false, true]] {
                let run = choose_for_uniform(unit, &hint[..operands.len()]);
                check(run, by_meaning, (op, Default::default(), &operands));
            }
        }
    }
}

/// The quick way serves only where the addend is near the result, which random bits seldom are.
#[test]
fn a_directed_fma_with_a_large_addend_gives_the_scalar_meaning() {
    let mut random = Random(2);
    for opcode in ["fma.rm.f32", "fma.rp.f32", "fma.rz.f32", "fma.rm.ftz.f32", "fma.rz.ftz.f32"] {
        let op = decode(opcode, None).unwrap().steps[0].0;
        for exponents in [[127, 134, 150], [1, 100, 127], [64, 64, 2], [127, 250, 254], [127; 3]] {
            let operands = exponents.map(|exponent| {
                let (ty, values) = random.operand(Type::F32, false);
                (ty, values.iter().map(|bits| bits & 0x807f_ffff | exponent << 23).collect())
            });
            check(choose(op), by_meaning, (op, Default::default(), &operands));
        }
    }
}

#[test]
fn every_chain_gives_the_scalar_meaning() {
    let mut random = Random(3);
    for opcode in ["fma.rn.f32", "fma.rn.ftz.f32", "fma.rn.f64"] {
        let op = decode(opcode, None).unwrap().steps[0].0;
        for round in 0..30 * Chain::LONGEST {
            let link = [Link::Addend, Link::ChosenAddend, Link::Factor][round % 3];
            let (ty, length) = (op.result(), 1 + round / 3 % Chain::LONGEST);
            let constants = [(); Chain::LONGEST].map(|()| [random.value(ty), random.value(ty)]);
            let operands = [(ty, round % 5 == 0), (ty, false), (Type::Pred, false)]
                .map(|(ty, is_constant)| random.operand(ty, is_constant));
            let (chain, case) = (
                Chain { op, link, constants: constants[..length].into() },
                (op, constants, &operands[..]),
            );
            let reference = |lanes: Lanes| chain::by_meaning(lanes, link, length);
            check(chain::choose(&chain, false), reference, case);
            check(with_the_cards_nan(chain::choose(&chain, true)), reference, case);
        }
    }
}
