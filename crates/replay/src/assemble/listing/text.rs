//! The text that `nvdisasm -c -gp` prints, as sections of machine instructions.

use crate::error::{Error, Result};

/// What stands before the line of PTX from which the next instructions came.
const LINE_MARK: &str = "//## File \".nv_debug_ptx_txt";

/// The code of a kernel or a device function, with the subroutines that are its own.
pub(super) struct Section<'a> {
    pub name: &'a str,
    pub instructions: Vec<MachineInstruction<'a>>,
    /// Each with the index of the instruction that follows it.
    pub labels: Vec<(&'a str, usize)>,
}

pub(super) struct MachineInstruction<'a> {
    /// Such as `P0` or `!P0`.
    pub guard: Option<&'a str>,
    pub mnemonic: &'a str,
    modifiers: &'a str,
    pub operands: Vec<&'a str>,
    /// `None` in the assembler's own subroutines, such as the slow path of a division.
    pub line: Option<u32>,
}

impl<'a> MachineInstruction<'a> {
    pub fn modifiers(&self) -> impl Iterator<Item = &'a str> {
        self.modifiers.split('.')
    }

    pub fn has(&self, modifier: &str) -> bool {
        self.modifiers().any(|own| own == modifier)
    }

    /// The labels that it may jump to.
    pub fn targets(&self) -> impl Iterator<Item = &'a str> {
        // Before Hopper, a long branch can be a call to a label.
        let jumps =
            matches!(self.mnemonic, "CALL" | "BRA" | "BRX" | "BRXU" | "JMP" | "JMX" | "JMXU");
        let operands = self.operands.iter().filter(move |_| jumps);
        operands.filter_map(|operand| {
            let label = &operand[operand.find(".L_")?..];
            label.split([')', '"', ' ']).next()
        })
    }

    /// Whether the next instruction may follow it.
    pub fn falls_through(&self) -> bool {
        let is_conditional =
            self.guard.is_some() || self.mnemonic == "BRA" && self.operands.len() > 1;
        is_conditional || !matches!(self.mnemonic, "BRA" | "BRX" | "BRXU" | "EXIT" | "RET")
    }
}

pub(super) fn not_understood(why: impl std::fmt::Display) -> Error {
    Error::listing(format!("the listing of the machine code is not understood: {why}"))
}

pub(super) fn sections(listing: &str) -> Result<Vec<Section<'_>>> {
    let (mut sections, mut line, mut is_internal) = (Vec::<Section>::new(), None, false);
    // A function's `.size` names the label at its end, which shows that none of it was cut off.
    let mut awaited_ends = Vec::new();
    for text in listing.lines().map(str::trim).filter(|text| !text.is_empty()) {
        let strange = || {
            not_understood(format!(
                "it has `{}`",
                text.chars().take(80).collect::<String>().escape_debug()
            ))
        };
        if let Some(place) = text.strip_prefix(LINE_MARK) {
            let number = place.split_once(", line ").and_then(|(_, rest)| rest.split(' ').next());
            line = Some(number.and_then(|number| number.parse().ok()).ok_or_else(strange)?);
        } else if let Some(rest) = text.strip_prefix(".section\t.text.") {
            let name = rest.split(',').next().unwrap_or(rest);
            sections.push(Section { name, instructions: Vec::new(), labels: Vec::new() });
            line = None;
        } else if let Some(size) = text.strip_prefix(".size") {
            let end = size.split_once(",(").and_then(|(_, rest)| rest.split(' ').next());
            awaited_ends.extend(end);
        } else if text.starts_with("/*") {
            let instruction = instruction(text, line.filter(|_| !is_internal));
            let section = sections.last_mut().ok_or_else(strange)?;
            section.instructions.push(instruction.ok_or_else(strange)?);
        } else if let Some(label) = text.strip_suffix(':') {
            let section = sections.last_mut().ok_or_else(strange)?;
            section.labels.push((label, section.instructions.len()));
            awaited_ends.retain(|&end| end != label);
            if !label.starts_with('.') {
                is_internal = label.contains("__cuda_sm");
            }
        } else if !text.starts_with(['.', '/']) {
            return Err(strange());
        }
    }
    match awaited_ends.is_empty() {
        true => Ok(sections),
        false => Err(not_understood("it ends in the middle of a function")),
    }
}

/// From a line such as `/*01c0*/ @!P0 FFMA.FTZ R5, R8.reuse, R11, R11 ;`.
fn instruction(text: &str, line: Option<u32>) -> Option<MachineInstruction<'_>> {
    let text = text.split_once("*/")?.1.trim_start().strip_suffix(';')?;
    let (guard, text) = match text.strip_prefix('@') {
        Some(guarded) => {
            guarded.split_once(' ').map(|(guard, rest)| (Some(guard), rest.trim_start()))?
        }
        None => (None, text),
    };
    let (opcode, operands) = text.split_once(' ').unwrap_or((text, ""));
    let (mnemonic, modifiers) = opcode.split_once('.').unwrap_or((opcode, ""));
    let operands =
        operands.split(',').map(str::trim).filter(|operand| !operand.is_empty()).collect();
    let is_mnemonic = mnemonic.starts_with(|c: char| c.is_ascii_uppercase());
    is_mnemonic.then_some(MachineInstruction { guard, mnemonic, modifiers, operands, line })
}
