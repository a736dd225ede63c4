//! Reading an array a chunk at a time.

use std::io::{Cursor, SeekFrom};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use mufu_numbers::Type;

use super::binary::{self, Words};
use super::dtype::Dtype;
use super::layout::{CHUNK, Layout};
use super::location::{Kind, Location};
use super::text::{self, Positions, Printing, TextOptions};
use super::{npz, tensors};

/// The most elements of a Fortran array that are put into C order, which happens in memory.
const REORDER_LIMIT: u64 = 1 << 27;

/// An array whose length and type are known to be right.
pub struct Reader {
    path: PathBuf,
    ty: Type,
    pub layout: Layout,
    /// How its decimals were printed, if it has any.
    pub printing: Option<Printing>,
    /// What the user should know of how it was read, such as the lines that were skipped.
    pub notes: Vec<String>,
    has_shape: bool,
    any_nans: Positions,
    words: Words,
    position: u64,
}

impl Reader {
    /// Text is read to its end here, so that no result is written before a bad line is found.
    pub fn open(path: &Path, ty: Type, options: TextOptions) -> Result<Self> {
        let reader = Self::open_for_a_kernel(path, ty, options)?;
        if let Some(dtype) = reader.layout.made_of_parts {
            bail!(
                "{}: the dtype is {dtype}, but the operation takes {ty}; {}",
                path.display(),
                Dtype::cast_to(ty)
            );
        }
        Ok(reader)
    }

    /// It also takes bools as bytes, and complex numbers as pairs of floats.
    pub fn open_for_a_kernel(path: &Path, ty: Type, options: TextOptions) -> Result<Self> {
        let location = Location::of(path);
        let named = || location.file.display().to_string();
        let unreadable = || format!("cannot read {}", named());
        location.check_readable().with_context(named)?;
        let (mut printing, mut notes, mut any_nans) = Default::default();
        let file = || binary::open(&location.file).with_context(unreadable);
        let (layout, words) = match location.kind {
            Kind::Text => {
                let source = crate::text::open(path).with_context(unreadable)?;
                text::read(source, ty, options).map(|column| {
                    (printing, notes, any_nans) = (column.printing, column.notes, column.any_nans);
                    (Layout::flat(column.count), Words::new(column.words, 0))
                })
            }
            Kind::Bin => binary::raw(file()?, ty),
            Kind::Npy => binary::npy(file()?, ty),
            Kind::Npz => npz::open(file()?, &location, ty),
            Kind::Safetensors => tensors::open(file()?, &location, ty),
        }
        .with_context(named)?;
        let has_shape = !matches!(location.kind, Kind::Text | Kind::Bin);
        let path = path.into();
        let mut reader =
            Self { path, ty, layout, printing, notes, has_shape, any_nans, words, position: 0 };
        reader.rewind()?;
        Ok(reader)
    }

    /// The next elements' bits; none at the end.
    pub fn next_chunk(&mut self) -> Result<Vec<u64>> {
        let count = (self.layout.elements() - self.position).min(CHUNK as u64) as usize;
        self.position += count as u64;
        let mut bytes = vec![0; count * self.ty.size()];
        let read = self.words.source.read_exact(&mut bytes);
        read.with_context(|| format!("cannot read {}", self.path.display()))?;
        Ok(match self.ty.size() {
            1 => decode::<1>(&bytes, self.layout.big_endian),
            2 => decode::<2>(&bytes, self.layout.big_endian),
            4 => decode::<4>(&bytes, self.layout.big_endian),
            _ => decode::<8>(&bytes, self.layout.big_endian),
        })
    }

    /// Goes back to the first element.
    pub fn rewind(&mut self) -> Result<()> {
        self.words.source.seek(SeekFrom::Start(self.words.start))?;
        self.position = 0;
        Ok(())
    }

    /// Whether the element at this position is the word `nan`, which stands for any NaN.
    pub fn is_any_nan(&self, position: u64) -> bool {
        self.any_nans.contains(position)
    }

    fn reorder(&mut self) -> Result<()> {
        let len = self.layout.elements();
        ensure!(
            len <= REORDER_LIMIT,
            "{}: it is in Fortran order and another file is not, which is limited to \
             {REORDER_LIMIT} elements; save it through numpy.ascontiguousarray",
            self.path.display()
        );
        let size = self.ty.size();
        let (mut reordered, mut chunk) = (vec![0; len as usize * size], vec![0; CHUNK * size]);
        for start in (0..len).step_by(CHUNK) {
            chunk.truncate((len - start) as usize * size);
            self.words.source.read_exact(&mut chunk)?;
            for (position, word) in (start..).zip(chunk.chunks(size)) {
                let index = self.layout.c_index(position) as usize;
                reordered[index * size..][..size].copy_from_slice(word);
            }
        }
        (self.words, self.layout.fortran_order) = (Words::new(Cursor::new(reordered), 0), false);
        Ok(())
    }
}

/// Makes the readers give matching elements in step, and returns the layout that results should
/// have: that of the first file with a shape, if any. Fortran order is kept only if every reader
/// has it, and `allow_fortran` is set.
pub fn align(readers: &mut [Reader], allow_fortran: bool) -> Result<Layout> {
    let lead = readers.iter().position(|reader| reader.has_shape).unwrap_or(0);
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
