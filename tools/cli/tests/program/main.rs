//! The `mufu` program, run as a user would, from an empty folder.

#[cfg(unix)]
mod assembler;
mod containers;
mod diff;
mod eval;
mod files;
mod formulas;
#[cfg(unix)]
mod nvcc;
mod outputs;
mod replay;
mod reports;
mod run;
mod verify;

use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

struct Folder(TempDir);

struct Run {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, file: &str) -> PathBuf {
        self.0.path().join(file)
    }

    fn write(&self, file: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(file), contents).unwrap();
    }

    fn read(&self, file: &str) -> Vec<u8> {
        std::fs::read(self.path(file)).unwrap()
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mufu"));
        // Hides any card, so that the tests do the same on every machine.
        command
            .args(shlex::split(arguments).unwrap())
            .current_dir(&self.0)
            .env("CUDA_VISIBLE_DEVICES", "");
        command
    }

    fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }

    fn json(&self, arguments: &str, status: i32) -> Value {
        serde_json::from_str(&self.run(&format!("{arguments} --json")).expect(status, "")).unwrap()
    }
}

impl Run {
    fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code().unwrap(), stdout, stderr }
    }

    /// Checks the exit status and that something was printed, and returns standard output.
    #[track_caller]
    fn expect(self, status: i32, text: &str) -> String {
        let Self { stdout, stderr, .. } = &self;
        assert!(
            self.status == status && (stdout.contains(text) || stderr.contains(text)),
            "{}: {stdout}{stderr}",
            self.status
        );
        self.stdout
    }
}

fn npy(dtype: &str, fortran: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let order = if fortran { "True" } else { "False" };
    let header = format!("{{'descr': '{dtype}', 'fortran_order': {order}, 'shape': ({shape}), }}");
    [b"\x93NUMPY\x01\x00\x76\x00", format!("{header:117}\n").as_bytes(), data].concat()
}

fn little(values: impl IntoIterator<Item = f32>) -> Vec<u8> {
    values.into_iter().flat_map(f32::to_le_bytes).collect()
}
