//! The instructions that take a tensor map: the copies by one, and the changes to one.

use crate::error::{Error, Result};
use crate::form::address::{SHARED, Space};
use crate::form::cooperation::WarpOp;
use crate::form::map_bytes::{self, MOST_AXES, TENSOR_MAP_BYTES};
use crate::form::op::IntegerOp;
use crate::form::program::{Access, Effect, Operand, WHOLE_WARP};
use crate::form::tensor_copy::TensorCopy;
use crate::form::types::Type::{U8, U16, U32, U64};
use crate::read::decode::Modifiers;
use crate::read::lower::builder::{Builder, exactly};
use crate::read::lower::copies::COUNTS_BYTES;
use crate::read::lower::memory::{elements, scope, space};
use crate::read::syntax::Term;

const REDUCTIONS: [&str; 8] = ["add", "min", "max", "inc", "dec", "and", "or", "xor"];

impl<'a> Builder<'a, '_> {
    /// `cp.async.bulk.tensor`, and its reduction.
    pub(in crate::read::lower) fn copy_tensor(
        &mut self,
        m: &mut Modifiers,
        operands: &[Term<'a>],
    ) -> Result<()> {
        let rank = m.look_up(&[("1d", 1), ("2d", 2), ("3d", 3), ("4d", 4), ("5d", 5)]);
        let (is_load, rank) = match ([space(m), space(m)], rank) {
            ([Space::Window(SHARED), Space::Generic], Some(rank)) if m.flag(COUNTS_BYTES) => {
                (true, rank)
            }
            ([Space::Generic, Space::Window(SHARED)], Some(rank)) if m.flag("bulk_group") => {
                (false, rank)
            }
            _ => return Err(m.refusal()),
        };
        m.flag("tile");
        let is_im2col = rank >= 3 && m.flag(if is_load { "im2col" } else { "im2col_no_offs" });
        let is_multicast = is_load && m.flag("multicast::cluster");
        let reduction = match !is_load && m.flag("reduce") {
            true => {
                Some(REDUCTIONS.into_iter().find(|name| m.flag(name)).ok_or_else(|| m.refusal())?)
            }
            false => None,
        };
        m.finish()?;

        let more = if is_load { 1 + usize::from(is_im2col) + usize::from(is_multicast) } else { 0 };
        let (tile, tensor, rest) = match operands {
            [to, from, rest @ ..] if rest.len() == more && is_load => (to, from, rest),
            [to, from] if !is_load => (from, to, &[][..]),
            _ => return Err(Error::invalid("the tensor's copy has the wrong number of operands")),
        };
        let (map, coordinates) = match tensor {
            Term::Address(inside) if inside.len() == 2 => (&inside[0], elements(&inside[1], rank)?),
            _ => return Err(Error::invalid("a tensor is given as [map, {coordinates}]")),
        };
        let (tile, start) = self.pointer(Space::Window(SHARED), U8, tile)?;
        let mut inputs = vec![start, self.read(map, U64)?];
        for coordinate in coordinates {
            inputs.push(self.read(coordinate, U32)?);
        }
        let tensor = Access::new(Space::Generic, U8, 1);
        let mut copy = TensorCopy { tile, tensor, rank, is_im2col, barrier: None, reduction };
        if let [barrier, rest @ ..] = rest {
            for offset in if is_im2col { elements(&rest[0], rank - 2)? } else { &[] } {
                inputs.push(self.read(offset, U16)?);
            }
            let (access, address) = self.pointer(Space::Window(SHARED), U64, barrier)?;
            copy.barrier = Some(access);
            inputs.push(address);
            inputs.extend(
                rest.last()
                    .filter(|_| is_multicast)
                    .map(|blocks| self.read(blocks, U16))
                    .transpose()?,
            );
        }
        self.linker.blocks_interact |= reduction.is_some();
        self.effect(Effect::TensorCopy(copy.into()), &inputs, &[]);
        Ok(())
    }

    pub(in crate::read::lower) fn tensor_map(
        &mut self,
        m: &mut Modifiers,
        operands: &[Term<'a>],
    ) -> Result<()> {
        match m.one_of(&["replace", "cp_fenceproxy"]) {
            Some("replace") => self.replace_field(m, operands),
            Some(_) => self.publish_map(m, operands),
            None => Err(m.refusal()),
        }
    }

    fn replace_field(&mut self, m: &mut Modifiers, operands: &[Term<'a>]) -> Result<()> {
        let numbers = [
            ("global_address", map_bytes::ADDRESS),
            ("rank", map_bytes::RANK),
            ("elemtype", map_bytes::ELEMENT),
            ("interleave_layout", map_bytes::INTERLEAVE),
            ("swizzle_mode", map_bytes::SWIZZLE),
            ("fill_mode", map_bytes::FILL),
        ];
        let lists = [
            ("box_dim", map_bytes::BOX),
            ("global_dim", map_bytes::SHAPE),
            ("global_stride", map_bytes::STRIDES),
            ("element_stride", map_bytes::STEPS),
        ];
        m.ignore(|modifier| matches!(modifier, "tile" | "b1024" | "b32" | "b64"));
        let (field, axis, address, value) = match (m.look_up(&numbers), m.look_up(&lists), operands)
        {
            (Some(field), None, [address, value]) => (field, 0, address, value),
            (None, Some(field), [address, Term::Integer(axis), value])
                if *axis < MOST_AXES as u64 =>
            {
                (field, *axis, address, value)
            }
            _ => return Err(m.refusal()),
        };
        let (mut access, map) = self.pointer(space(m), field.ty, address)?;
        access.offset =
            access.offset.wrapping_add(field.offset as u64 + axis * field.ty.size() as u64);
        let value = self.read(value, field.ty)?;
        self.effect(Effect::Store(access), &[map, value], &[]);
        Ok(())
    }

    /// Each lane of the warp copies one word.
    fn publish_map(&mut self, m: &mut Modifiers, operands: &[Term<'a>]) -> Result<()> {
        m.ignore(|modifier| {
            matches!(modifier, "tensormap::generic" | "release" | "sync" | "aligned")
        });
        let (spaces, _) = ([space(m), space(m)], scope(m));
        let [to, from, size] = exactly(operands)?;
        if !matches!(*size, Term::Integer(bytes) if bytes == TENSOR_MAP_BYTES as u64) {
            return Err(Error::invalid(format!("a tensor map has {TENSOR_MAP_BYTES} bytes")));
        }
        let lane = self.lane();
        let offset = self.integer(IntegerOp::MulWide, U32, &[lane, Operand::Constant(4)]);
        let mut own_word = |space, term| {
            let (access, start) = self.pointer(space, U32, term)?;
            let start = self.as_wide_address(start);
            Ok::<_, Error>((access, self.integer(IntegerOp::Add, U64, &[start, offset])))
        };
        let ((to, target), (from, source)) = (own_word(spaces[0], to)?, own_word(spaces[1], from)?);
        self.warp(WarpOp::Sync, WHOLE_WARP, &[], &[]);
        let word = self.effect(Effect::Load(from), &[source], &[U32])[0];
        self.effect(Effect::Store(to), &[target, word], &[]);
        self.warp(WarpOp::Sync, WHOLE_WARP, &[], &[]);
        Ok(())
    }
}
