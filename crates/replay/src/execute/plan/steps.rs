//! The steps that the machine runs.

use std::collections::BTreeMap;

use crate::execute::implicit::memo::ImplicitStep;
use crate::execute::tile::registers::Slot;
use crate::execute::vector::{VectorLoop, WarpLoop, Work};
use crate::form::program::Effect;

pub(crate) struct Plan {
    pub routines: Vec<Routine>,
    /// The index of each that can be called.
    pub by_address: BTreeMap<u64, usize>,
    /// The chunks of lanes in a tile.
    pub chunks: usize,
    pub is_kernel: bool,
}

/// Some of the slots of values that cross basic blocks. Each has one of the bits, which it may share with others.
pub(crate) type SlotSet = u64;

pub(crate) struct Routine {
    pub basic_blocks: Vec<BasicBlock>,
    pub parameters: Vec<Slot>,
    pub results: Vec<Slot>,
    /// Those, which lanes hold after they have returned.
    pub held_after_return: SlotSet,
    /// A wide slot for a result on its way to the active lanes of another.
    pub scratch: Slot,
    pub constants: Vec<(Slot, u64)>,
    /// The slots of the values that stay within their basic blocks.
    pub slots_within_blocks: Vec<Slot>,
    /// The `u64`s that all of the slots take.
    pub size: usize,
    pub local_bytes: u64,
    pub has_prologue: bool,
}

pub(crate) struct BasicBlock {
    pub steps: Vec<Step>,
    pub instructions: u64,
    /// What lanes hold while they wait at its start.
    pub held: SlotSet,
    /// Where a detour starts: the values that lanes must take with them to go on from there.
    pub live: Vec<Slot>,
    /// At the head of a loop: the parameters that decide what a round does.
    pub steering: Vec<Slot>,
    /// With the bits that each one's type has.
    pub parameters: Vec<(Slot, u64)>,
    /// Where the sides of its branch meet, if they only compute values.
    pub quiet_join: Option<usize>,
    pub exit: Exit,
}

pub(crate) enum Step {
    /// All those that follow one another.
    Compute(Vec<Compute>),
    Effect(Act),
}

pub(crate) struct Compute {
    pub run: VectorLoop,
    pub work: Work,
    pub manner: Manner,
    /// Its result's, or none if that stays within its basic block.
    pub written: SlotSet,
    pub line: u32,
}

/// What a step has to do with implicit values.
#[derive(Clone, Copy)]
pub(crate) enum Manner {
    Explicit,
    ReadsImplicit,
    /// Its result may be implicit. It has a number among such steps.
    Implicit(ImplicitStep, usize),
}

pub(crate) struct Act {
    pub effect: Effect,
    /// `None` if it always holds.
    pub guard: Option<Slot>,
    /// The operands that may be implicit.
    pub implicit_operands: Vec<Slot>,
    /// Its results', as for a step that computes.
    pub written: SlotSet,
    /// Only a kernel's loads and stores have this, and not in local memory. Accesses of one size
    /// whose addresses are the same value have the same number.
    pub address_number: Option<usize>,
    pub operands: Vec<Slot>,
    pub results: Vec<Slot>,
    pub results_are_read: bool,
    /// Some of its lanes may have to wait there, or may exit.
    pub may_hold_lanes: bool,
    /// For the usual shuffles, or a tree of them, the quicker way that serves whole warps.
    pub in_whole_warps: Option<WarpLoop>,
    pub line: u32,
}

pub(crate) enum Exit {
    Jump(Edge),
    Branch { condition: Slot, edges: [Edge; 2], line: u32 },
}

pub(crate) struct Edge {
    /// `None` returns from the routine.
    pub to: Option<usize>,
    pub copies: Vec<Passing>,
    /// What lanes hold until they have followed it.
    pub held: SlotSet,
    /// It leads to long work, and its branch's other edge does not.
    pub is_detour: bool,
    /// It leads back to the head of a kernel's loop.
    pub ends_a_round: bool,
}

/// An edge's argument, on its way to a parameter.
#[derive(Clone, Copy)]
pub(crate) struct Passing {
    pub to: Slot,
    pub from: Slot,
    pub written: SlotSet,
}

impl Plan {
    /// The routine at an address, if it has so many parameters and results.
    pub fn routine_at(&self, address: u64, counts: [usize; 2]) -> Option<usize> {
        let fits = |&index: &usize| {
            [&self.routines[index].parameters, &self.routines[index].results].map(Vec::len)
                == counts
        };
        self.by_address.get(&address).copied().filter(fits)
    }
}

impl BasicBlock {
    /// The line that best stands for it in a message, or 0 if it has none.
    pub fn line(&self) -> u32 {
        let of_effect =
            |step: &Step| if let Step::Effect(act) = step { Some(act.line) } else { None };
        match (self.steps.iter().find_map(of_effect), &self.exit, self.steps.last()) {
            (Some(line), ..) | (_, &Exit::Branch { line, .. }, _) => line,
            (.., Some(Step::Compute(steps))) => steps[0].line,
            _ => 0,
        }
    }
}
