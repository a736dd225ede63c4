//! `mufu run`.

mod arguments;
mod job;
mod options;
mod outcome;
mod stored;
mod values;

use anyhow::{Context, Result, ensure};
use job::Job;
use mufu_program::{Exit, print_json};
pub use options::Args;
use outcome::Outcome;
use serde_json::json;

use crate::options::make_folder;
use crate::output::print_note;

pub fn run(args: &Args, json: bool) -> Result<Exit> {
    let (setup, naming) = (args.rom.setup()?, args.compiler.naming(None)?);
    let is_recorded = args.words[0].to_ascii_lowercase().ends_with(".safetensors");
    let files = if is_recorded { &args.words[..] } else { &args.words[..1] };
    ensure!(!is_recorded || args.grid.is_none(), "a recorded launch has its own --grid");
    ensure!(
        files.len() == 1 || args.out.is_none() && args.explain.is_none(),
        "--out and --explain take one launch"
    );

    let mut outcomes = Vec::new();
    for file in files {
        let mut job =
            if is_recorded { Job::recorded(file, &naming)? } else { Job::typed(args, &naming)? };
        if let Some(element) = args.explain {
            return job.explain(setup.simulator(), element, json).map(|()| Exit::Done);
        }
        args.out.as_deref().map(make_folder).transpose()?;
        let mut outcome =
            match job.run(setup.simulator(), !args.no_check, json).with_context(|| file.clone()) {
                Err(fault) if files.len() > 1 && !json => {
                    print_note(&format!("{fault:#}"));
                    continue;
                }
                result => result?,
            };
        if let Some(folder) = &args.out {
            outcome.outputs = job.save(folder)?;
        }
        if !json {
            outcome.print()?;
        }
        outcomes.push(outcome);
    }
    let stopped = files.len() - outcomes.len();
    ensure!(stopped == 0, "{stopped} of the {} launches stopped before their end", files.len());
    if json {
        print_json(
            &json!({"rom": setup.rom_name, "nans_compare_equal": true, "launches": outcomes}),
        )?;
    }
    let differs = outcomes.iter().any(|outcome| outcome.equal == Some(false));
    // With --out, the run itself is what was asked for.
    let is_check = is_recorded && args.out.is_none();
    let unchecked =
        Vec::from_iter(outcomes.iter().filter(|outcome| is_check && outcome.equal.is_none()));
    for Outcome { file, .. } in &unchecked {
        print_note(&format!(
            "{file} holds no results, so nothing was compared; give --out DIR just to run it"
        ));
    }
    Ok(match (differs, unchecked.is_empty()) {
        (true, _) => Exit::Different,
        (false, true) => Exit::Done,
        (false, false) => Exit::CouldNotRun,
    })
}
