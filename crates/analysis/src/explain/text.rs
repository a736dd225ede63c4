//! The parts of an explanation's text that functions and kernels share.

use std::fmt;

use mufu_function::Origin;

use super::stages::{INSTRUCTION, Stage};

/// In a replay, the unit's stages are set in under their instruction.
pub(super) fn write_stage(
    f: &mut fmt::Formatter<'_>,
    Stage { stage, text, values }: &Stage,
    is_replayed: bool,
) -> fmt::Result {
    let indent = if is_replayed { "              " } else { "  " };
    match *stage == INSTRUCTION {
        true => writeln!(f, "  line {:<5}{text}", values["line"].to_string()),
        false => writeln!(f, "{indent}{stage:<14}{text}"),
    }
}

pub(super) fn write_places(f: &mut fmt::Formatter<'_>, origin: &Origin) -> fmt::Result {
    writeln!(f, "\n  {}", origin.assembler)?;
    match origin.places.is_empty() {
        true => writeln!(
            f,
            "  No rule of the assembler decided any bit: each instruction ran as the PTX has it."
        )?,
        false => writeln!(f, "  It decided these places; --reading NAME reverses one.")?,
    }
    for place in &origin.places {
        let note = if place.reversed { " (reversed)" } else { "" };
        writeln!(f, "    {:<17}{}{note}", place.name, place.decision)?;
    }
    if !origin.assembler.open.is_empty() {
        writeln!(f, "  These are open, so a card may give other bits:")?;
    }
    origin
        .assembler
        .open
        .iter()
        .try_for_each(|place| writeln!(f, "    {:<17}{}", place.name, place.decision))
}
