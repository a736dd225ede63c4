//! The locations where users have NVRTC.

use std::path::{Path, PathBuf};

use crate::search::{environment_packages, interpreter_packages, toolkits};

/// The library's file in versions 13, 12 and 11.8.
const FILES: [&str; 3] = match cfg!(windows) {
    true => ["nvrtc64_130_0.dll", "nvrtc64_120_0.dll", "nvrtc64_112_0.dll"],
    false => ["libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2"],
};

/// Where pip's packages put it, below a folder of packages: in CUDA 13, and before.
const IN_PACKAGES: [&str; 2] = match cfg!(windows) {
    true => ["nvidia/cu13/bin/x86_64", "nvidia/cuda_nvrtc/bin"],
    false => ["nvidia/cu13/lib", "nvidia/cuda_nvrtc/lib"],
};

/// Where a toolkit or a conda environment puts it.
const IN_TOOLKIT: [&str; 4] = ["lib64", "lib", "bin", "bin/x64"];

/// The files to try: in Python's packages, in a toolkit, and then by name on the loader's path.
pub(super) fn candidates(packages: &[PathBuf]) -> impl Iterator<Item = PathBuf> {
    let packages =
        packages.iter().cloned().chain(environment_packages()).chain(interpreter_packages());
    let from_pip = packages.flat_map(|folder| IN_PACKAGES.map(|below| folder.join(below)));
    let from_toolkit = toolkits().flat_map(|folder| IN_TOOLKIT.map(|below| folder.join(below)));
    let files = from_pip.chain(from_toolkit).flat_map(|folder| FILES.map(|file| folder.join(file)));
    files.filter(|file| file.is_file()).chain(FILES.map(PathBuf::from))
}

/// The companion library of the NVRTC in this file. Those of other versions may lie there too.
pub(super) fn builtins_beside(library: &Path, (major, minor): (i32, i32)) -> Option<PathBuf> {
    let file = match cfg!(windows) {
        true => format!("nvrtc-builtins64_{major}{minor}.dll"),
        false => format!("libnvrtc-builtins.so.{major}.{minor}"),
    };
    Some(folder_of(library)?.join(file)).filter(|file| file.is_file())
}

/// The folders with CUDA's headers, such as `cuda_fp16.h`, that came with the NVRTC in this file.
pub(super) fn headers_beside(library: &Path) -> Vec<PathBuf> {
    // Those of CUB and of the C++ library have a folder of their own in CUDA 13, and in pip's packages.
    let locations = [
        "../include",
        "../../include",
        "../../cuda_runtime/include",
        "../include/cccl",
        "../../include/cccl",
        "../../cuda_cccl/include",
    ];
    let folders =
        folder_of(library).into_iter().flat_map(|folder| locations.map(|p| folder.join(p)));
    folders
        .filter(|folder| {
            ["cuda_fp16.h", "cuda/atomic"].iter().any(|header| folder.join(header).is_file())
        })
        .collect()
}

/// `None` for a bare name, which the loader looks up.
fn folder_of(library: &Path) -> Option<&Path> {
    library.parent().filter(|folder| !folder.as_os_str().is_empty())
}
