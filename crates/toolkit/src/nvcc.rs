//! nvcc, which compiles a file with its host code and the system's headers. It needs no GPU, but it
//! needs the host's C++ compiler.

use std::path::{Path, PathBuf};

use crate::cache::Key;
use crate::error::ToolError;
use crate::flags::{self, AssemblerOptions};
use crate::nvrtc::Compiled;
use crate::program::Program;
use crate::ptxas::Ptxas;

const INPUT: &str = "input.cu";
/// The host compiler's file of arguments.
const HOSTS_FLAGS: &str = "flags";
/// Many builds ask for these. They only let more code compile.
const ALLOWANCES: [&str; 2] = ["--extended-lambda", "--expt-relaxed-constexpr"];
/// A short file may include very long headers.
const LEAST_SECONDS: u64 = 600;
/// Each name expression becomes the value of a variable whose name starts so.
const NAMED: &str = "mufu_named_";

/// The toolkit's headers that pip has in packages of their own, by how their names start.
const HEADERS: [(&str, &str); 9] = [
    ("cublas", "nvidia-cublas"),
    ("cufft", "nvidia-cufft"),
    ("curand", "nvidia-curand"),
    ("cusolver", "nvidia-cusolver"),
    ("cusparse", "nvidia-cusparse"),
    ("cuda_profiler_api", "nvidia-cuda-profiler-api"),
    ("npp", "nvidia-npp"),
    ("nvml", "nvidia-nvml-dev"),
    ("nvtx", "nvidia-nvtx"),
];

#[derive(Clone)]
pub(crate) struct Nvcc {
    program: Program,
    /// Such as `13.0.88`.
    pub version: String,
}

impl Nvcc {
    /// `packages` are folders of Python packages to search first.
    pub fn find(packages: &[PathBuf]) -> Result<Self, ToolError> {
        let program = Program::installed("nvcc", packages).next().ok_or(ToolError::NoNvcc)?;
        Ok(Self { version: program.version()?, program })
    }

    /// Does what [`Nvrtc::compile_naming`](crate::Nvrtc::compile_naming) does.
    pub fn compile(
        &self,
        source: &str,
        all_flags: &[String],
        expressions: &[String],
    ) -> Result<Compiled, String> {
        let naming = expressions.iter().enumerate().map(|(index, expression)| {
            format!("\n#line 1 \"the name\"\n__device__ const void *{NAMED}{index} = (const void *)({expression});\n")
        });
        let source = String::from_iter([source.to_owned()].into_iter().chain(naming));
        let (own_flags, hosts_flags) = divided(&flags::for_ptx_alone(all_flags))?;
        let run = |step| self.run(step, &own_flags, &hosts_flags, &source);
        // The preprocessed text stands for every header.
        let parts = [self.program.stamp(), own_flags.join("\0"), run("-E")?];
        let ptx = Key::of(parts.iter().map(String::as_bytes)).cached(|| run("-ptx"))?;

        let is_naming = |line: &&str| line.starts_with('.') && line.contains(NAMED);
        let lowered = (0..expressions.len()).map(|index| {
            let line = ptx.lines().filter(is_naming).find_map(|line| {
                line.split_once(&format!("{NAMED}{index} = ")).map(|(_, value)| value)
            });
            line.unwrap_or_default().replace("generic(", "").trim_end_matches([')', ';']).to_owned()
        });
        let lowered = lowered.collect();
        let ptx = String::from_iter(ptx.split_inclusive('\n').filter(|line| !is_naming(line)));
        let cubin = match flags::ask_for_machine_code(all_flags) {
            true => self.assemble(&ptx, all_flags).map_err(|error| error.to_string())?,
            false => Vec::new(),
        };
        Ok(Compiled { ptx, cubin, lowered })
    }

    fn assemble(&self, ptx: &str, all_flags: &[String]) -> anyhow::Result<Vec<u8>> {
        let AssemblerOptions { target, mut options, .. } = AssemblerOptions::among(all_flags);
        // That is given anyway, and may not be given twice.
        options.retain(|option| option != "-lineinfo");
        options.extend(flags::are_relocatable(all_flags).then(|| "--compile-only".into()));
        Ptxas(self.program.beside("ptxas")).assemble(ptx, &target.unwrap_or_default(), &options)
    }

    fn run(
        &self,
        step: &str,
        own_flags: &[String],
        hosts_flags: &str,
        source: &str,
    ) -> Result<String, String> {
        let to_host = format!("-Xcompiler=@{HOSTS_FLAGS}");
        let fixed = [step, &to_host, INPUT, "-o", Program::OUTPUT];
        let arguments = own_flags.iter().map(String::as_str).chain(ALLOWANCES).chain(fixed);
        let files = [(INPUT, source.as_bytes()), (HOSTS_FLAGS, hosts_flags.as_bytes())];
        let ended = self.program.run_for(LEAST_SECONDS, &Vec::from_iter(arguments), &files);
        let ended = ended.map_err(|error| error.to_string())?;
        match ended.succeeded {
            true => Ok(as_anywhere(&String::from_utf8_lossy(&ended.output), &ended.folder)),
            false => Err(with_advice(&ended.messages)),
        }
    }
}

/// nvcc's own flags, and the text of the host compiler's file of arguments.
///
/// nvcc splits a flag at commas, and hands it to a shell. So folders and macros go by the file, and any
/// other flag must be plain.
fn divided(all_flags: &[String]) -> Result<(Vec<String>, String), String> {
    let (mut own, mut hosts) = (Vec::new(), String::new());
    let is_plain = |c: char| c.is_alphanumeric() || " -_=,.:+/".contains(c);
    for flag in all_flags {
        match flags::for_preprocessor(flag) {
            Some(flag) => {
                hosts.extend(flag.chars().flat_map(|c| ['\\', c]));
                hosts.push('\n');
            }
            None if flag.chars().all(is_plain) => own.push(flag.replacen(' ', "=", 1)),
            None => return Err(format!("nvcc would give the flag {flag:?} to a shell")),
        }
    }
    Ok((own, hosts))
}

/// Takes out what depends on the folder in which nvcc ran: its path, and a hash of that in the names
/// of what is private to the file.
fn as_anywhere(text: &str, folder: &Path) -> String {
    const HASH: &str = "00000000";
    let mut text = text.replace(&format!("{}/", folder.display()), "");
    let marks = text.match_indices("_8_input_cu_").filter_map(|(at, _)| at.checked_sub(HASH.len()));
    for at in Vec::from_iter(marks) {
        if text.is_char_boundary(at) {
            text.replace_range(at..at + HASH.len(), HASH);
        }
    }
    text
}

fn with_advice(log: &str) -> String {
    let missing = log.split_once(": No such file").and_then(|(head, _)| head.rsplit(' ').next());
    let advice =
        missing.map(|file| match HEADERS.iter().find(|(start, _)| file.starts_with(start)) {
            Some((_, package)) => format!("\nFor {file}, run `pip install {package}`."),
            None if !file.contains('.') => {
                "\nnvcc needs the host's C++ compiler, such as g++.".into()
            }
            None => format!("\nName the folder of {file} with -I."),
        });
    format!("{log}{}", advice.unwrap_or_default())
}
