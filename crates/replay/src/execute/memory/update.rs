//! What an atomic instruction makes of an element.

use mufu::Simulator;

use super::region::Region;
use crate::execute::tile::registers::Word;
use crate::execute::vector::sum;
use crate::form::cooperation::Update;
use crate::form::op::{FloatOp, IntegerOp, Mode, Op};
use crate::form::types::Type;
use crate::meaning::{evaluate, integer};

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Updater {
    update: Update,
    /// The bytes of an element.
    pub size: usize,
}

impl Updater {
    /// Only global memory's adder flushes subnormals.
    #[inline(always)]
    pub fn new(update: Update, ty: Type, region: Region) -> Self {
        let update = match (update, region) {
            (Update::Combine(Op::Float(op, ty, _)), Region::Shared(_)) => {
                Update::Combine(Op::Float(op, ty, Mode::NEAREST))
            }
            _ => update,
        };
        Self { update, size: ty.size() }
    }

    /// An element's new value, where any comparison has held.
    pub fn updated(self, simulator: Simulator, old: u64, operand: u64) -> u64 {
        match self.update {
            Update::Combine(op) => evaluate(simulator, op, [old, operand, 0, 0]),
            Update::Exchange | Update::CompareAndSwap => operand,
            Update::Increment if old >= operand => 0,
            Update::Increment => old + 1,
            Update::Decrement if old == 0 || old > operand => operand,
            Update::Decrement => old - 1,
        }
    }

    /// The operand that changes nothing, if several updates end the same in any order.
    pub fn identity(self) -> Option<u64> {
        let Update::Combine(Op::Integer(op, ty)) = self.update else { return None };
        let greatest = ty.mask() >> u32::from(ty.is_signed());
        Some(match op {
            IntegerOp::And => ty.mask(),
            IntegerOp::Min => greatest,
            IntegerOp::Max => ty.mask() - greatest,
            _ => 0,
        })
    }

    /// Updates the element at each location, in order, by its operand. It tells whether any has changed.
    pub fn apply(
        self,
        simulator: Simulator,
        (locations, operands): (&[u32], &[u8]),
        elements: &mut [u8],
        olds: Option<&mut [u64]>,
    ) -> bool {
        macro_rules! by {
            ($size:literal, $new:expr) => {
                in_order::<$size>((locations, operands), elements, olds, $new)
            };
        }
        macro_rules! of_words {
            ($op:ident, $ty:ident) => {
                by!(4, |a, b| integer::evaluate(IntegerOp::$op, Type::$ty, [a, b, 0, 0]))
            };
        }
        let any = |old, operand| self.updated(simulator, old, operand);
        let op = if let Update::Combine(op) = self.update { Some(op) } else { None };
        // The usual ones are in the host's arithmetic.
        match (op, self.size) {
            (Some(Op::Integer(IntegerOp::Add, _)), 4) => of_words!(Add, U32),
            (Some(Op::Integer(IntegerOp::Add, _)), 8) => by!(8, u64::wrapping_add),
            (Some(Op::Integer(IntegerOp::Min, Type::S32)), _) => of_words!(Min, S32),
            (Some(Op::Integer(IntegerOp::Max, Type::S32)), _) => of_words!(Max, S32),
            (Some(Op::Float(FloatOp::Add, Type::F32, mode)), _) => match mode.ftz {
                true => by!(4, |a, b| sum::<true>(a as u32, b as u32).into()),
                false => by!(4, |a, b| sum::<false>(a as u32, b as u32).into()),
            },
            (_, 2) => by!(2, any),
            (_, 4) => by!(4, any),
            _ => by!(8, any),
        }
    }
}

#[inline(always)]
fn in_order<const SIZE: usize>(
    (locations, operands): (&[u32], &[u8]),
    elements: &mut [u8],
    olds: Option<&mut [u64]>,
    updated: impl Fn(u64, u64) -> u64,
) -> bool {
    let (elements, mut changes) = (elements.as_chunks_mut::<SIZE>().0, 0);
    let mut update = |location: u32, operand: [u8; SIZE]| {
        let element = &mut elements[location as usize];
        let (old, operand) = (u64::of_bytes(*element), u64::of_bytes(operand));
        let new = updated(old, operand);
        *element = new.to_bytes();
        changes |= old ^ new;
        old
    };
    let givens = locations.iter().zip(operands.as_chunks::<SIZE>().0);
    if let Some(olds) = olds {
        for ((&location, &operand), old) in givens.zip(olds) {
            *old = update(location, operand);
        }
    } else {
        for (&location, &operand) in givens {
            update(location, operand);
        }
    }
    changes != 0
}
