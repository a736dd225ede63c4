//! Just enough of C++ to see which operands a formula has, and which functions a file has. The
//! compiler has the last word on both.

use mufu_formula::code_tokens;

fn is_name(token: &str) -> bool {
    token.starts_with(|c: char| c.is_alphabetic() || c == '_')
}

/// Whether a text with no brackets or spaces is a formula such as `x` or `a-b`, and not a name.
pub(super) fn is_arithmetic(text: &str) -> bool {
    let names: Vec<_> = code_tokens(text).into_iter().filter(|token| is_name(token)).collect();
    !names.is_empty() && names.iter().all(|name| ["x", "a", "b", "c"].contains(name))
}

pub(super) fn has_return(text: &str) -> bool {
    code_tokens(text).contains(&"return")
}

/// `x` if that appears, and else `a`, `b` and `c` up to the last that does and is not a local.
pub(super) fn operands(text: &str) -> &'static [&'static str] {
    let tokens = [&[""], &code_tokens(text)[..]].concat();
    // What stands before a name's first use tells a member, or a declaration, from an operand.
    let is_operand = |name: &str| {
        let mut uses = tokens.windows(2).filter(|pair| pair[1] == name && pair[0] != ".");
        uses.next().is_some_and(|pair| !is_name(pair[0]) || matches!(pair[0], "return" | "else"))
    };
    match ["a", "b", "c"].into_iter().rposition(is_operand) {
        Some(last) if !is_operand("x") => &["a", "b", "c"][..=last],
        _ => &["x"],
    }
}

/// The namespaces around a function's first declaration, as in `outer::inner::`.
pub(super) fn namespace_of(text: &str, name: &str) -> String {
    let (tokens, mut open, mut head) = (code_tokens(text), Vec::new(), 0);
    for (at, &token) in tokens.iter().enumerate() {
        match (token, &tokens[head..at]) {
            ("(", [.., last]) if *last == name => break,
            ("{", ["namespace", path @ ..] | ["inline", "namespace", path @ ..])
                if !path.is_empty() =>
            {
                open.push(path.concat() + "::")
            }
            ("{", _) => open.push(String::new()),
            ("}", _) => drop(open.pop()),
            (";", _) => (),
            _ => continue,
        }
        head = at + 1;
    }
    open.concat()
}

/// A `__device__` function that a file defines.
#[derive(Debug, PartialEq)]
pub(super) struct Definition<'a> {
    pub name: &'a str,
    /// The last word of its result's type.
    pub result: &'a str,
    /// The words of each parameter that has no default.
    pub parameters: Vec<Vec<&'a str>>,
}

pub(super) fn device_functions(text: &str) -> Vec<Definition<'_>> {
    let tokens = code_tokens(text);
    let starts = tokens.iter().enumerate().filter(|(_, token)| **token == "__device__");
    starts.filter_map(|(at, _)| definition(&tokens, at)).collect()
}

fn definition<'a>(tokens: &[&'a str], device: usize) -> Option<Definition<'a>> {
    const LONGEST_HEAD: usize = 256;
    let is_border = |token: &&str| matches!(*token, ";" | "{" | "}");
    let start = device
        - tokens[..device]
            .iter()
            .rev()
            .take(LONGEST_HEAD)
            .take_while(|token| !is_border(token))
            .count();
    let end = device + tokens[device..].iter().take(LONGEST_HEAD).position(is_border)?;
    let head = Some(&tokens[start..end]).filter(|_| tokens[end] == "{")?;
    let open = head.iter().rposition(|&token| token == "(")?;
    let inside = head[open + 1..].split(|&token| token == ")").next()?;
    let is_specifier = |word: &&str| {
        word.starts_with("__") && word.ends_with("__") || matches!(*word, "inline" | "static")
    };
    let (name, before) = head[..open]
        .split_last()
        .filter(|(name, before)| is_name(name) && !before.contains(&"="))?;
    let parameters = inside
        .split(|&token| token == ",")
        .filter(|words| !words.is_empty() && !words.contains(&"="));
    Some(Definition {
        name,
        result: before.iter().copied().rfind(|word| !is_specifier(word))?,
        parameters: parameters.map(Vec::from).collect(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operands_are_told_from_locals_members_and_numbers() {
        for (text, expected) in [
            ("float c = x * x; return c;", "x"),
            ("float c = a * b; return c + 0x1p3f; // x", "ab"),
            ("float2 v = make_float2(a, c); return v.x;", "abc"),
            ("float x = b * 2; return x;", "ab"),
            ("return a;", "a"),
            ("1.0f", "x"),
        ] {
            assert_eq!(operands(text).concat(), expected, "{text}");
        }
    }

    #[test]
    fn only_definitions_of_device_functions_are_found() {
        let text = "#define D __device__ float no(float x) {}
            __device__ float table[2] = {1, 2}; __device__ float later(float); // __device__ int c() {}
            template <class T> static __host__ __device__ __forceinline__ T mix(T a, int n, T c = 1) { return a; }
            __global__ void kernel(float *y) {}
            double __device__ half(double x) { return x / 2; }";
        let found: Vec<_> =
            device_functions(text).iter().map(|f| (f.name, f.result, f.parameters.len())).collect();
        assert_eq!(found, [("mix", "T", 2), ("half", "double", 1)]);
    }
}
