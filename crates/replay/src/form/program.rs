//! A program: routines of basic blocks, in static single assignment.
//!
//! Each value is written once. Where paths meet, a basic block has parameters, and each edge into it
//! carries their arguments.

use mufu_tensor::Architecture;

use super::address::Space;
use super::chain::Chain;
use super::cooperation::{Update, WarpOp};
use super::op::Op;
use super::product::Product;
use super::site::{Array, Site};
use super::special::Special;
use super::synchronization::{Barrier, ClusterBarrier, Group, Mbarrier, Order, Queue, Scope};
use super::tensor_copy::TensorCopy;
use super::types::Type;

#[derive(Clone, Debug, Default)]
pub(crate) struct Program {
    /// The first is the one to run, and the others are what it may call.
    pub routines: Vec<Routine>,
    /// The indices of the module's variables that it names.
    pub variables: Vec<usize>,
    /// The static shared memory of a kernel's block. The dynamic follows it.
    pub shared_bytes: u64,
    /// Its blocks may pass values to each other by other means than atomics, as by polling.
    pub blocks_interact: bool,
    /// If not, nothing in it can tell a cluster from as many lone blocks.
    pub has_clusters: bool,
    /// It asks where the card's own part of shared memory is, as cooperative groups do.
    pub uses_reserved_shared: bool,
    /// Whose tensor cores it uses, if any.
    pub tensor_cores: Option<Architecture>,
    /// Only a kernel has these two.
    pub sites: Vec<Site>,
    pub arrays: Vec<Array>,
}

/// A variable in global or constant memory.
#[derive(Clone, Debug)]
pub(crate) struct Variable {
    pub name: String,
    pub address: u64,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Routine {
    /// The first is the entry, and its parameters are the routine's. No edge leads to it.
    pub basic_blocks: Vec<BasicBlock>,
    /// The type of each value.
    pub types: Vec<Type>,
    pub results: Vec<Type>,
    pub local_bytes: u64,
    /// What a pointer to its function holds.
    pub address: u64,
    /// The line at which its function starts.
    pub line: u32,
    /// Its first basic block gives the same values in every block of a grid, and then jumps to the second.
    pub has_prologue: bool,
    /// If so, no trace will show its values.
    pub is_optimized: bool,
}

/// An index into [`Routine::types`].
pub(crate) type Value = usize;

/// An instruction's basic block, and its index there.
pub(crate) type Position = (usize, usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Operand {
    Value(Value),
    Constant(u64),
}

pub(crate) const TRUE: Operand = Operand::Constant(1);
/// The mask of members that names every lane.
pub(crate) const WHOLE_WARP: Operand = Operand::Constant(u32::MAX as u64);

#[derive(Clone, Debug, Default)]
pub(crate) struct BasicBlock {
    pub parameters: Vec<Value>,
    pub instructions: Vec<Instruction>,
    pub exit: Exit,
}

#[derive(Clone, Debug)]
pub(crate) struct Instruction {
    pub action: Action,
    pub operands: Vec<Operand>,
    pub results: Vec<Value>,
    pub line: u32,
}

#[derive(Clone, Debug)]
pub(crate) enum Action {
    Compute(Op),
    /// Its operands are the first sum, `x`, and any predicate.
    Chain(Chain),
    /// Its first operand is a guard: it acts only in the lanes where that is true.
    Effect(Effect),
}

/// Each variant lists its operands after the guard.
#[derive(Clone, Debug)]
pub(crate) enum Effect {
    /// An address or an index, and perhaps a constant for each element, which the lanes that skip
    /// the load get. It has a result for each element.
    Load(Access),
    /// An address or an index, and the elements.
    Store(Access),
    /// Gives the local address at which the routine's frame starts.
    Frame,
    /// The bytes that `alloca` needs above the frame's variables. It gives the address where they start.
    Stack,
    /// The address of a routine, and its arguments.
    Call,
    /// Ends the thread from within a call.
    Exit,
    /// Ends the program with this error.
    Trap(&'static str),
    /// The addresses of a message and of a file's name, and a line. It ends the program too.
    FailedAssertion,
    /// Gives a special register's value.
    Special(Special),
    /// An address, and an operand for each element. It gives the old elements.
    Atomic(Access, Update),
    Barrier(Barrier),
    ClusterBarrier(ClusterBarrier),
    Mbarrier(Access, Mbarrier),
    Fence(Scope),
    /// The addresses of the destination and of the source, the bytes to write, and the bytes to read.
    /// The rest are zeros. With a barrier, that one's address follows, and for a multicast then a bit
    /// for each basic block.
    Copy(Box<AsyncCopy>),
    TensorCopy(Box<TensorCopy>),
    Product(Box<Product>),
    Group(Queue, Group),
    /// Asynchronous products and bulk copies see what was stored to shared memory before this.
    ProxyFence,
    /// The next instruction uses a product's result, and no wait has come between. The assembler puts one there.
    /// If that is to be reported, it has the product's site.
    EarlyUse(Option<u32>),
    Warp(WarpOp),
    /// Gives the lanes of the warp that run it together.
    ActiveMask,
    /// The addresses of a format and of its arguments. It may give the number of those.
    Print,
    /// A size. It may give an address.
    Malloc,
    /// An address.
    Free,
}

/// `cp.async`, or a bulk copy. It ends at once, which is one of the orders that the card may take.
#[derive(Clone, Copy, Debug)]
pub(crate) struct AsyncCopy {
    pub to: Access,
    pub from: Access,
    /// Of both addresses, and of the size.
    pub alignment: usize,
    /// It combines the source with the destination, in elements of that one's type.
    pub update: Option<Update>,
    /// The mbarrier that counts its bytes.
    pub barrier: Option<Access>,
}

/// One or more elements side by side, aligned to their whole size.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Access {
    pub space: Space,
    pub ty: Type,
    pub elements: usize,
    /// It is added to the address.
    pub offset: u64,
    pub indexing: Indexing,
    pub order: Order,
    pub scope: Scope,
    /// An index into its kernel's sites.
    pub site: u32,
}

/// Where the operand is an index into an array, how it becomes an address. Only the optimiser makes
/// any but the default, which leaves the operand as it is.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Indexing {
    /// It is a signed 32-bit number.
    pub is_signed: bool,
    /// It counts units of 2^`shift` bytes.
    pub shift: u8,
    /// The word of the kernel's arguments that is the array's address. The executor adds it to the offset.
    pub argument: Option<u16>,
}

#[derive(Clone, Debug)]
pub(crate) enum Exit {
    Jump(Edge),
    /// The first edge is taken if the condition is true.
    Branch {
        condition: Operand,
        edges: [Edge; 2],
        line: u32,
    },
    Return(Vec<Operand>),
}

#[derive(Clone, Debug)]
pub(crate) struct Edge {
    pub to: usize,
    pub arguments: Vec<Operand>,
}

impl Program {
    /// Refuses it if it names one of its module's variables that could not be made.
    pub fn check_variables<T, E: Clone>(&self, made: &[Result<T, E>]) -> Result<(), E> {
        self.variables
            .iter()
            .try_for_each(|&index| made[index].as_ref().map(drop).map_err(E::clone))
    }

    /// Each effect, and whether any of its results is read.
    pub fn effects_and_uses(&self) -> impl Iterator<Item = (&Effect, bool)> {
        self.routines.iter().flat_map(|routine| {
            let mut is_read = vec![false; routine.types.len()];
            routine
                .basic_blocks
                .iter()
                .flat_map(BasicBlock::reads)
                .for_each(|value| is_read[value] = true);
            routine.instructions().filter_map(move |(_, each)| match &each.action {
                Action::Effect(effect) => Some((effect, each.results.iter().any(|&x| is_read[x]))),
                _ => None,
            })
        })
    }

    pub fn effects(&self) -> impl Iterator<Item = (&Effect, u32)> {
        let instructions = self.routines.iter().flat_map(Routine::instructions);
        instructions.filter_map(|(_, each)| match &each.action {
            Action::Effect(effect) => Some((effect, each.line)),
            _ => None,
        })
    }
}

impl Effect {
    /// Whether it waits for other threads.
    #[inline(always)]
    pub fn waits(&self) -> bool {
        matches!(self, Self::Barrier(_) | Self::ClusterBarrier(_) | Self::Warp(_))
    }

    pub fn needs_a_kernel(&self) -> bool {
        use Effect::*;
        !matches!(
            self,
            Load(_)
                | Store(_)
                | Frame
                | Stack
                | Call
                | Trap(_)
                | FailedAssertion
                | Fence(_)
                | ProxyFence
                | Group(..)
        )
    }
}

impl Access {
    /// The largest [size](Self::size).
    pub const MOST_BYTES: usize = 32;

    pub fn new(space: Space, ty: Type, elements: usize) -> Self {
        Self {
            space,
            ty,
            elements,
            offset: 0,
            indexing: Indexing::default(),
            order: Order::Weak,
            scope: Scope::Grid,
            site: 0,
        }
    }

    /// The generic address that it goes to, from the instruction's operand. The offset must include
    /// any array's address by then.
    #[inline(always)]
    pub fn generic(&self, operand: u64) -> u64 {
        let Indexing { is_signed, shift, .. } = self.indexing;
        let address = (if is_signed { operand as i32 as u64 } else { operand }) << shift;
        self.space.generic(address.wrapping_add(self.offset))
    }

    /// The bytes of all the elements.
    #[inline(always)]
    pub fn size(&self) -> usize {
        self.elements * self.ty.size()
    }
}

impl Default for Exit {
    fn default() -> Self {
        Self::Return(Vec::new())
    }
}

impl Operand {
    pub fn value(self) -> Option<Value> {
        if let Self::Value(value) = self { Some(value) } else { None }
    }

    pub fn constant(self) -> Option<u64> {
        if let Self::Constant(bits) = self { Some(bits) } else { None }
    }
}

impl Routine {
    pub fn at(&self, (bb, index): Position) -> &Instruction {
        &self.basic_blocks[bb].instructions[index]
    }

    pub fn instructions(&self) -> impl Iterator<Item = (Position, &Instruction)> {
        self.basic_blocks.iter().enumerate().flat_map(|(number, bb)| {
            bb.instructions.iter().enumerate().map(move |(index, each)| ((number, index), each))
        })
    }

    pub fn replace_instructions(&mut self, replacements: Vec<(Position, Instruction)>) {
        for ((bb, index), instruction) in replacements {
            self.basic_blocks[bb].instructions[index] = instruction;
        }
    }

    /// Takes out each chosen instruction, in order. `append` gets its basic block, which so far ends where
    /// it stood, the instruction, and what was noted for it.
    pub fn expand_instructions<Note>(
        &mut self,
        chosen: Vec<(Position, Note)>,
        mut append: impl FnMut(&mut Self, usize, Instruction, Note),
    ) {
        debug_assert!(chosen.is_sorted_by_key(|(position, _)| *position));
        let mut chosen = chosen.into_iter().peekable();
        while let Some(&((bb, _), _)) = chosen.peek() {
            let instructions = std::mem::take(&mut self.basic_blocks[bb].instructions);
            for (index, instruction) in instructions.into_iter().enumerate() {
                match chosen.next_if(|(position, _)| *position == (bb, index)) {
                    Some((_, note)) => append(self, bb, instruction, note),
                    None => self.basic_blocks[bb].instructions.push(instruction),
                }
            }
        }
    }

    pub fn new_value(&mut self, ty: Type) -> Value {
        self.types.push(ty);
        self.types.len() - 1
    }

    /// Each is given by its basic block, and its index there.
    pub fn remove_instructions(&mut self, mut positions: Vec<Position>) {
        positions.sort_unstable();
        for (number, bb) in self.basic_blocks.iter_mut().enumerate() {
            let mut indices = 0..;
            bb.instructions.retain(|_| {
                indices
                    .next()
                    .is_some_and(|index| positions.binary_search(&(number, index)).is_err())
            });
        }
    }
}

impl Instruction {
    pub fn compute(op: Op, operands: &[Operand], result: Value, line: u32) -> Self {
        Self { action: Action::Compute(op), operands: operands.into(), results: vec![result], line }
    }

    pub fn op(&self) -> Option<Op> {
        if let Action::Compute(op) = self.action { Some(op) } else { None }
    }
}

impl BasicBlock {
    /// Everything that the basic block reads.
    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Operand> {
        let own = self.instructions.iter_mut().flat_map(|instruction| &mut instruction.operands);
        own.chain(self.exit.operands_mut())
    }

    /// The values that the basic block reads, once for each reading.
    pub fn reads(&self) -> impl Iterator<Item = Value> {
        let own = self.instructions.iter().flat_map(|instruction| &instruction.operands);
        own.chain(self.exit.operands()).filter_map(|operand| operand.value())
    }
}

impl Edge {
    pub fn to(bb: usize) -> Self {
        Self { to: bb, arguments: Vec::new() }
    }
}

impl Exit {
    pub fn edges(&self) -> &[Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_ref(edge),
            Self::Branch { edges, .. } => edges,
            Self::Return(_) => &[],
        }
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        self.parts_mut().1
    }

    /// Its own operands, and its edges' arguments.
    pub fn operands(&self) -> impl Iterator<Item = &Operand> {
        let own = match self {
            Self::Jump(_) => &[],
            Self::Branch { condition, .. } => std::slice::from_ref(condition),
            Self::Return(results) => &results[..],
        };
        own.iter().chain(self.edges().iter().flat_map(|edge| &edge.arguments))
    }

    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Operand> {
        let (own, edges) = self.parts_mut();
        own.iter_mut().chain(edges.iter_mut().flat_map(|edge| &mut edge.arguments))
    }

    fn parts_mut(&mut self) -> (&mut [Operand], &mut [Edge]) {
        match self {
            Self::Jump(edge) => (&mut [], std::slice::from_mut(edge)),
            Self::Branch { condition, edges, .. } => (std::slice::from_mut(condition), edges),
            Self::Return(results) => (results, &mut []),
        }
    }
}
