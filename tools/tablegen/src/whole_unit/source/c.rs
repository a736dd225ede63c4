//! From the description to C, line by line.
//!
//! The description keeps to the statements and operators that mean the same in both languages, and
//! gives every variable a type. So only declarations and conversions need rewriting.

use super::link::{split_comment, tokens};

pub fn translate(description: &str) -> String {
    let mut element = None;
    let mut line = |line| {
        let (code, comment) = split_comment(line);
        let rewritten = table_line(code, &mut element).or_else(|| declaration(code));
        built_ins(rewritten.as_deref().unwrap_or(code)) + comment
    };
    description.lines().map(&mut line).collect::<Vec<_>>().join("\n")
}

/// A line of `var<private> NAME = array<Element, N>(...);`. `element` is set while one is open.
fn table_line<'a>(code: &'a str, element: &mut Option<&'a str>) -> Option<String> {
    match *element {
        None => {
            let (name, rest) = code.strip_prefix("var<private> ")?.split_once(" = array<")?;
            let (ty, count) = rest.strip_suffix(">(")?.split_once(", ")?;
            *element = Some(ty);
            Some(format!("MUFU_BITS_TABLE {ty} {name}[{count}] = {{"))
        }
        Some(ty) => {
            element.take_if(|_| code == ");");
            Some(code.replace(&format!("{ty}("), "{").replace(')', "}"))
        }
    }
}

fn declaration(code: &str) -> Option<String> {
    if let Some(function) = code.strip_prefix("fn ") {
        let (name, rest) = function.split_once('(')?;
        let (parameters, rest) = rest.split_once(") ")?;
        let (result, body) =
            rest.strip_prefix("-> ").map_or(Some(("void", rest)), |rest| rest.split_once(' '))?;
        let parameters = typed_list(&parameters.replace("ptr<function, u32>", "MUFU_BITS_OUT"))?;
        Some(format!("MUFU_BITS_FUNCTION {result} {name}({}) {body}", parameters.join(", ")))
    } else if let Some(structure) = code.strip_prefix("struct ") {
        let (name, fields) = structure.strip_suffix(" }")?.split_once(" { ")?;
        Some(format!("typedef struct {{ {}; }} {name};", typed_list(fields)?.join("; ")))
    } else if let Some(constant) = code.strip_prefix("const ") {
        let (name, rest) = constant.split_once(": ")?;
        Some(format!("#define {name} {}", rest.split_once(" = ")?.1.replace(';', "")))
    } else {
        variable(code, "let ", "const ").or_else(|| variable(code, "var ", ""))
    }
}

/// From `a: A, b: B` to `A a` and `B b`.
fn typed_list(list: &str) -> Option<Vec<String>> {
    let typed = |item: &str| item.split_once(": ").map(|(name, ty)| format!("{ty} {name}"));
    list.split(", ").map(typed).collect()
}

fn variable(code: &str, keyword: &str, qualifier: &str) -> Option<String> {
    let (before, rest) = code.split_once(keyword)?;
    let (name, rest) = rest.split_once(": ")?;
    let ty = tokens(rest).next()?;
    Some(format!("{before}{qualifier}{ty} {name}{}", &rest[ty.len()..]))
}

/// WGSL's types, conversions and one built-in function.
fn built_ins(code: &str) -> String {
    let mut tokens = tokens(code).peekable();
    let mut translated = String::new();
    while let Some(token) = tokens.next() {
        translated += match (token, tokens.peek() == Some(&"(")) {
            ("u32", false) => "uint32_t",
            ("u32", true) => "(uint32_t)",
            ("i32", false) => "int32_t",
            ("i32", true) => "(int32_t)",
            ("countLeadingZeros", _) => "mufu_clz",
            _ => token,
        };
    }
    translated
}
