//! The folders in which users have NVIDIA's libraries and programs.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::cache::Key;
use crate::environment::named_by;

/// Installations of CUDA, and the conda environment, which is laid out like one.
pub(crate) fn toolkits() -> impl Iterator<Item = PathBuf> {
    ["CONDA_PREFIX", "CUDA_HOME", "CUDA_PATH"].into_iter().filter_map(named_by)
}

/// The folders of packages of the active Python environment.
pub(crate) fn environment_packages() -> impl Iterator<Item = PathBuf> {
    ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(named_by).flat_map(|prefix| {
        let patterns = ["lib/python3*/site-packages", "Lib/site-packages"];
        patterns.into_iter().flat_map(move |pattern| matching(&prefix, pattern))
    })
}

fn matching(folder: &Path, pattern: &str) -> Vec<PathBuf> {
    let folder = glob::Pattern::escape(&folder.to_string_lossy());
    glob::glob(&format!("{folder}/{pattern}")).into_iter().flatten().flatten().collect()
}

/// Those of the Python on the `PATH`. Without an environment, or with a shim such as pyenv's, only the
/// interpreter knows them. It is started when the first one is wanted.
pub(crate) fn interpreter_packages() -> impl Iterator<Item = PathBuf> {
    let ask = |python| {
        let script = "import sys; print(*filter(None, sys.path), sep='\\n')";
        let output =
            Command::new(python).args(["-c", script]).stdin(Stdio::null()).output().ok()?;
        let answer = String::from_utf8_lossy(&output.stdout).into_owned();
        interpreter_key().store(&answer);
        Some(folders(&answer))
    };
    ["python3", "python"].into_iter().filter_map(ask).take(1).flatten()
}

/// Its last answer. Asking again would take longer than all the rest of loading a program.
pub(crate) fn remembered_packages() -> impl Iterator<Item = PathBuf> {
    std::iter::once_with(|| interpreter_key().load()).flatten().flat_map(|answer| folders(&answer))
}

fn folders(lines: &str) -> Vec<PathBuf> {
    lines.lines().map(PathBuf::from).collect()
}

/// What decides which Python runs, and where it looks.
fn interpreter_key() -> Key {
    let names = ["PATH", "HOME", "PYTHONPATH", "PYTHONHOME", "PYTHONNOUSERSITE", "PYENV_VERSION"];
    let values = names.map(|name| env::var_os(name).unwrap_or_default());
    Key::of(values.iter().map(|value| value.as_encoded_bytes()))
}
