//! Printing results.

use std::io::{self, ErrorKind, Write};

/// Like `println!`, but returns a `Result`. A closed pipe is no error: the work goes on, so that
/// the exit status still tells the truth.
#[macro_export]
macro_rules! say {
    ($($arguments:tt)*) => {
        $crate::stdout::line(format_args!($($arguments)*))
    };
}

/// What [`say!`] calls.
pub fn line(text: std::fmt::Arguments) -> io::Result<()> {
    let result = writeln!(io::stdout(), "{text}");
    result.or_else(|error| if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}
