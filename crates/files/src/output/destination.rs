//! Where the bytes for a path really go.

use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

#[derive(PartialEq, Eq)]
pub(super) enum Destination {
    Stdout,
    Stderr,
    /// A pipe, a device, or a file that the shell has opened. It is added to, never replaced.
    Stream(PathBuf),
    /// A plain file, which need not exist, by a path with no link in it.
    File(PathBuf),
}

impl Destination {
    /// Follows links one at a time, since the last may dangle, and since `/dev/stdout` must not be
    /// followed to the file behind it.
    pub fn of(path: &Path) -> Result<Self> {
        if path == Path::new("-") {
            return Ok(Self::Stdout);
        }
        let ends_as_folder = path.to_string_lossy().ends_with(std::path::is_separator);
        ensure!(!ends_as_folder && !path.is_dir(), "it is a folder; name a file");
        let descriptors = fs::canonicalize("/dev/fd").ok();
        let mut path = std::path::absolute(path)?;
        for _ in 0..MAX_LINKS {
            let (folder, name) = path.parent().zip(path.file_name()).context("it names no file")?;
            let folder = fs::canonicalize(folder)?;
            let resolved = folder.join(name);
            if descriptors.as_ref() == Some(&folder) {
                return Ok(match name.to_str() {
                    Some("1") => Self::Stdout,
                    Some("2") => Self::Stderr,
                    _ => Self::Stream(resolved),
                });
            }
            match fs::read_link(&resolved) {
                Ok(target) => path = folder.join(target),
                Err(_) if resolved.exists() && !resolved.is_file() => {
                    return Ok(Self::Stream(resolved));
                }
                Err(_) => return Ok(Self::File(resolved)),
            }
        }
        bail!("its links form a loop")
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self == other || self.identity().is_some_and(|identity| other.identity() == Some(identity))
    }

    /// The device and number of a plain file that exists.
    fn identity(&self) -> Option<(u64, u64)> {
        let path = match self {
            Self::Stdout => Path::new("/dev/stdout"),
            Self::Stderr => Path::new("/dev/stderr"),
            Self::Stream(path) | Self::File(path) => path,
        };
        identity(&fs::metadata(path).ok().filter(Metadata::is_file)?)
    }

    /// Opens it for writing in place.
    pub fn append(&self) -> io::Result<Box<dyn Write>> {
        Ok(match self {
            Self::Stdout => Box::new(io::stdout()),
            Self::Stderr => Box::new(io::stderr()),
            Self::Stream(path) | Self::File(path) => {
                Box::new(File::options().append(true).open(path)?)
            }
        })
    }
}

#[cfg(unix)]
fn identity(metadata: &Metadata) -> Option<(u64, u64)> {
    use std::os::unix::fs::MetadataExt;
    Some((metadata.dev(), metadata.ino()))
}

#[cfg(not(unix))]
fn identity(_: &Metadata) -> Option<(u64, u64)> {
    None
}
