//! One instruction, as a function.

use crate::error::{Error, Result};
use crate::form::types::Type;
use crate::read::decode::{Input, decode};
use crate::signature::Signature;

/// The PTX of a device function that is one arithmetic instruction, such as `cvt.rn.bf16.f32`, and
/// the signature to load it with.
///
/// # Errors
/// If the instruction is not modelled, or is not a function of its operands alone.
pub fn instruction_ptx(opcode: &str) -> Result<(String, Signature)> {
    let recipe = decode(opcode, None)?;
    if recipe.steps.iter().any(|(_, inputs)| inputs.contains(&Input::Carry)) {
        return Err(Error::invalid(format!(
            "{opcode} reads the carry flag, so it needs an instruction before it"
        )));
    }
    let result = recipe.results[0].1;
    // An 8-bit integer needs a register of 16 bits, and a predicate travels as a byte.
    let register = |ty: Type| match ty {
        Type::Pred => "pred".into(),
        Type::U8 | Type::S8 => "b16".into(),
        _ => format!("b{}", ty.bits()),
    };
    let parameter = |ty: Type, name: &str| format!(".param .align {0} .b8 {name}[{0}]", ty.size());

    let (mut parameters, mut body, mut operands) = (Vec::new(), String::new(), String::new());
    for (&ty, name) in recipe.sources.iter().zip(["a", "b", "c", "d"]) {
        parameters.push(parameter(ty, name));
        body += &format!("    .reg .{} %{name};\n", register(ty));
        body += &match ty {
            Type::Pred => {
                format!("    ld.param.u8 %byte, [{name}];\n    setp.ne.u16 %{name}, %byte, 0;\n")
            }
            _ => format!("    ld.param.b{} %{name}, [{name}];\n", ty.bits()),
        };
        operands += &format!(", %{name}");
    }
    let store = match result {
        Type::Pred => "selp.u16 %byte, 1, 0, %y;\n    st.param.b8 [y], %byte".into(),
        _ => format!("st.param.b{} [y], %y", result.bits()),
    };
    let is_for_blackwell = recipe.sources.iter().chain([&result]).any(|ty| ty.needs_blackwell());
    let (version, target) = if is_for_blackwell { ("8.6", "sm_100a") } else { ("8.1", "sm_90") };
    let text = format!(
        ".version {version}
.target {target}
.address_size 64
.func ({}) instruction({})
{{
    .reg .b16 %byte;
    .reg .{} %y;
{body}    {opcode} %y{operands};
    {store};
    ret;
}}
",
        parameter(result, "y"),
        parameters.join(", "),
        register(result),
    );
    Ok((text, Signature { operands: recipe.sources, results: vec![result] }))
}
