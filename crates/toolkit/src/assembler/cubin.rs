//! Machine code that another compiler had ptxas build.

use std::path::PathBuf;

use object::{Object, ObjectSection};

/// The very code that a card would run for some PTX, as Triton keeps it.
pub struct Cubin {
    pub bytes: Vec<u8>,
    /// The program that built it, its target, such as `sm_90a`, and its other options.
    pub ptxas: PathBuf,
    pub target: String,
    pub options: Vec<String>,
}

/// The name and the bytes of each section whose name starts so.
fn sections<'a>(cubin: &'a [u8], start: &str) -> Vec<(&'a str, &'a [u8])> {
    let Ok(file) = object::File::parse(cubin) else { return Vec::new() };
    let all = file.sections().filter_map(|section| section.name().ok().zip(section.data().ok()));
    all.filter(|(name, _)| name.starts_with(start)).collect()
}

/// Whether it gives each instruction's line of PTX.
pub(super) fn has_lines(cubin: &[u8]) -> bool {
    [".nv_debug_line_sass", ".nv_debug_ptx_txt"]
        .iter()
        .all(|name| !sections(cubin, name).is_empty())
}

pub(super) fn have_the_same_code(first: &[u8], second: &[u8]) -> bool {
    let code = sections(first, ".text.");
    !code.is_empty() && code == sections(second, ".text.")
}
