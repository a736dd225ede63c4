//! The places where users have NVRTC.

use std::env;
use std::path::{Path, PathBuf};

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
    let packages = packages.iter().cloned().chain(python_packages());
    let from_pip = packages.flat_map(|folder| IN_PACKAGES.map(|below| folder.join(below)));
    let toolkits = variables(["CONDA_PREFIX", "CUDA_HOME", "CUDA_PATH"]);
    let from_toolkit = toolkits.flat_map(|folder| IN_TOOLKIT.map(|below| folder.join(below)));
    let files = from_pip.chain(from_toolkit).flat_map(|folder| FILES.map(|file| folder.join(file)));
    files.filter(|file| file.is_file()).chain(FILES.map(PathBuf::from))
}

fn variables<const N: usize>(names: [&str; N]) -> impl Iterator<Item = PathBuf> {
    names.into_iter().filter_map(env::var_os).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// The folders of packages of the active Python environment.
fn python_packages() -> impl Iterator<Item = PathBuf> {
    let environments = variables(["VIRTUAL_ENV", "CONDA_PREFIX"]).flat_map(|prefix| {
        let patterns = ["lib/python3*/site-packages", "Lib/site-packages"];
        patterns.into_iter().flat_map(move |pattern| matching(&prefix, pattern))
    });
    // Without an environment, or with a shim such as pyenv's, only the interpreter knows.
    let ask = |python| {
        let script = "import sys; print(*filter(None, sys.path), sep='\\n')";
        let mut command = std::process::Command::new(python);
        let output =
            command.args(["-c", script]).stdin(std::process::Stdio::null()).output().ok()?;
        Some(String::from_utf8_lossy(&output.stdout).lines().map(PathBuf::from).collect::<Vec<_>>())
    };
    environments.chain(["python3", "python"].into_iter().filter_map(ask).take(1).flatten())
}

fn matching(folder: &Path, pattern: &str) -> Vec<PathBuf> {
    let folder = glob::Pattern::escape(&folder.to_string_lossy());
    glob::glob(&format!("{folder}/{pattern}")).into_iter().flatten().flatten().collect()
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
    let places = ["../include", "../../include", "../../cuda_runtime/include"];
    let folders = folder_of(library).into_iter().flat_map(|folder| places.map(|p| folder.join(p)));
    folders.filter(|folder| folder.join("cuda_fp16.h").is_file()).collect()
}

/// `None` for a bare name, which the loader looks up.
fn folder_of(library: &Path) -> Option<&Path> {
    library.parent().filter(|folder| !folder.as_os_str().is_empty())
}
