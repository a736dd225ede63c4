//! Finding nvcc, ptxas and nvdisasm, and running them.

use std::collections::HashSet;
use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::environment::named_by;
use crate::error::ToolError;
use crate::search::{environment_packages, interpreter_packages, remembered_packages, toolkits};

/// Where pip's packages put them, below a folder of packages: in CUDA 13, and before.
const IN_PACKAGES: [&str; 3] =
    ["nvidia/cu13/bin", "nvidia/cuda_nvcc/bin", "nvidia/cuda_nvdisasm/bin"];
const IN_TRITON: &str = "triton/backends/nvidia/bin";
const USUAL_TOOLKIT: &str = "/usr/local/cuda";

/// A tool gets this many seconds, and one more for each so many bytes of its input.
const LEAST_SECONDS: u64 = 30;
const BYTES_A_SECOND: u64 = 4 << 10;
const POLL: Duration = Duration::from_millis(1);

/// One of NVIDIA's programs.
#[derive(Clone)]
pub(crate) struct Program(pub PathBuf);

/// What a program did, if it ended by itself.
pub(crate) struct Ended {
    pub succeeded: bool,
    /// What it wrote to [`Program::OUTPUT`], or else printed.
    pub output: Vec<u8>,
    pub messages: String,
    /// Where it ran. That is gone now.
    pub folder: PathBuf,
}

impl Program {
    /// The name by which its arguments can give it a file to write.
    pub const OUTPUT: &str = "output";

    /// The one that a variable such as `MUFU_PTXAS` names, or else each that is installed, the likeliest
    /// first. `packages` are folders of Python packages.
    pub fn installed<'a>(
        name: &str,
        packages: &'a [PathBuf],
    ) -> Box<dyn Iterator<Item = Self> + 'a> {
        if let Some(path) = named_by(&format!("MUFU_{}", name.to_ascii_uppercase())) {
            return Box::new((path != Path::new("none")).then_some(Self(path)).into_iter());
        }
        let at_hand = || packages.iter().cloned().chain(environment_packages());
        let from_pip = |folder: PathBuf| IN_PACKAGES.map(|below| folder.join(below));
        let on_path = Vec::from_iter(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
        let folders = (at_hand().flat_map(from_pip))
            .chain(toolkits().map(|toolkit| toolkit.join("bin")))
            .chain(on_path.into_iter().filter(|folder| folder.is_absolute()))
            .chain([Path::new(USUAL_TOOLKIT).join("bin")])
            .chain(at_hand().map(|folder| folder.join(IN_TRITON)));
        // A caller that has its own packages is a Python, and no other's are wanted.
        let others = remembered_packages()
            .chain(interpreter_packages())
            .take(if packages.is_empty() { usize::MAX } else { 0 });
        let others = others.flat_map(move |folder| {
            [folder.join(IN_TRITON)].into_iter().chain(from_pip(folder)).rev()
        });
        let (file, mut seen) = (format!("{name}{}", env::consts::EXE_SUFFIX), HashSet::new());
        let files = folders.chain(others).map(move |folder| folder.join(&file));
        Box::new(files.filter(move |path| path.is_file() && seen.insert(path.clone())).map(Self))
    }

    /// It changes when the program's file does. Reading the whole file would be too slow.
    pub fn stamp(&self) -> String {
        let metadata = fs::metadata(&self.0).ok();
        format!("{:?} {:?}", self.0, metadata.map(|file| (file.len(), file.modified().ok())))
    }

    pub fn failed(&self, why: impl ToString) -> ToolError {
        ToolError::Failed { tool: self.0.display().to_string(), why: why.to_string() }
    }

    /// Another program of the same installation.
    pub fn beside(&self, name: &str) -> Self {
        let own = fs::canonicalize(&self.0).unwrap_or_else(|_| self.0.clone());
        Self(own.with_file_name(format!("{name}{}", env::consts::EXE_SUFFIX)))
    }

    pub fn version(&self) -> Result<String, ToolError> {
        let banner = self.run(&["--version"], &[])?.output;
        version_in(&banner).ok_or_else(|| self.failed("it does not give its version"))
    }

    /// Runs it on files with these names and bytes, which the `arguments` may name.
    pub fn run(&self, arguments: &[&str], files: &[(&str, &[u8])]) -> Result<Ended, ToolError> {
        self.run_for(LEAST_SECONDS, arguments, files)
    }

    /// The same, for a program that may need so many seconds for the smallest input.
    pub fn run_for(
        &self,
        least_seconds: u64,
        arguments: &[&str],
        files: &[(&str, &[u8])],
    ) -> Result<Ended, ToolError> {
        let stated = env::var("MUFU_TOOL_SECONDS").ok().and_then(|seconds| seconds.parse().ok());
        let bytes: usize = files.iter().map(|(_, input)| input.len()).sum();
        let seconds = stated.unwrap_or(least_seconds + bytes as u64 / BYTES_A_SECOND);
        let run = || -> std::io::Result<Option<Ended>> {
            // Files and not pipes take what it prints, so that nothing can block.
            let folder = tempfile::tempdir()?;
            let [printed, messages, output] =
                ["printed", "messages", Self::OUTPUT].map(|name| folder.path().join(name));
            files
                .iter()
                .try_for_each(|(name, input)| fs::write(folder.path().join(name), input))?;
            let mut child = Command::new(std::path::absolute(&self.0)?)
                .args(arguments)
                .current_dir(&folder)
                .stdin(Stdio::null())
                .stdout(File::create(&printed)?)
                .stderr(File::create(&messages)?)
                .spawn()?;
            let start = Instant::now();
            let status = loop {
                match child.try_wait()? {
                    Some(status) => break status,
                    None if start.elapsed().as_secs() < seconds => std::thread::sleep(POLL),
                    None => return child.kill().and_then(|()| child.wait()).map(|_| None),
                }
            };
            let mut messages = String::from_utf8_lossy(&fs::read(messages)?).trim().to_owned();
            if messages.is_empty() || status.code().is_none() {
                messages = format!("{messages} ({status})").trim_start().into();
            }
            let output = fs::read(if output.exists() { output } else { printed })?;
            let folder = fs::canonicalize(&folder)?;
            Ok(Some(Ended { succeeded: status.success(), output, messages, folder }))
        };
        let hung = || ToolError::Hung { tool: self.0.display().to_string(), seconds };
        run().map_err(|error| self.failed(error))?.ok_or_else(hung)
    }
}

/// Such as `13.0.88`, from a tool's banner.
pub(crate) fn version_in(banner: &[u8]) -> Option<String> {
    let banner = String::from_utf8_lossy(banner);
    let (_, release) = banner.split_once("Cuda compilation tools, release ")?;
    let number =
        release.split_once(", V")?.1.split(|c: char| !c.is_ascii_digit() && c != '.').next()?;
    Some(number.to_owned()).filter(|number| !number.is_empty())
}
