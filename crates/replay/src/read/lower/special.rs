//! The special registers that tell a thread its place. Those that tell the time, or which
//! multiprocessor runs it, have no one value, and are not modelled.

use super::builder::Builder;
use crate::form::cooperation::{Special, WARP};
use crate::form::op::IntegerOp::{And, Not, Shl, Shr};
use crate::form::program::{Effect, Operand};
use crate::form::types::Type::U32;

impl Builder<'_, '_> {
    /// The value of the special register with this name, as a `u32`.
    pub(super) fn special_register(&mut self, name: &str) -> Option<Operand> {
        let (stem, axis) = name.split_once('.').unwrap_or((name, ""));
        let axis = ["x", "y", "z"].iter().position(|&own| own == axis);
        Some(match (stem, axis) {
            ("%tid", Some(axis)) => self.special(Special::Thread(axis)),
            ("%ntid", Some(axis)) => self.special(Special::BlockExtent(axis)),
            ("%ctaid", Some(axis)) => self.special(Special::Block(axis)),
            ("%nctaid", Some(axis)) => self.special(Special::GridExtent(axis)),
            ("%dynamic_smem_size", None) => self.special(Special::DynamicSharedBytes),
            ("%laneid", None) => self.lane(),
            ("%warpid", None) => {
                let rank = self.special(Special::Rank);
                self.integer(Shr, U32, &[rank, Operand::Constant(WARP.ilog2().into())])
            }
            ("%lanemask_eq", None) => self.shifted_by_lane(1),
            ("%lanemask_ge", None) => self.shifted_by_lane(u32::MAX),
            ("%lanemask_gt", None) => self.shifted_by_lane(u32::MAX << 1),
            ("%lanemask_lt" | "%lanemask_le", None) => {
                let others = self.shifted_by_lane(u32::MAX << u32::from(stem.ends_with("le")));
                self.integer(Not, U32, &[others])
            }
            _ => return None,
        })
    }

    fn special(&mut self, register: Special) -> Operand {
        self.effect(Effect::Special(register), &[], &[U32])[0]
    }

    /// The thread's place in its warp.
    pub(super) fn lane(&mut self) -> Operand {
        let rank = self.special(Special::Rank);
        self.integer(And, U32, &[rank, Operand::Constant(WARP as u64 - 1)])
    }

    fn shifted_by_lane(&mut self, bits: u32) -> Operand {
        let lane = self.lane();
        self.integer(Shl, U32, &[Operand::Constant(bits.into()), lane])
    }
}
