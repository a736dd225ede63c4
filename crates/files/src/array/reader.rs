//! Reading an array a chunk at a time.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use mufu_numbers::Type;

use super::column::{self, Printing, TextOptions};
use super::layout::{CHUNK, Kind, Layout};
use super::npy;
use crate::text::read_text;

/// Text is read whole, so that no result is printed before a bad line is found.
const TEXT_LIMIT_MB: u64 = 1024;
/// The most elements of a Fortran array that are put into C order, which happens in memory.
const REORDER_LIMIT: u64 = 1 << 27;

/// An array whose length and type are known to be right.
pub struct Reader {
    path: PathBuf,
    ty: Type,
    pub layout: Layout,
    /// How its decimals were printed, if it has any.
    pub printing: Option<Printing>,
    any_nans: Vec<u64>,
    source: Source,
    position: u64,
}

enum Source {
    File(File),
    Memory(Vec<u64>),
}

impl Reader {
    pub fn open(path: &Path, ty: Type, options: TextOptions) -> Result<Self> {
        let named = || path.display().to_string();
        let (mut printing, mut any_nans) = (None, Vec::new());
        let (layout, source) = if Kind::of(path) == Kind::Text {
            let text = read_text(path, TEXT_LIMIT_MB)?;
            let column = column::read(&text, ty, options).with_context(named)?;
            (printing, any_nans) = (column.printing, column.any_nans);
            (Layout::flat(column.values.len() as u64), Source::Memory(column.values))
        } else {
            let mut file = File::open(path).with_context(|| format!("cannot read {}", named()))?;
            (binary_layout(&mut file, Kind::of(path), ty).with_context(named)?, Source::File(file))
        };
        Ok(Self { path: path.into(), ty, layout, printing, any_nans, source, position: 0 })
    }

    /// The next elements' bits; none at the end.
    pub fn next_chunk(&mut self) -> Result<Vec<u64>> {
        let start = self.position as usize;
        let count = (self.layout.elements() - self.position).min(CHUNK as u64) as usize;
        self.position += count as u64;
        let file = match &mut self.source {
            Source::Memory(values) => return Ok(values[start..][..count].to_vec()),
            Source::File(file) => file,
        };
        let mut bytes = vec![0; count * self.ty.size()];
        file.read_exact(&mut bytes)
            .with_context(|| format!("cannot read {}", self.path.display()))?;
        Ok(match self.ty.size() {
            1 => decode::<1>(&bytes, self.layout.big_endian),
            2 => decode::<2>(&bytes, self.layout.big_endian),
            4 => decode::<4>(&bytes, self.layout.big_endian),
            _ => decode::<8>(&bytes, self.layout.big_endian),
        })
    }

    /// Goes back to the first element.
    pub fn rewind(&mut self) -> Result<()> {
        if let Source::File(file) = &mut self.source {
            file.seek_relative(-((self.position * self.ty.size() as u64) as i64))?;
        }
        self.position = 0;
        Ok(())
    }

    /// Whether the element at this position is the word `nan`, which stands for any NaN.
    pub fn is_any_nan(&self, position: u64) -> bool {
        self.any_nans.binary_search(&position).is_ok()
    }

    fn reorder(&mut self) -> Result<()> {
        let len = self.layout.elements();
        ensure!(
            len <= REORDER_LIMIT,
            "{}: it is in Fortran order and another file is not, which is limited to \
             {REORDER_LIMIT} elements; save it through numpy.ascontiguousarray",
            self.path.display()
        );
        let mut values = vec![0; len as usize];
        while self.position < len {
            for (position, bits) in (self.position..).zip(self.next_chunk()?) {
                values[self.layout.c_index(position) as usize] = bits;
            }
        }
        (self.source, self.position, self.layout.fortran_order) =
            (Source::Memory(values), 0, false);
        Ok(())
    }
}

/// Makes the readers give matching elements in step, and returns the layout that results should
/// have: that of the first `.npy` file, if there is one. Fortran order is kept only if every reader
/// has it, and `allow_fortran` is set.
pub fn align(readers: &mut [Reader], allow_fortran: bool) -> Result<Layout> {
    let is_npy = |reader: &Reader| Kind::of(&reader.path) == Kind::Npy;
    let lead = readers.iter().position(is_npy).unwrap_or(0);
    for reader in &*readers {
        let (a, b) = (&readers[lead], reader);
        let (first, second) = (a.path.display(), b.path.display());
        let (m, n) = (a.layout.elements(), b.layout.elements());
        ensure!(m == n, "{first} has {m} values, but {second} has {n}; they must be equally long");
        let long_axes =
            |r: &Reader| -> Vec<_> { r.layout.shape.iter().copied().filter(|&e| e != 1).collect() };
        let (m, n) = (long_axes(a), long_axes(b));
        if m != n && m.len() > 1 && n.len() > 1 {
            bail!("{first} has the shape {m:?}, but {second} has {n:?}; reshape or transpose one");
        }
    }
    if !allow_fortran || readers.iter().any(|reader| !reader.layout.fortran_order) {
        readers
            .iter_mut()
            .filter(|reader| reader.layout.fortran_order)
            .try_for_each(Reader::reorder)?;
    }
    Ok(readers[lead].layout.clone())
}

/// Leaves the file at its first element.
fn binary_layout(file: &mut File, kind: Kind, ty: Type) -> Result<Layout> {
    let metadata = file.metadata()?;
    ensure!(metadata.is_file(), "not a plain file, so its length is unknown; save the data in one");
    let (bytes, size) = (metadata.len(), ty.size() as u64);
    if kind == Kind::Bin {
        let mut start = Vec::new();
        file.take(npy::MAGIC.len() as u64).read_to_end(&mut start)?;
        file.rewind()?;
        ensure!(start != npy::MAGIC, "this is a NumPy array; name it .npy");
        ensure!(
            bytes % size == 0,
            "its {bytes} bytes are not whole {size}-byte words: it is cut off after word {}, or \
             holds another type; save it again as {ty}",
            bytes / size
        );
        return Ok(Layout::flat(bytes / size));
    }
    let (layout, header) = npy::read_header(file, ty)?;
    let (found, wanted) = (bytes - header, layout.elements());
    ensure!(
        found >= wanted * size,
        "the file is cut off after {} of its {wanted} values; save or copy it again",
        found / size
    );
    ensure!(
        found == wanted * size,
        "more data follows its {wanted} values; save one array in a file"
    );
    Ok(layout)
}

fn decode<const SIZE: usize>(bytes: &[u8], big_endian: bool) -> Vec<u64> {
    let element = |bytes: &[u8; SIZE]| {
        let mut wide = [0; 8];
        wide[..SIZE].copy_from_slice(bytes);
        if big_endian {
            u64::from_be_bytes(wide) >> (64 - 8 * SIZE)
        } else {
            u64::from_le_bytes(wide)
        }
    };
    bytes.as_chunks().0.iter().map(element).collect()
}
