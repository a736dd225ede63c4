//! Filling in the templates of exported files.

/// A template with each `@KEY@` replaced, in the order of the values.
pub(crate) fn fill<'a>(
    template: &str,
    values: impl IntoIterator<Item = &'a (&'a str, String)>,
) -> String {
    values
        .into_iter()
        .fold(template.into(), |text, (key, value)| text.replace(&format!("@{key}@"), value))
}
