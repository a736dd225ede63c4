//! Writing files so that they appear whole and together, or not at all.

mod destination;
mod draft;

use std::fs;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use destination::Destination;
use draft::Draft;
pub use draft::discard_unfinished_then;

/// A file being written under a temporary name, or a stream. Dropping it leaves no trace.
pub struct Output {
    path: PathBuf,
    writer: BufWriter<Box<dyn Write>>,
    /// `None` for a stream.
    draft: Option<Draft>,
    is_closed: bool,
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

impl Output {
    /// `-` is standard output.
    pub fn create(path: &Path) -> Result<Self> {
        let output = Destination::of(path).and_then(|destination| Self::open(path, &destination));
        output.with_context(|| cannot_write(path))
    }

    /// An output for each path. No two may lead to one file.
    pub(crate) fn create_all(paths: &[PathBuf]) -> Result<Vec<Self>> {
        let mut destinations = Vec::<Destination>::new();
        for path in paths {
            let destination = Destination::of(path).with_context(|| cannot_write(path))?;
            if let Some(index) = destinations.iter().position(|it| it.is_same_as(&destination)) {
                let (first, second) = (paths[index].display(), path.display());
                bail!("{first} and {second} are one file; each result needs a file of its own");
            }
            destinations.push(destination);
        }
        let open = |(path, destination): (&PathBuf, _)| {
            Self::open(path, destination).with_context(|| cannot_write(path))
        };
        paths.iter().zip(&destinations).map(open).collect()
    }

    fn open(path: &Path, destination: &Destination) -> Result<Self> {
        let (draft, writer): (_, Box<dyn Write>) = match destination {
            Destination::File(target) => {
                let (draft, file) = Draft::create(target)?;
                (Some(draft), Box::new(file))
            }
            stream => (None, stream.append()?),
        };
        Ok(Self { path: path.into(), writer: BufWriter::new(writer), draft, is_closed: false })
    }

    /// A closed pipe is no error.
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let result = self.writer.write_all(bytes);
        self.check(result)
    }

    /// Whether it is a pipe that nobody reads any longer.
    pub(crate) fn is_closed(&self) -> bool {
        self.is_closed
    }

    /// Puts the file in its place.
    pub fn finish(self) -> Result<()> {
        Self::finish_all(vec![self])
    }

    /// Puts every file in its place, or none.
    pub(crate) fn finish_all(outputs: Vec<Self>) -> Result<()> {
        let mut drafts = Vec::new();
        for mut output in outputs {
            let result = output.writer.flush();
            output.check(result)?;
            drafts.extend(output.draft);
        }
        Draft::place_all(&drafts)
    }

    fn check(&mut self, result: io::Result<()>) -> Result<()> {
        match result {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => self.is_closed = true,
            other => other.with_context(|| cannot_write(&self.path))?,
        }
        Ok(())
    }
}

/// Writes a whole file through a temporary name, and makes its folder if need be.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    write_all(&[(path.into(), contents)])
}

/// Writes every file or none, and makes their folders if need be.
pub fn write_all(files: &[(PathBuf, impl AsRef<[u8]>)]) -> Result<()> {
    let paths: Vec<_> = files.iter().map(|(path, _)| path.clone()).collect();
    for folder in paths.iter().filter_map(|path| path.parent()) {
        fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    }
    let mut outputs = Output::create_all(&paths)?;
    for (output, (_, contents)) in outputs.iter_mut().zip(files) {
        output.write(contents.as_ref())?;
    }
    Output::finish_all(outputs)
}
