//! The operations as source for ports, in 32-bit integer arithmetic.
//!
//! There is one description, in a small part of WGSL: the `.wgsl` files here, the ROM's tables, and
//! the catalog's sequences. [`link`] keeps what the chosen operations need, and [`c`] translates it.

mod c;
mod drivers;
mod link;
mod sequences;
mod tables;

use anyhow::{Context, Result, ensure};
use mufu::rom::Table;
use mufu::unit::RADIANS_TO_TURNS;
use mufu::{Format, Operation, Rom};

use super::template::{File, origin};
use crate::template::fill;

const DESCRIPTION: [&str; 3] =
    [include_str!("numbers.wgsl"), include_str!("unit.wgsl"), include_str!("arithmetic.wgsl")];

/// The description of some operations, ready to be written in either language.
pub struct Source {
    operations: Vec<&'static Operation>,
    description: String,
    origin: String,
}

impl Source {
    /// The operations with these names or, if there are none, all that can be exported.
    pub fn new(rom: &Rom, names: &[String]) -> Result<Self> {
        let named: Vec<_> = names.iter().map(|name| find(name.trim())).collect::<Result<_>>()?;
        let operations: Vec<_> = mufu::operations()
            .filter(|op| op.format != Format::F64 && (named.is_empty() || named.contains(op)))
            .collect();

        let mut shared = fill(
            &DESCRIPTION.join("\n"),
            &[
                ("TABLES", tables::all(rom)),
                ("RADIANS_TO_TURNS", format!("{RADIANS_TO_TURNS:#x}u")),
            ],
        );
        for table in Table::ALL {
            let key = format!("{}_SCALE", table.name().to_uppercase());
            shared = fill(&shared, &[(key.as_str(), table.scale().to_string())]);
        }
        let description = link::link(&shared, &sequences::all(&operations)?);
        Ok(Self { operations, description, origin: origin(rom) })
    }

    /// The header, and the driver that writes a port's digests.
    pub fn c_files(&self) -> Vec<File> {
        let header = self.file(include_str!("mufu_bits.h.in"), c::translate(&self.description));
        vec![("mufu_bits.h", header), ("mufu_digests.c", drivers::c(&self.operations))]
    }

    /// The shader, and the driver that writes a port's digests.
    pub fn wgsl_files(&self) -> Vec<File> {
        let shader = self.file(include_str!("mufu_bits.wgsl.in"), self.description.clone());
        vec![("mufu_bits.wgsl", shader), ("mufu_digests.py", drivers::wgsl(&self.operations))]
    }

    fn file(&self, template: &str, description: String) -> String {
        fill(template, &[("ORIGIN", self.origin.clone()), ("DESCRIPTION", description)])
    }
}

fn find(name: &str) -> Result<&'static Operation> {
    let op = mufu::find(name).with_context(|| format!("`{name}`"))?;
    ensure!(
        op.format != Format::F64,
        "{op} is not exported: only f32, f16 and bf16 operations are"
    );
    Ok(op)
}
