//! The special registers.

use super::builder::Builder;
use crate::form::address::RESERVED_SHARED;
use crate::form::cooperation::WARP;
use crate::form::op::IntegerOp::{And, Not, Shl, Shr};
use crate::form::op::Op;
use crate::form::program::{Effect, Operand};
use crate::form::special::{Special, Triple};
use crate::form::types::Type::{self, Pred, U32, U64};

/// What an H100 gives for the parts of the shared memory that it reserves.
const RESERVED_OFFSETS: [(&str, u64); 5] =
    [("begin", 0), ("end", 0x120), ("cap", RESERVED_SHARED), ("0", 0), ("1", 0)];
/// The warps that one multiprocessor holds.
const RESIDENT_WARPS: u64 = 64;

impl Builder<'_, '_> {
    /// The value and the type of the special register with this name.
    pub(super) fn special_register(&mut self, name: &str) -> Option<(Operand, Type)> {
        if let Some((stem, axis)) = name.split_once('.') {
            return self
                .special_triple(stem, ["x", "y", "z", "w"].iter().position(|&own| own == axis)?);
        }
        if let Some(part) = name.strip_prefix("%reserved_smem_offset_") {
            self.linker.uses_reserved_shared = true;
            return Some((Operand::Constant(look_up(&RESERVED_OFFSETS, part)?), U32));
        }
        if let Some(number) = name.strip_prefix("%envreg") {
            return Some(
                self.special(Special::Environment(number.parse().ok().filter(|&n| n < 32)?)),
            );
        }
        let word = match name {
            "%laneid" => self.lane(),
            "%warpid" => {
                let (rank, _) = self.special(Special::Rank);
                self.integer(Shr, U32, &[rank, Operand::Constant(WARP.ilog2().into())])
            }
            "%nwarpid" => Operand::Constant(RESIDENT_WARPS),
            "%lanemask_eq" => self.shifted_by_lane(1),
            "%lanemask_ge" => self.shifted_by_lane(u32::MAX),
            "%lanemask_gt" => self.shifted_by_lane(u32::MAX << 1),
            "%lanemask_lt" | "%lanemask_le" => {
                let others = self.shifted_by_lane(u32::MAX << u32::from(name.ends_with("le")));
                self.integer(Not, U32, &[others])
            }
            "%clock" | "%globaltimer_lo" | "%clock_hi" | "%globaltimer_hi" => {
                let ((time, _), index) =
                    (self.special(Special::Clock), name.ends_with("hi").into());
                self.compute(Op::Extract { part: U32, whole: U64, index }, &[time])
            }
            "%globaltimer" => return Some(self.special(Special::Clock)),
            "%current_graph_exec" => return Some((Operand::Constant(0), U64)),
            _ => return Some(self.special(look_up(&Special::NAMES, name)?)),
        };
        Some((word, U32))
    }

    /// An element of a register such as `%tid`. The fourth is zero.
    pub(super) fn special_triple(&mut self, name: &str, axis: usize) -> Option<(Operand, Type)> {
        let triple = look_up(&Triple::NAMES, name)?;
        Some(if axis < 3 {
            self.special(Special::Axis(triple, axis))
        } else {
            (Operand::Constant(0), U32)
        })
    }

    pub(super) fn special(&mut self, register: Special) -> (Operand, Type) {
        self.linker.has_clusters |= register.is_of_clusters();
        let ty = match register {
            Special::Clock | Special::GridNumber => U64,
            Special::IsExplicitCluster => Pred,
            _ => U32,
        };
        (self.effect(Effect::Special(register), &[], &[ty])[0], ty)
    }

    /// The thread's position in its warp.
    pub(super) fn lane(&mut self) -> Operand {
        let (rank, _) = self.special(Special::Rank);
        self.integer(And, U32, &[rank, Operand::Constant(WARP as u64 - 1)])
    }

    fn shifted_by_lane(&mut self, bits: u32) -> Operand {
        let lane = self.lane();
        self.integer(Shl, U32, &[Operand::Constant(bits.into()), lane])
    }
}

fn look_up<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    table.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
}
