//! `ldmatrix`, `stmatrix` and `movmatrix`.

use crate::error::Result;
use crate::form::cooperation::WarpOp;
use crate::form::op::{IntegerOp, Op, Relation};
use crate::form::program::{Access, Effect, Operand, WHOLE_WARP};
use crate::form::types::Type::{self, Pred, U16, U32};
use crate::read::decode::Modifiers;
use crate::read::lower::builder::{Builder, exactly};
use crate::read::lower::memory::elements;
use crate::read::syntax::Term;

impl<'a> Builder<'a, '_> {
    /// Stops the threads for which `matters` holds, unless their address is a multiple of `size`.
    fn require_alignment(
        &mut self,
        (access, address): (Access, Operand),
        size: u64,
        matters: Operand,
        fault: &'static str,
    ) {
        let ty = address.value().map_or(Type::U64, |register| self.routine.types[register]);
        let low = self.resize(address, ty, U32);
        let low =
            self.integer(IntegerOp::Add, U32, &[low, Operand::Constant(access.offset % size)]);
        let rest = self.integer(IntegerOp::And, U32, &[low, Operand::Constant(size - 1)]);
        let is_misaligned = self.compare(Relation::GREATER, rest, Operand::Constant(0));
        let (guard, is_wrong) =
            (self.guard, self.integer(IntegerOp::And, Pred, &[is_misaligned, matters]));
        self.guard = self.integer(IntegerOp::And, Pred, &[guard, is_wrong]);
        self.effect(Effect::Trap(fault), &[], &[]);
        self.guard = guard;
    }

    /// `ldmatrix` and `stmatrix`, as shuffles and plain accesses. Lane 8m + r has the address of row
    /// r of matrix m. Lane 4i + j holds the elements 2j and 2j + 1 of row i, or with `.trans`, of
    /// column i.
    pub(in crate::read::lower) fn move_matrices(
        &mut self,
        m: &mut Modifiers,
        operands: &[Term<'a>],
    ) -> Result<()> {
        let (is_load, is_transposed) = (m.mnemonic == "ldmatrix", m.flag("trans"));
        let count = m.look_up(&[("x1", 1), ("x2", 2), ("x4", 4)]);
        let count = count.filter(|_| m.flag("sync") && m.flag("aligned") && m.flag("m8n8"));
        let count = count.ok_or_else(|| m.refusal())?;
        let [first, second] = exactly(operands)?;
        let (registers, address) = if is_load { (first, second) } else { (second, first) };
        let (access, address) = self.in_memory(m, address)?;
        if (access.ty, access.elements) != (U16, 1) {
            return Err(m.refusal());
        }
        let pointer = address.value().map_or(Type::U64, |register| self.routine.types[register]);
        let width = if pointer.is_wide() { Type::U64 } else { U32 };
        let address = self.resize(address, pointer, width);

        let (lane, constant) = (self.lane(), Operand::Constant);
        let has_a_row = self.compare(Relation::LESS, lane, constant(8 * count as u64));
        self.require_alignment(
            (access, address),
            16,
            has_a_row,
            "a matrix's row is misaligned: it must start at a multiple of 16 bytes",
        );
        let i = self.integer(IntegerOp::Shr, U32, &[lane, constant(2)]);
        let j = self.integer(IntegerOp::And, U32, &[lane, constant(3)]);
        let twice_j = self.integer(IntegerOp::Add, U32, &[j, j]);
        // The row and the column of a lane's first element. Two in one row are a single access.
        let (row, column, part) = if is_transposed { (twice_j, i, U16) } else { (i, twice_j, U32) };
        let column_bytes = self.integer(IntegerOp::Add, U32, &[column, column]);
        let column_bytes = self.resize(column_bytes, U32, width);
        let access = Access { ty: part, ..access };

        let registers = elements(registers, count)?;
        let mut loaded = Vec::new();
        for (matrix, register) in (0..).zip(registers) {
            let mut addresses = Vec::new();
            for index in 0..32 / part.bits() {
                let down = constant(8 * matrix + u64::from(index));
                let owner = self.integer(IntegerOp::Add, U32, &[row, down]);
                let start = self.in_lane(address, owner, width);
                addresses.push(self.integer(IntegerOp::Add, width, &[start, column_bytes]));
            }
            if is_load {
                loaded.push(self.load_parts(access, &addresses));
            } else {
                let value = self.read(register, U32)?;
                self.store_parts(access, &addresses, value);
            }
        }
        // All of it is one instruction of the warp, so no lane goes on before the others are done.
        self.warp(WarpOp::Sync, WHOLE_WARP, &[], &[]);
        registers.iter().zip(loaded).try_for_each(|(term, value)| self.write(term, U32, value))
    }

    /// One register, from an address for each of its parts.
    pub(super) fn load_parts(&mut self, access: Access, addresses: &[Operand]) -> Operand {
        let load = |&address| self.effect(Effect::Load(access), &[address], &[access.ty])[0];
        let (mut parts, mut ty) = (Vec::from_iter(addresses.iter().map(load)), access.ty);
        while parts.len() > 1 {
            parts = parts.chunks(2).map(|pair| self.compute(Op::Pack(ty), pair)).collect();
            ty = Op::Pack(ty).result();
        }
        parts[0]
    }

    pub(super) fn store_parts(&mut self, access: Access, addresses: &[Operand], value: Operand) {
        for (&address, index) in addresses.iter().zip(0..) {
            let part = match addresses {
                [_] => value,
                _ => self.compute(Op::Extract { part: access.ty, whole: U32, index }, &[value]),
            };
            self.effect(Effect::Store(access), &[address, part], &[]);
        }
    }

    /// `movmatrix`. Lane 4i + j gets element i of the rows 2j and 2j + 1.
    pub(in crate::read::lower) fn transpose_matrix(
        &mut self,
        m: &mut Modifiers,
        operands: &[Term<'a>],
    ) -> Result<()> {
        if !["sync", "aligned", "m8n8", "trans", "b16"].iter().all(|name| m.flag(name)) {
            return Err(m.refusal());
        }
        let ([destination, source], lane, constant) =
            (exactly(operands)?, self.lane(), Operand::Constant);
        let source = self.read(source, U32)?;
        let [j, is_odd, word] = [(0, 2), (2, 1), (3, 2)].map(|(start, length)| {
            self.integer(IntegerOp::Bfe, U32, &[lane, constant(start), constant(length)])
        });
        let upper = self.integer(IntegerOp::MadLo, U32, &[j, constant(8), word]);
        let lower = self.integer(IntegerOp::Add, U32, &[upper, constant(4)]);
        let [upper, lower] = [upper, lower].map(|holder| self.in_lane(source, holder, U32));
        let selector =
            self.integer(IntegerOp::MadLo, U32, &[is_odd, constant(0x2222), constant(0x5410)]);
        let pair = self.integer(IntegerOp::Prmt, U32, &[upper, lower, selector]);
        self.write(destination, U32, pair)
    }
}
