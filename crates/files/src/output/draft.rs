//! Files under temporary names, and their move into place.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, ensure};
use tempfile::{NamedTempFile, TempPath};

/// The drafts that exist. A signal belongs to the whole process, and so must what it cleans up.
static DRAFTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn drafts() -> MutexGuard<'static, Vec<PathBuf>> {
    DRAFTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes every unfinished file, and calls `end`, which should end the process. Until it returns,
/// no file is begun or put in place.
pub fn discard_unfinished_then(end: impl FnOnce()) {
    let drafts = drafts();
    for path in drafts.iter() {
        // The process is ending, and the others should still go.
        let _ = fs::remove_file(path);
    }
    end();
}

/// A file beside its target. Dropping it removes it.
pub(super) struct Draft {
    path: TempPath,
    target: PathBuf,
}

impl Draft {
    pub fn create(target: &Path) -> Result<(Self, File)> {
        let permissions = fs::metadata(target).ok().map(|metadata| metadata.permissions());
        if let Some(permissions) = &permissions {
            // A rename asks only for the folder's leave.
            ensure!(!permissions.readonly(), "it is read-only");
            File::options().write(true).open(target)?;
        }
        let (file, path) = {
            let mut drafts = drafts();
            let (file, path) = beside(target, |path| File::create_new(path))?.into_parts();
            drafts.push(path.to_path_buf());
            (file, path)
        };
        let draft = Self { path, target: target.into() };
        permissions.map(|permissions| file.set_permissions(permissions)).transpose()?;
        Ok((draft, file))
    }

    /// Moves every draft to its target. If one cannot be moved, those before it are undone.
    pub fn place_all(all: &[Self]) -> Result<()> {
        let _no_interruption = drafts();
        let mut placed = Vec::new();
        for (index, draft) in all.iter().enumerate() {
            let is_last = index + 1 == all.len();
            let place = || -> io::Result<_> {
                let earlier = if is_last { None } else { draft.keep_earlier()? };
                fs::rename(&draft.path, &draft.target)?;
                Ok(earlier)
            };
            match place() {
                Ok(earlier) => placed.push((draft, earlier)),
                Err(error) => {
                    placed.into_iter().for_each(|(draft, earlier)| draft.undo(earlier));
                    return Err(error).context(format!("cannot write {}", draft.target.display()));
                }
            }
        }
        Ok(())
    }

    /// A second name for the file at the target, or a copy where there are no hard links.
    fn keep_earlier(&self) -> io::Result<Option<TempPath>> {
        let target = &self.target;
        let link = || beside(target, |path| fs::hard_link(target, path));
        let copy = |_| beside(target, |path| fs::copy(target, path).map(drop));
        target.exists().then(|| Ok(link().or_else(copy)?.into_temp_path())).transpose()
    }

    fn undo(&self, earlier: Option<TempPath>) {
        // The first error is the one to report. What cannot go back is at least not removed.
        match earlier {
            Some(earlier) => drop(earlier.persist(&self.target).map_err(|error| error.path.keep())),
            None => drop(fs::remove_file(&self.target)),
        }
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let mut drafts = drafts();
        // Before it leaves the list, so that a signal cannot come between. It may have been moved.
        let _ = fs::remove_file(&self.path);
        drafts.retain(|path| *path != *self.path);
    }
}

fn beside<T>(
    target: &Path,
    make: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<NamedTempFile<T>> {
    tempfile::Builder::new().make_in(target.parent().unwrap_or(target), make)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_move_that_fails_undoes_the_earlier_ones() {
        let folder = tempfile::tempdir().unwrap();
        let [old, new, blocked] = ["old", "new", "blocked"].map(|name| folder.path().join(name));
        fs::write(&old, "precious").unwrap();
        let all = [&old, &new, &blocked].map(|target| Draft::create(target).unwrap().0);
        fs::create_dir(&blocked).unwrap();
        assert!(Draft::place_all(&all).is_err());
        drop(all);
        assert_eq!(fs::read(&old).unwrap(), b"precious");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
    }
}
