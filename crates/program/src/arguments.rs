//! Arguments that start with a minus: `-inf`, `-logf(x)`, `-ftz=true`, `-1.txt`.
//!
//! clap would read those as short flags, or else read the flags after them as values. The programs
//! have no short flags of their own, so the arguments can be put in a form that leaves no doubt.

use std::ffi::OsString;

use clap::Command;

/// The same arguments, with each option joined to its value by `=`, and the others after `--`.
pub(crate) fn disambiguated(
    mut command: Command,
    arguments: impl Iterator<Item = OsString>,
) -> Vec<OsString> {
    command.build();
    let (mut arguments, mut command) = (arguments.peekable(), &command);
    let (mut options, mut values) = (Vec::from_iter(arguments.next()), Vec::new());
    while let Some(mut argument) = arguments.next() {
        let option = |argument: &OsString| {
            let name = argument.to_str()?.strip_prefix("--")?;
            command.get_arguments().find(|option| option.get_long() == Some(name))
        };
        if argument == "--" {
            values.extend(arguments.by_ref());
        } else if argument == "-h"
            || argument == "-V"
            || argument.as_encoded_bytes().starts_with(b"--")
        {
            let takes_value =
                option(&argument).is_some_and(|option| option.get_action().takes_values());
            if let Some(value) = arguments.next_if(|next| takes_value && option(next).is_none()) {
                argument.extend(["=".into(), value]);
            }
            options.push(argument);
        } else if command.has_subcommands() {
            command = command.find_subcommand(&argument).unwrap_or(command);
            options.push(argument);
        } else {
            values.push(argument);
        }
    }
    options.extend((!values.is_empty()).then(|| "--".into()));
    [options, values].concat()
}
