//! An opcode's modifiers. Each must be taken by whoever gives it a meaning; any that is left over
//! is refused.

use crate::error::{Error, Result};
use crate::form::op::Rounding;
use crate::form::types::Type;

pub(crate) struct Modifiers<'a> {
    opcode: &'a str,
    pub mnemonic: &'a str,
    left: Vec<&'a str>,
}

impl<'a> Modifiers<'a> {
    pub fn of(opcode: &'a str) -> Self {
        let mut parts = opcode.split('.');
        Self { opcode, mnemonic: parts.next().unwrap_or_default(), left: parts.collect() }
    }

    /// Takes the first modifier that `meaning` knows.
    pub fn find<T>(&mut self, meaning: impl Fn(&'a str) -> Option<T>) -> Option<T> {
        let (index, found) =
            self.left.iter().enumerate().find_map(|(i, name)| Some((i, meaning(name)?)))?;
        self.left.remove(index);
        Some(found)
    }

    pub fn flag(&mut self, wanted: &str) -> bool {
        self.one_of(&[wanted]).is_some()
    }

    pub fn one_of(&mut self, names: &[&str]) -> Option<&'a str> {
        self.find(|name| names.contains(&name).then_some(name))
    }

    pub fn look_up<T: Copy>(&mut self, table: &[(&str, T)]) -> Option<T> {
        self.find(|name| table.iter().find(|entry| entry.0 == name).map(|entry| entry.1))
    }

    /// Takes every modifier that changes no result.
    pub fn ignore(&mut self, is_harmless: impl Fn(&str) -> bool) {
        self.left.retain(|name| !is_harmless(name));
    }

    pub fn ty(&mut self) -> Option<Type> {
        self.find(Type::named)
    }

    /// `.rn`, `.rz`, `.rm` or `.rp`.
    pub fn rounding(&mut self) -> Option<Rounding> {
        self.find(|name| named_rounding(name).filter(|&rounding| rounding != Rounding::NearestAway))
    }

    /// `.rni`, `.rzi`, `.rmi` or `.rpi`.
    pub fn integral_rounding(&mut self) -> Option<Rounding> {
        self.find(|name| named_rounding(name.strip_suffix('i').filter(|stem| stem.len() == 2)?))
    }

    /// The error for an instruction that is not modelled at all.
    pub fn refusal(&self) -> Error {
        let stem = self.opcode.split('.').next().unwrap_or_default();
        let is_tensor = stem.ends_with("mma") || stem.ends_with("matrix") || stem == "tcgen05";
        let kind = if is_tensor { "tensor-core instruction" } else { "instruction" };
        Error::not_modelled(format!("the {kind} {:.80}", self.opcode))
    }

    pub fn finish(&self) -> Result<()> {
        match self.left.first() {
            Some(name) => {
                Err(Error::not_modelled(format!("the modifier .{name:.40} of {:.80}", self.opcode)))
            }
            None => Ok(()),
        }
    }
}

fn named_rounding(name: &str) -> Option<Rounding> {
    Rounding::NAMES.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
}
