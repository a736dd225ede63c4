//! The machine that writes a sequence down as SASS, with every predicated step included. The
//! catalog's `sass` strings must be constants, so a test holds each to the listing derived here.

use core::cell::RefCell;
use std::{format, string::String, vec::Vec};

use super::idioms::Idioms;
use super::instructions::{Condition, Machine};
use super::sequence::{MAX_OPERANDS, Sequence};
use crate::arithmetic::{Rounding, Subnormals};
use crate::unit::{Function, Half};

/// The line that wrote a word; `None` for an operand or a constant.
type Line = Option<usize>;

#[derive(Default)]
struct Lister {
    lines: RefCell<Vec<String>>,
}

pub(crate) fn of<S: Sequence>() -> String {
    let lister = Lister::default();
    S::run(&lister, [None; MAX_OPERANDS]);
    lister.lines.into_inner().join("; ")
}

impl Lister {
    fn write(&self, text: &str) -> Line {
        let mut lines = self.lines.borrow_mut();
        lines.push(text.into());
        Some(lines.len() - 1)
    }

    fn arithmetic(&self, mnemonic: &str, (rounding, subnormals): (Rounding, Subnormals)) -> Line {
        let ftz = if subnormals == Subnormals::Flush { ".FTZ" } else { "" };
        let rz = if rounding == Rounding::TowardZero { ".RZ" } else { "" };
        self.write(&format!("{mnemonic}{ftz}{rz}"))
    }
}

impl Idioms for Lister {}

impl Machine for Lister {
    type Word = Line;
    type Predicate = Line;

    fn constant(&self, _: u32) -> Line {
        None
    }

    fn mufu(&self, function: Function, _: Line) -> Line {
        self.write(function.name())
    }

    fn mul(&self, _: Line, _: Line, mode: (Rounding, Subnormals)) -> Line {
        self.arithmetic("FMUL", mode)
    }

    fn add(&self, _: Line, _: Line, subnormals: Subnormals) -> Line {
        self.arithmetic("FADD", (Rounding::Nearest, subnormals))
    }

    fn fma(&self, _: [Line; 3], subnormals: Subnormals) -> Line {
        self.arithmetic("FFMA", (Rounding::Nearest, subnormals))
    }

    fn test(&self, _: Condition, _: Line) -> Line {
        self.write("FSETP")
    }

    fn any(&self, _: Line) -> bool {
        true
    }

    /// A step whose result is taken only under a predicate is that step, predicated.
    fn select(&self, predicate: Line, yes: Line, _: Line) -> Line {
        let Some(line) = yes else { return self.write("FSEL") };
        let mut lines = self.lines.borrow_mut();
        // Of two tests in a row, the second needs a register of its own.
        let is_second = predicate?.checked_sub(1).is_some_and(|before| lines[before] == "FSETP");
        lines[line].insert_str(0, if is_second { "@Q " } else { "@P " });
        yes
    }

    /// Both conversions are part of the unit's 16-bit instruction.
    fn widen(&self, _: Half, x: Line, _: u32) -> Line {
        x
    }

    fn narrow(&self, half: Half, y: Line) -> Line {
        self.lines.borrow_mut()[y?] += if half == Half::F16 { ".F16" } else { ".BF16" };
        y
    }

    fn join(&self, _: Line, _: Line) -> Line {
        self.write("PRMT")
    }
}
