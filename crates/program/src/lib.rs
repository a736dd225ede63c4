//! What the two programs share: exit statuses, common flags and arguments that start with a minus.

mod arguments;
#[cfg(unix)]
mod signals;

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, Result};
use mufu_card::GpuError;
use mufu_toolkit::ToolError;
use serde::Serialize;

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    Different = 1,
    BadInput = 2,
    CouldNotRun = 3,
}

impl Exit {
    pub const HELP: &str =
        "Exit status: 0 done or equal, 1 differences found, 2 bad usage or input, 3 could not run.";
}

#[derive(clap::Args)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,
    /// The number of threads [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

impl Common {
    /// Starts the threads, and tells whether to print JSON.
    pub fn apply(self) -> Result<bool> {
        const NO_THREADS: &str = "cannot start the threads; ask for fewer with --threads, or raise \
            the limit on processes or memory";
        #[cfg(unix)]
        signals::watch().context(NO_THREADS)?;
        rayon::ThreadPoolBuilder::new()
            .num_threads(self.threads.unwrap_or(0).into())
            .build_global()
            // Its source says the same again.
            .map_err(|error| anyhow::anyhow!("{error}"))
            .context(NO_THREADS)?;
        Ok(self.json)
    }
}

#[derive(clap::Args)]
pub struct Completions {
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn print<Cli: clap::CommandFactory>(&self, name: &str) -> Result<Exit> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), name, &mut script);
        mufu_files::say!("{}", String::from_utf8(script)?.trim_end())?;
        Ok(Exit::Done)
    }
}

/// Parses the arguments, runs the program, and reports an error with the exit status of its kind.
pub fn main<Cli: clap::Parser>(name: &str, run: fn(Cli) -> Result<Exit>) -> ExitCode {
    let exit = run(Cli::parse_from(arguments::disambiguated(Cli::command(), std::env::args_os())))
        .unwrap_or_else(|error| {
            // There is nowhere left to report a failure to write this.
            let _ = writeln!(std::io::stderr(), "{name}: {error:#}");
            if error.is::<GpuError>() || error.is::<ToolError>() {
                Exit::CouldNotRun
            } else {
                Exit::BadInput
            }
        });
    ExitCode::from(exit as u8)
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    Ok(mufu_files::say!("{}", serde_json::to_string_pretty(value)?)?)
}
