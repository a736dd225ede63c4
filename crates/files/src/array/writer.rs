//! Writing an array a chunk at a time.

use std::path::Path;

use anyhow::{Result, ensure};
use mufu_numbers::Shown;
use mufu_numbers::Type;

use super::layout::{Kind, Layout};
use super::npy;
use crate::output::Output;

/// An array that appears under its name when it is finished.
pub struct Writer {
    output: Output,
    ty: Type,
    encoding: Encoding,
}

#[derive(Clone, Copy)]
enum Encoding {
    Binary { big_endian: bool },
    Text(fn(Shown) -> String),
}

impl Writer {
    /// Text is decimal, unless `hex` is set or the type has two values in an element.
    pub fn create(path: &Path, ty: Type, layout: &Layout, hex: bool) -> Result<Self> {
        let is_archive = path.extension().is_some_and(|extension| extension == "npz");
        ensure!(!is_archive, "{}: an archive cannot be written; name it .npy", path.display());
        let mut output = Output::create(path)?;
        let encoding = match Kind::of(path) {
            Kind::Npy => {
                output.write(&npy::header(layout, ty)?)?;
                Encoding::Binary { big_endian: layout.big_endian }
            }
            Kind::Bin => Encoding::Binary { big_endian: false },
            Kind::Text if hex || ty.lanes() > 1 => Encoding::Text(Shown::hex),
            Kind::Text => Encoding::Text(Shown::decimal),
        };
        Ok(Self { output, ty, encoding })
    }

    /// Appends the elements with these bits.
    pub fn write(&mut self, elements: impl Iterator<Item = u64>) -> Result<()> {
        let ty = self.ty;
        self.output.write(&match (self.encoding, ty.size()) {
            (Encoding::Text(show), _) => {
                elements.map(|bits| show(Shown { ty, bits }) + "\n").collect::<String>().into()
            }
            (Encoding::Binary { big_endian }, 1) => encode::<1>(elements, big_endian),
            (Encoding::Binary { big_endian }, 2) => encode::<2>(elements, big_endian),
            (Encoding::Binary { big_endian }, 4) => encode::<4>(elements, big_endian),
            (Encoding::Binary { big_endian }, _) => encode::<8>(elements, big_endian),
        })
    }

    pub fn finish(self) -> Result<()> {
        self.output.finish()
    }
}

fn encode<const SIZE: usize>(elements: impl Iterator<Item = u64>, big_endian: bool) -> Vec<u8> {
    let bytes = |bits: u64| {
        let wide =
            if big_endian { (bits << (64 - 8 * SIZE)).to_be_bytes() } else { bits.to_le_bytes() };
        std::array::from_fn::<u8, SIZE, _>(|i| wide[i])
    };
    elements.map(bytes).collect::<Vec<_>>().into_flattened()
}
