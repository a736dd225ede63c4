//! ptxas, which turns PTX into machine code.

use anyhow::{Result, bail};

use crate::error::ToolError;
use crate::program::Program;

const INPUT: &str = "input.ptx";

/// What ptxas says of a version of PTX, or of a target, that came after it.
const TOO_OLD: [&str; 3] =
    ["Unsupported .version", "is not defined for option 'gpu-name'", "Unsupported .target"];

/// The lines of a message that are shown.
const MESSAGE_LINES: usize = 8;

pub(crate) struct Ptxas(pub Program);

impl Ptxas {
    /// The machine code has the line of PTX of each instruction.
    pub fn assemble(&self, ptx: &str, target: &str, options: &[String]) -> Result<Vec<u8>> {
        let own = ["-lineinfo", "-w", "-arch", target, INPUT, "-o", Program::OUTPUT];
        let arguments: Vec<_> = options.iter().map(String::as_str).chain(own).collect();
        let ended = self.0.run(&arguments, &[(INPUT, ptx.as_bytes())])?;
        let lines = ended.messages.lines().filter(|line| !line.contains("Ptx assembly aborted"));
        let message = Vec::from_iter(lines.take(MESSAGE_LINES))
            .join("\n")
            .replace(&format!("ptxas {INPUT}, "), "");
        match ended.succeeded {
            true if ended.output.starts_with(b"\x7fELF") => Ok(ended.output),
            true => Err(self.0.failed("it wrote no machine code").into()),
            _ if TOO_OLD.iter().any(|sign| message.contains(sign)) => {
                Err(ToolError::TooOld { tool: self.0.0.display().to_string(), why: message }.into())
            }
            _ if ended.messages.contains("Ptx assembly aborted")
                || message.starts_with("ptxas ") =>
            {
                bail!("ptxas rejects it:\n{message}")
            }
            _ => Err(self.0.failed(message).into()),
        }
    }
}
