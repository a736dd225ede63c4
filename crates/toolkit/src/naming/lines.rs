//! The lines of CUDA C++ behind a kernel's PTX, for the rare report that names them.
//!
//! A kernel is compiled as the user asked, so mostly without `-lineinfo`. It is compiled again with that
//! flag, and each instruction is found in the second text by its opcode and its position among those like it.

use std::collections::HashMap;

use mufu_replay::{Device, Hazard, Kernel, Module, Reading};

use crate::unit::TranslationUnit;

/// A sentence for each hazard, with lines of source where those can be had.
pub(super) fn in_words(
    hazards: &[Hazard],
    (kernel, ptx): (&Kernel, &str),
    unit: Option<&TranslationUnit>,
) -> Vec<String> {
    let lacks_lines =
        |hazard: &Hazard| kernel.position_in_source(hazard.accesses[0].line).is_none();
    let twin = unit
        .filter(|_| hazards.iter().any(lacks_lines))
        .and_then(|unit| Twin::of(unit, kernel.name(), ptx));
    Hazard::in_words(hazards, |line| match &twin {
        Some(twin) => twin.kernel.position_in_source(*twin.lines.get(&line)?),
        None => kernel.position_in_source(line),
    })
}

/// The same kernel, compiled with its lines.
struct Twin {
    kernel: Kernel,
    /// Its line of PTX for each of the first text's.
    lines: HashMap<u32, u32>,
}

impl Twin {
    fn of(unit: &TranslationUnit, name: &str, first: &str) -> Option<Self> {
        let flags = [&unit.flags[..], &["-lineinfo".into()]].concat();
        let second = unit.compile_with(&flags).ok()?.ptx;
        let module = Module::load(&Device::default(), &second, &[]).ok()?;
        let kernel = Kernel::load_in(&module, &second, Some(name), &Reading::default()).ok()?;
        let (theirs, mut lines) = (lines_by_opcode(&second), HashMap::new());
        for (opcode, own) in lines_by_opcode(first) {
            let same = theirs.get(opcode).filter(|same| same.len() == own.len());
            lines.extend(own.into_iter().zip(same.into_iter().flatten().copied()));
        }
        Some(Self { kernel, lines })
    }
}

fn lines_by_opcode(ptx: &str) -> HashMap<&str, Vec<u32>> {
    let mut lines = HashMap::<_, Vec<_>>::new();
    for (text, line) in ptx.lines().zip(1..) {
        let opcode = text.split_whitespace().find(|word| !word.starts_with(['@', '{']));
        opcode.inspect(|&opcode| lines.entry(opcode).or_default().push(line));
    }
    lines
}
