//! The operands of a machine instruction, and the registers that it writes.

use super::text::MachineInstruction;
use crate::form::op::Mode;
use crate::form::types::Type;
use crate::meaning::convert;

/// The uniform registers are numbered from here, after a thread's own.
const FIRST_UNIFORM: usize = 256;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Location {
    Register(usize),
    /// The 32 bits at a float's high end, or two 16-bit floats.
    Immediate(u32),
    /// An address in the bank of constant memory that holds a kernel's parameters.
    Parameter(u32),
    Elsewhere,
}

#[derive(Clone, Copy)]
pub(super) struct MachineOperand {
    pub location: Location,
    /// Whether each lane is negated, with the low one first.
    pub negated: [bool; 2],
    pub absolute: bool,
    /// The half of the word that each lane reads: 0 for the low half, and 1 for the high.
    pub halves: [usize; 2],
}

impl MachineOperand {
    fn at(location: Location) -> Self {
        Self { location, negated: [false; 2], absolute: false, halves: [0, 1] }
    }

    /// The word that it gives, if it is a literal.
    pub fn literal(self, lane: Type) -> Option<u32> {
        let Location::Immediate(word) = self.location else { return None };
        let low_sign = self.negated[0] && lane.bits() == 16;
        Some(word ^ (u32::from(self.negated[1]) << 31) ^ (u32::from(low_sign) << 15))
    }
}

fn register(name: &str) -> Option<usize> {
    let (first, number) = match name.strip_prefix('U') {
        Some(rest) => (FIRST_UNIFORM, rest),
        None => (0, name),
    };
    Some(first + usize::from(number.strip_prefix('R')?.parse::<u8>().ok()?))
}

/// The bits of a float that is printed in decimal.
fn decimal(text: &str, lane: Type) -> Option<u64> {
    let value: f64 = text.parse().ok()?;
    let bits = value.to_bits();
    Some(if lane == Type::F64 {
        bits >> 32
    } else {
        convert(lane, Type::F64, Mode::NEAREST, [bits, 0])
    })
}

fn operand(text: &str) -> MachineOperand {
    let name = text.trim_start_matches(['-', '|']).split(['.', '|']).next().unwrap_or_default();
    let hex = name.strip_prefix("0x").and_then(|digits| u32::from_str_radix(digits, 16).ok());
    let is_negated = text.starts_with('-');
    let location = match (name, hex) {
        (_, Some(word)) => {
            let word = if is_negated { word.wrapping_neg() } else { word };
            return MachineOperand::at(Location::Immediate(word));
        }
        ("RZ" | "URZ" | "SRZ", _) => Location::Immediate(0),
        _ if name.starts_with("c[0x0][0x") => {
            u32::from_str_radix(name["c[0x0][0x".len()..].trim_end_matches(']'), 16)
                .map_or(Location::Elsewhere, Location::Parameter)
        }
        _ => register(name).map_or(Location::Elsewhere, Location::Register),
    };
    // A swizzle names what the high lane reads, and then the low one. N negates.
    let swizzles = [(".H0_H0", [0, 0]), (".H1_H1", [1, 1]), (".H0_NH1", [1, 0])];
    let swizzle = swizzles.into_iter().find(|(name, _)| text.contains(name));
    MachineOperand {
        location,
        negated: [is_negated != text.contains(".H0_NH1"), is_negated],
        absolute: text.contains('|'),
        halves: swizzle.map_or([0, 1], |(_, halves)| halves),
    }
}

/// The operands in these texts, but for predicates. Floats are of the type `lane`, and two 16-bit ones
/// in a row are one operand, with the high lane first.
pub(super) fn operands(texts: &[&str], lane: Type) -> Vec<MachineOperand> {
    let is_predicate = |text: &str| text.trim_start_matches(['!', 'U']).starts_with('P');
    let mut texts = texts.iter().filter(|text| !is_predicate(text));
    let mut operands = Vec::new();
    while let Some(text) = texts.next() {
        let is_float = text.parse::<f64>().is_ok() || text.ends_with("NAN");
        if !is_float {
            operands.push(operand(text));
            continue;
        }
        let mut word = decimal(text, lane);
        if lane.bits() == 16 {
            let low = texts.next().and_then(|text| decimal(text, lane));
            word = word.zip(low).map(|(high, low)| high << 16 | low);
        }
        let location = word.map_or(Location::Elsewhere, |word| Location::Immediate(word as u32));
        operands.push(MachineOperand::at(location));
    }
    operands
}

/// The first register that an instruction writes, and how many it writes.
pub(super) fn destination(instruction: &MachineInstruction) -> Option<(usize, usize)> {
    let position = match instruction.mnemonic {
        "BRA" | "BRX" | "BRXU" | "JMX" | "JMXU" | "CALL" | "RET" | "BAR" | "WARPSYNC"
        | "NANOSLEEP" => return None,
        // These may write a predicate first.
        "SHFL" | "ATOM" | "ATOMG" | "ATOMS" | "LOP3" | "ULOP3" | "MATCH" | "R2UR" => {
            usize::from(instruction.operands.first()?.contains('P'))
        }
        _ => 0,
    };
    let first = register(instruction.operands.get(position)?.split('.').next()?)?;
    Some((first, width(instruction)))
}

/// How many registers it writes, or stores.
pub(super) fn width(instruction: &MachineInstruction) -> usize {
    let has = |modifier| instruction.has(modifier);
    let first_type =
        instruction.modifiers().find(|modifier| Type::named(&modifier.to_lowercase()).is_some());
    let is_wide = match instruction.mnemonic {
        "LDSM" => {
            return instruction
                .modifiers()
                .last()
                .and_then(|count| count.parse().ok())
                .unwrap_or(1)
                .min(4);
        }
        "HMMA" | "IMMA" | "BMMA" | "QMMA" | "DMMA" | "HGMMA" | "IGMMA" | "BGMMA" | "QGMMA" => {
            return product_width(instruction);
        }
        _ if has("128") => return 4,
        "DADD" | "DMUL" | "DFMA" | "LEPC" => true,
        "CS2R" => !has("32"),
        "F2F" | "I2F" | "FRND" => first_type == Some("F64"),
        "F2I" => has("S64") || has("U64"),
        "ATOM" | "ATOMG" | "ATOMS" => has("64") || has("F64") || has("S64"),
        _ => has("64") || has("WIDE"),
    };
    1 + usize::from(is_wide)
}

/// The registers of a product's result. Its shape is written as `16816`, `16x8x4` or `64x128x16`.
fn product_width(instruction: &MachineInstruction) -> usize {
    let starts_a_shape = |modifier: &&str| modifier.starts_with(|c: char| c.is_ascii_digit());
    let shape = instruction.modifiers().find(starts_a_shape).unwrap_or_default();
    let elements = match shape.strip_prefix("64x").and_then(|rest| rest.split('x').next()) {
        Some(columns) => {
            columns.parse::<u16>().map_or(0, |columns| usize::from(columns.min(256)) / 2)
        }
        None if shape.starts_with('8') => 2,
        None => 4,
    };
    match instruction.mnemonic {
        "DMMA" => 2 * elements,
        _ if instruction.has("F16") && !instruction.has("F32") => elements / 2,
        _ => elements,
    }
}
