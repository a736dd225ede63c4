//! Writing an array a chunk at a time.

use std::path::Path;

use anyhow::{Context, Result};
use mufu_numbers::{Shown, Type};
use rayon::prelude::*;

use super::layout::Layout;
use super::location::{Kind, Location};
use super::{npy, tensors};
use crate::output::Output;

const LINES_PER_TASK: usize = 2048;

/// An array that appears under its name when it is finished.
pub struct Writer {
    output: Output,
    ty: Type,
    encoding: Encoding,
}

#[derive(Clone, Copy)]
enum Encoding {
    Binary { big_endian: bool },
    Text(fn(Shown, &mut String)),
}

impl Writer {
    /// A writer for each path, of a result with this name, type and layout. Text is decimal, unless `hex`
    /// is set or the type has two values in an element.
    pub fn create_all<'a>(
        results: impl IntoIterator<Item = (&'a Path, &'a str, Type, &'a Layout)>,
        hex: bool,
    ) -> Result<Vec<Self>> {
        let (mut files, mut starts) = (Vec::new(), Vec::new());
        for (path, name, ty, layout) in results {
            let location = Location::of(path);
            let header = header(&location, name, ty, layout);
            let header = header.with_context(|| location.file.display().to_string())?;
            let encoding = match location.kind {
                Kind::Text if hex || ty.lanes() > 1 => {
                    Encoding::Text(|shown, text| text.push_str(&shown.hex()))
                }
                Kind::Text => Encoding::Text(Shown::push_decimal),
                kind => Encoding::Binary { big_endian: kind == Kind::Npy && layout.big_endian },
            };
            files.push(location.file);
            starts.push((header, ty, encoding));
        }
        let start = |(mut output, (header, ty, encoding)): (Output, (Vec<u8>, _, _))| {
            output.write(&header)?;
            Ok(Self { output, ty, encoding })
        };
        Output::create_all(&files)?.into_iter().zip(starts).map(start).collect()
    }

    /// Appends the elements with these bits.
    pub fn write(&mut self, elements: impl Iterator<Item = u64>) -> Result<()> {
        let ty = self.ty;
        self.output.write(&match (self.encoding, ty.size()) {
            (Encoding::Text(show), _) => lines(&elements.collect::<Vec<_>>(), ty, show).into(),
            (Encoding::Binary { big_endian }, 1) => encode::<1>(elements, big_endian),
            (Encoding::Binary { big_endian }, 2) => encode::<2>(elements, big_endian),
            (Encoding::Binary { big_endian }, 4) => encode::<4>(elements, big_endian),
            (Encoding::Binary { big_endian }, _) => encode::<8>(elements, big_endian),
        })
    }

    /// Whether it is a pipe that nobody reads any longer.
    pub fn is_closed(&self) -> bool {
        self.output.is_closed()
    }

    /// Puts every file in its place, or none.
    pub fn finish_all(writers: Vec<Self>) -> Result<()> {
        Output::finish_all(writers.into_iter().map(|writer| writer.output).collect())
    }
}

fn header(location: &Location, name: &str, ty: Type, layout: &Layout) -> Result<Vec<u8>> {
    location.check_writable()?;
    match location.kind {
        Kind::Npy => npy::header(layout, ty),
        Kind::Safetensors => tensors::header(location, name, layout, ty),
        _ => Ok(Vec::new()),
    }
}

fn lines(elements: &[u64], ty: Type, show: fn(Shown, &mut String)) -> String {
    let part = |elements: &[u64]| {
        let mut text = String::new();
        for &bits in elements {
            show(Shown { ty, bits }, &mut text);
            text.push('\n');
        }
        text
    };
    elements.par_chunks(LINES_PER_TASK).map(part).collect::<Vec<_>>().concat()
}

fn encode<const SIZE: usize>(elements: impl Iterator<Item = u64>, big_endian: bool) -> Vec<u8> {
    let bytes = |bits: u64| {
        let wide =
            if big_endian { (bits << (64 - 8 * SIZE)).to_be_bytes() } else { bits.to_le_bytes() };
        std::array::from_fn::<u8, SIZE, _>(|i| wide[i])
    };
    elements.map(bytes).collect::<Vec<_>>().into_flattened()
}
