//! The video instructions, whose operands select parts of registers, as `%r1.b0` does.

use super::builder::{Builder, wrong_count};
use crate::error::{Error, Result};
use crate::form::op::{IntegerOp, Op, Relation};
use crate::form::program::Operand::{self, Constant};
use crate::form::types::Type::{self, U32};
use crate::form::video::{Mad, Secondary, Video, VideoOp};
use crate::read::decode::Modifiers;
use crate::read::syntax::Term;

const ALL_BYTES: u8 = 0b1111;
const HIGH_HALF: u8 = 0b1100;

/// An operand, taken apart.
struct Selected<'a> {
    term: Term<'a>,
    is_negated: bool,
    /// The bytes that its selector names, from the lowest of the result on. It is empty without one.
    bytes: Vec<u64>,
}

impl<'a> Selected<'a> {
    fn of(term: &Term<'a>) -> Self {
        let (&Term::Name(name, 0) | &Term::Negated(name)) = term else {
            return Self { term: term.clone(), is_negated: false, bytes: Vec::new() };
        };
        let selector = name.rsplit_once('.').and_then(|(register, selector)| {
            let (kind, digits) = selector.split_at_checked(1)?;
            let size = ["b", "h"].iter().position(|&own| own == kind)? as u64 + 1;
            let parts = digits.chars().rev().map(|digit| digit.to_digit(8).map(u64::from));
            let parts = parts.collect::<Option<Vec<_>>>().filter(|parts| !parts.is_empty())?;
            Some((register, parts.iter().flat_map(|part| part * size..(part + 1) * size).collect()))
        });
        let (register, bytes) = selector.unwrap_or((name, Vec::new()));
        Self { term: Term::Name(register, 0), is_negated: matches!(term, Term::Negated(_)), bytes }
    }
}

fn misfit() -> Error {
    Error::invalid("an operand's selector or sign does not fit the video instruction")
}

impl<'a> Builder<'a, '_> {
    pub(super) fn video(&mut self, m: &mut Modifiers, operands: &[Term<'a>]) -> Result<()> {
        let mut operands: Vec<_> = operands.iter().map(Selected::of).collect();
        if operands.len() == 3 {
            operands.push(Selected::of(&Term::Integer(0)));
        }
        let [d, a, b, c] = &operands[..] else {
            return Err(
                decode(m, [false; 3]).map_or(m.refusal(), |_| wrong_count(4, operands.len()))
            );
        };
        let mut video =
            decode(m, [a, b, c].map(|each| each.is_negated)).ok_or_else(|| m.refusal())?;
        let fits_a_word = |bytes: &[u64]| {
            bytes.iter().all(|&byte| byte < 4) && (video.lanes > 1 || bytes.len() <= 2)
        };
        if !fits_a_word(&d.bytes) || !c.bytes.is_empty() || d.is_negated {
            return Err(misfit());
        }
        if !d.bytes.is_empty() {
            video.bytes = d.bytes.iter().fold(0, |bytes, byte| bytes | 1 << byte);
        }
        if !follows_the_manual(video) {
            return Err(Error::not_modelled(format!(
                "this form of {}, which a card computes otherwise than the manual says,",
                m.mnemonic
            )));
        }
        let words = [self.read(&a.term, U32)?, self.read(&b.term, U32)?];
        let mut select = |index: usize, bytes: &[u64]| match (video.lanes, bytes) {
            (_, []) => Ok(words[index]),
            (1, [first, ..]) if fits_a_word(bytes) => {
                let (ty, length) =
                    (Type::integer(32, video.is_signed[1 + index]), 8 * bytes.len() as u64);
                Ok(self.integer(
                    IntegerOp::Bfe,
                    ty,
                    &[words[index], Constant(8 * first), Constant(length)],
                ))
            }
            (2.., [_, _, _, _]) if bytes.iter().all(|&byte| byte < 8) => {
                let selector = Constant(bytes.iter().rfold(0, |higher, byte| higher << 4 | byte));
                Ok(self.integer(IntegerOp::Prmt, U32, &[words[0], words[1], selector]))
            }
            _ => Err(misfit()),
        };
        let sources: [Operand; 3] =
            [select(0, &a.bytes)?, select(1, &b.bytes)?, self.read(&c.term, U32)?];
        let result = self.compute(Op::Video(video), &sources);
        self.write(&d.term, U32, result)
    }
}

/// Since Volta, the assembler expands these instructions. For one lane, its code is often wrong where the
/// bits above the low 32 matter, and in a merge into the high half.
fn follows_the_manual(video: Video) -> bool {
    let needs_high_bits = video.saturates
        || matches!(video.secondary, Some(Secondary::Min | Secondary::Max))
        || matches!(video.op, VideoOp::Mad { shift: 1.., .. });
    let is_all_signed = video.is_signed == [true; 3]
        && video.bytes == ALL_BYTES
        && video.secondary.is_none()
        && matches!(
            video.op,
            VideoOp::Add | VideoOp::Sub | VideoOp::Absdiff | VideoOp::Min | VideoOp::Max
        );
    video.lanes > 1 || video.bytes != HIGH_HALF && (!needs_high_bits || is_all_signed)
}

/// `negated` is of `a`, `b` and `c`.
fn decode(m: &mut Modifiers, negated: [bool; 3]) -> Option<Video> {
    let name = m.mnemonic.trim_end_matches(['2', '4']);
    let lanes =
        [("", 1), ("2", 2), ("4", 4)].iter().find(|entry| entry.0 == &m.mnemonic[name.len()..])?.1;
    let mut sign = || m.look_up(&[("u32", false), ("s32", true)]);
    let mut is_signed = [name != "vset" && sign()?, sign()?, sign()?];
    let mut clamps = || m.look_up(&[("clamp", true), ("wrap", false)]);
    let op = match (name, lanes) {
        ("vmad", 1) => {
            let variant = match (m.flag("po"), negated[0] != negated[1], negated[2]) {
                (false, false, false) => Mad::Plain,
                (true, false, false) => Mad::PlusOne,
                (false, true, false) => Mad::NegatedProduct,
                (false, false, true) => Mad::NegatedAddend,
                _ => return None,
            };
            // The operands decide the result's sign, whatever its type says.
            is_signed[0] =
                is_signed[1] || is_signed[2] || !matches!(variant, Mad::Plain | Mad::PlusOne);
            VideoOp::Mad { variant, shift: m.look_up(&[("shr7", 7), ("shr15", 15)]).unwrap_or(0) }
        }
        _ if negated.contains(&true) => return None,
        ("vadd", _) => VideoOp::Add,
        ("vsub", _) => VideoOp::Sub,
        ("vavrg", 2..) => VideoOp::Avrg,
        ("vabsdiff", _) => VideoOp::Absdiff,
        ("vmin", _) => VideoOp::Min,
        ("vmax", _) => VideoOp::Max,
        ("vshl", 1) => VideoOp::Shl { clamps: clamps()? },
        ("vshr", 1) => VideoOp::Shr { clamps: clamps()? },
        ("vset", _) => VideoOp::Set(
            m.find(|name| (1..7).find(|&bits| Relation::NAMES[usize::from(bits)] == name))?,
        ),
        _ => return None,
    };
    let secondaries = [("add", Secondary::Add), ("min", Secondary::Min), ("max", Secondary::Max)];
    let secondary = m.look_up(&secondaries[..if lanes == 1 { 3 } else { 1 }]);
    Some(Video { op, lanes, is_signed, saturates: m.flag("sat"), secondary, bytes: ALL_BYTES })
}
