//! Files that hold one array as words: `.bin` and `.npy`.

use std::fs::{self, File};
use std::io::{Read, Seek};
use std::path::Path;

use anyhow::{Result, ensure};
use mufu_numbers::Type;

use super::layout::Layout;
use super::npy;

pub(super) trait Source: Read + Seek + Send + Sync {}

impl<T: Read + Seek + Send + Sync> Source for T {}

/// Where an array's elements lie.
pub(super) struct Words {
    pub source: Box<dyn Source>,
    pub start: u64,
}

impl Words {
    pub fn new(source: impl Source + 'static, start: u64) -> Self {
        Self { source: Box::new(source), start }
    }
}

pub(super) fn open(path: &Path) -> Result<File> {
    let is_plain = fs::metadata(path)?.is_file();
    ensure!(is_plain, "not a plain file, so its length is unknown; save the data in one");
    Ok(File::open(path)?)
}

pub(super) fn raw(file: File, ty: Type) -> Result<(Layout, Words)> {
    let (bytes, size) = (file.metadata()?.len(), ty.size() as u64);
    let mut start = Vec::new();
    (&file).take(128).read_to_end(&mut start)?;
    ensure!(!start.starts_with(npy::MAGIC), "this is a NumPy array; name it .npy");
    // PyTorch's checkpoints are often named .bin.
    let is_pickle = start.starts_with(b"PK\x03\x04") && start.windows(4).any(|it| it == b".pkl");
    ensure!(
        !is_pickle,
        "this is a file of PyTorch's, not raw words; name it .pt to see what to do"
    );
    ensure!(
        bytes % size == 0,
        "its {bytes} bytes are not whole {size}-byte words: it is cut off after word {}, or \
         holds another type; save it again as {ty}",
        bytes / size
    );
    Ok((Layout::flat(bytes / size), Words::new(file, 0)))
}

pub(super) fn npy(mut file: File, ty: Type) -> Result<(Layout, Words)> {
    let (layout, header) = npy::read_header(&mut file, ty)?;
    npy::check_length(&layout, ty, file.metadata()?.len().saturating_sub(header))?;
    Ok((layout, Words::new(file, header)))
}
