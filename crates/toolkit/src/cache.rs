//! Short texts that are slow to make, kept on disk under a digest of all that they depend on.
//!
//! An entry appears whole, by a rename, and ends with its own digest. So processes can share the folder,
//! and a damaged entry is only made again. A folder that cannot be written costs time, and is no error.

use std::io::Write;
use std::path::PathBuf;

use sha2::{Digest, Sha256};

use crate::environment::named_by;

pub(crate) struct Key(String);

fn folder() -> Option<PathBuf> {
    let users =
        || named_by("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")));
    named_by("MUFU_CACHE").or_else(|| Some(users()?.join("mufu")))
}

fn digest<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> String {
    let mut digest = Sha256::new();
    for part in parts {
        digest.update((part.len() as u64).to_le_bytes());
        digest.update(part);
    }
    format!("{:x}", digest.finalize())
}

impl Key {
    pub fn of<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> Self {
        Self(digest(parts))
    }

    fn seal(&self, text: &str) -> String {
        digest([self.0.as_bytes(), text.as_bytes()])
    }

    pub fn load(&self) -> Option<String> {
        let entry = std::fs::read_to_string(folder()?.join(&self.0)).ok()?;
        let (text, seal) = entry.rsplit_once('\n')?;
        (seal == self.seal(text)).then(|| text.into())
    }

    pub fn cached<E>(&self, make: impl FnOnce() -> Result<String, E>) -> Result<String, E> {
        self.load().map_or_else(|| make().inspect(|text| self.store(text)), Ok)
    }

    pub fn store(&self, text: &str) {
        let Some(folder) = folder() else { return };
        let write = || -> std::io::Result<()> {
            std::fs::create_dir_all(&folder)?;
            let mut draft = tempfile::NamedTempFile::new_in(&folder)?;
            write!(draft, "{text}\n{}", self.seal(text))?;
            draft.persist(folder.join(&self.0))?;
            Ok(())
        };
        let _ = write();
    }
}
