//! Room for elements that cannot be read twice from their own file.

use tempfile::SpooledTempFile;

const IN_MEMORY_BYTES: usize = 4 << 20;

pub(super) const SPOOL_FAILED: &str =
    "cannot keep the values in a temporary file; set TMPDIR to a folder with room";

/// Memory at first, and then a file with no name, which goes however the program ends.
pub(super) fn spool() -> SpooledTempFile {
    SpooledTempFile::new(IN_MEMORY_BYTES)
}
