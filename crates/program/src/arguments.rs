//! Arguments that start with a minus: `-inf`, `-logf(x)`, `-ftz=true`, `-1.txt`.
//!
//! clap would read those as short flags, or else read the flags after them as values. The programs'
//! only short options are a compiler's `-I` and `-D`, so the arguments can be put in a form that leaves no doubt.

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
        } else if let Some((letter, value)) = short_option(command, &argument) {
            let value =
                Some(value.into()).filter(|_| !value.is_empty()).or_else(|| arguments.next());
            let mut option = OsString::from(format!("-{letter}"));
            option.extend(value.into_iter().flat_map(|value| ["=".into(), value]));
            options.push(option);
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

/// The letter of a short option, and the value that is joined to it. `-Inf` and `-DBL_MAX * x` are none.
fn short_option<'a>(command: &Command, argument: &'a OsString) -> Option<(char, &'a str)> {
    let text = argument.to_str().filter(|text| text.parse::<f64>().is_err())?;
    let letter = text.strip_prefix('-')?.chars().next()?;
    command.get_arguments().find(|option| option.get_short() == Some(letter))?;
    let value = &text[1 + letter.len_utf8()..];
    let is_formula = value.split('=').next()?.contains(['*', '(']);
    (!is_formula).then_some((letter, value))
}
