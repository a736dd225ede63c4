//! Writing a file so that it appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

use crate::stdout::ignoring_closed_pipe;

/// A file being written under a temporary name. Dropping it leaves no trace.
pub struct Output {
    path: PathBuf,
    writer: BufWriter<Box<dyn Write>>,
    /// The temporary file and its destination; `None` for a pipe or a device.
    pending: Option<(NamedTempFile, PathBuf)>,
}

impl Output {
    /// `-` is standard output.
    pub fn create(path: &Path) -> Result<Self> {
        Self::open(path).with_context(|| format!("cannot write {}", path.display()))
    }

    fn open(path: &Path) -> io::Result<Self> {
        let existing = fs::metadata(path).ok();
        let (writer, pending): (Box<dyn Write>, _) = if path == Path::new("-") {
            (Box::new(io::stdout()), None)
        } else if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            (Box::new(File::options().write(true).open(path)?), None)
        } else {
            // A link is written through, not replaced.
            let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
            let folder = target.parent().unwrap_or(&target);
            fs::metadata(folder)?;
            let file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
            if let Some(metadata) = existing {
                file.as_file().set_permissions(metadata.permissions())?;
            }
            (Box::new(file.as_file().try_clone()?), Some((file, target)))
        };
        Ok(Self { path: path.into(), writer: BufWriter::new(writer), pending })
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let result = ignoring_closed_pipe(self.writer.write_all(bytes));
        result.with_context(|| format!("cannot write {}", self.path.display()))
    }

    /// Puts the file in its place.
    pub fn finish(mut self) -> Result<()> {
        let result = ignoring_closed_pipe(self.writer.flush()).and_then(|()| match self.pending {
            Some((file, target)) => file.persist(target).map(drop).map_err(Into::into),
            None => Ok(()),
        });
        result.with_context(|| format!("cannot write {}", self.path.display()))
    }
}

/// Writes a whole file through a temporary name, and makes its folder if need be.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    }
    let mut output = Output::create(path)?;
    output.write(contents.as_ref())?;
    output.finish()
}
