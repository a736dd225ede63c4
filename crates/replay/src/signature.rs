//! How the elements of arrays become a device function's parameters and results.

use crate::error::{Error, Result};
use crate::form::op::{IntegerOp, Mode, Op};
use crate::form::program::{Exit, Instruction, Operand, Routine};
use crate::form::types::Type::{self, *};
use crate::read::lower::Layout;
use crate::read::syntax::{Declaration, Function};

/// The types of a function's operands and results.
///
/// An f16 or bf16 that meets a parameter of 32 bits is widened to f32, and such a result is rounded
/// to nearest even. Several results are the 32-bit or 64-bit fields of one structure.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    /// One for each parameter.
    pub operands: Vec<Type>,
    /// At least one.
    pub results: Vec<Type>,
}

/// One word of a parameter, and the element that it carries.
#[derive(Clone, Copy)]
pub(crate) struct Passing {
    pub element: Type,
    /// What the function takes the word for.
    pub inner: Type,
}

impl Passing {
    /// Each word of a function's parameters and results, as its bits.
    pub fn as_words(function: &Function) -> Result<[Vec<Self>; 2]> {
        let side = |declarations: &[Declaration]| {
            let mut words = Vec::new();
            for declaration in declarations {
                let layout = Layout::of(declaration)?;
                let (word, count) = layout.words();
                let element = Type::integer(word.bits().min(8 * layout.size as u32), false);
                words.extend(std::iter::repeat_n(Self { element, inner: element }, count));
            }
            Ok(words)
        };
        Ok([side(&function.parameters)?, side(&function.results)?])
    }

    fn new(element: Type, declaration: &Declaration) -> Result<Self> {
        let layout = Layout::of(declaration)?;
        let size = layout.size.min(layout.words().0.size() as u64) as usize;
        let is_widened = matches!(element, F16 | Bf16) && size == 4;
        match is_widened
            || element.size() == size
            || element.size() < size && !element.is_float() && size <= 4
        {
            true => Ok(Self { element, inner: if is_widened { F32 } else { element } }),
            false => Err(Error::invalid(format!(
                "{} has {} bytes, so it is no {element}",
                declaration.name, layout.size
            ))
            .at(declaration.line)),
        }
    }
}

impl Signature {
    /// PTX seldom says whether a parameter is a float, so each is one unless it says otherwise:
    /// the type `float` if that is given, and else that of its size.
    pub(crate) fn inferred(function: &Function, float: Option<Type>) -> Result<Self> {
        let words = |declaration: &Declaration| {
            let layout = Layout::of(declaration)?;
            let (word, count) = layout.words();
            let by_size = if layout.size == 2 {
                F16
            } else if word.is_wide() {
                F64
            } else {
                F32
            };
            let is_integer = declaration.ty.starts_with(['s', 'u']);
            Ok(vec![if is_integer { layout.element } else { float.unwrap_or(by_size) }; count])
        };
        let all = |declarations: &[Declaration]| {
            declarations.iter().map(words).collect::<Result<Vec<_>>>()
        };
        Ok(Self {
            operands: all(&function.parameters)?.concat(),
            results: all(&function.results)?.concat(),
        })
    }

    /// How each operand is passed, and each result.
    pub(crate) fn passing(&self, function: &Function) -> Result<[Vec<Passing>; 2]> {
        let side = |types: &[Type], declarations: &[Declaration], what: &str| {
            let mut words = Vec::new();
            for declaration in declarations {
                words.extend(std::iter::repeat_n(declaration, Layout::of(declaration)?.words().1));
            }
            if words.is_empty() || words.len() != types.len() {
                let wanted =
                    if types.is_empty() { "at least one".into() } else { types.len().to_string() };
                return Err(Error::invalid(format!(
                    "{} has {} {what}, but needs {wanted}",
                    function.name,
                    words.len()
                ))
                .at(function.line));
            }
            types
                .iter()
                .zip(words)
                .map(|(&ty, declaration)| Passing::new(ty, declaration))
                .collect()
        };
        Ok([
            side(&self.operands, &function.parameters, "operands")?,
            side(&self.results, &function.results, "results")?,
        ])
    }
}

/// Puts the conversions between elements and words around a routine.
pub(crate) fn adapt(routine: &mut Routine, [operands, results]: &[Vec<Passing>; 2], line: u32) {
    for (index, passing) in operands.iter().enumerate() {
        let (op, extra) = match *passing {
            Passing { element, inner } if element != inner => {
                (Op::Convert { to: inner, from: element, mode: Mode::PLAIN }, None)
            }
            Passing { element: Pred, .. } => {
                (Op::Integer(IntegerOp::Min, U32), Some(Operand::Constant(1)))
            }
            Passing { element: from @ (S8 | S16), .. } => {
                (Op::Convert { to: S32, from, mode: Mode::PLAIN }, None)
            }
            _ => continue,
        };
        let element = routine.new_value(passing.element);
        let word = std::mem::replace(&mut routine.basic_blocks[0].parameters[index], element);
        let operands: Vec<_> = [Operand::Value(element)].into_iter().chain(extra).collect();
        routine.basic_blocks[0]
            .instructions
            .insert(0, Instruction::compute(op, &operands, word, line));
    }
    for bb in 0..routine.basic_blocks.len() {
        let Exit::Return(mut values) = routine.basic_blocks[bb].exit.clone() else { continue };
        for (value, passing) in
            values.iter_mut().zip(results).filter(|(_, passing)| passing.element != passing.inner)
        {
            let (op, rounded) = (
                Op::Convert { to: passing.element, from: passing.inner, mode: Mode::NEAREST },
                routine.new_value(passing.element),
            );
            routine.basic_blocks[bb].instructions.push(Instruction::compute(
                op,
                &[*value],
                rounded,
                line,
            ));
            *value = Operand::Value(rounded);
        }
        routine.basic_blocks[bb].exit = Exit::Return(values);
    }
}

/// The PTX of a kernel that loads a row of each operand, calls the function, and stores its results.
pub(crate) fn kernel_ptx(
    function: &Function,
    passing: &[Vec<Passing>; 2],
    kernel: &str,
) -> Result<String> {
    let [mut parameters, mut declarations, mut before, mut after] = [const { String::new() }; 4];
    let mut lists = [Vec::new(), Vec::new()];
    for (side, declared) in [&function.parameters, &function.results].into_iter().enumerate() {
        let mut passing = passing[side].iter().enumerate();
        for (index, declaration) in declared.iter().enumerate() {
            let space = declaration.space;
            if declaration.ty == "pred" {
                return Err(Error::not_modelled(
                    "calling a function with a predicate from a kernel",
                ));
            }
            let (layout, name) = (Layout::of(declaration)?, format!("side{side}_{index}"));
            declarations += &match declaration.extents.is_empty() {
                true => format!("    .{space} .{} {name};\n", declaration.ty),
                false => {
                    format!("    .param .align {} .b8 {name}[{}];\n", layout.alignment, layout.size)
                }
            };
            let (word, count) = layout.words();
            for (position, (array, &Passing { element, inner })) in
                passing.by_ref().take(count).enumerate()
            {
                parameters += &format!(".param .u64 array{side}_{array}, ");
                let (size, field) =
                    (element.size(), format!("[{name}+{}]", position * word.size()));
                let address = format!(
                    "    ld.param.u64 %at, [array{side}_{array}];\n    mad.wide.u32 %at, %row, {size}, %at;\n"
                );
                let sign = if element.is_signed() { 's' } else { 'u' };
                let (bits, field_bits) = (8 * size, 8 * layout.size.min(word.size() as u64));
                let register = if element.is_wide() { "%wide" } else { "%word" };
                let (put, get) = match (space, field_bits) {
                    ("param", _) => (
                        format!("st.param.b{field_bits} {field}, {register};"),
                        format!("ld.param.b{field_bits} {register}, {field};"),
                    ),
                    (_, 32..) => (
                        format!("mov.b{field_bits} {name}, {register};"),
                        format!("mov.b{field_bits} {register}, {name};"),
                    ),
                    _ => (
                        format!("cvt.u16.u32 %half, %word; mov.b16 {name}, %half;"),
                        format!("mov.b16 %half, {name}; cvt.u32.u16 %word, %half;"),
                    ),
                };
                let (load, store) = match element != inner {
                    true => (
                        format!("ld.b16 %half, [%at];\n    cvt.f32.{element} %word, %half;"),
                        format!("cvt.rn.{element}.f32 %half, %word;\n    st.b16 [%at], %half;"),
                    ),
                    false => (
                        format!("ld.{sign}{bits} {register}, [%at];"),
                        format!("st.b{bits} [%at], {register};"),
                    ),
                };
                match side {
                    0 => before += &format!("{address}    {load}\n    {put}\n"),
                    _ => after += &format!("{address}    {get}\n    {store}\n"),
                }
            }
            lists[side].push(name);
        }
    }
    let [arguments, results] = lists.map(|names| names.join(", "));
    Ok(format!(
        ".visible .entry {kernel}({parameters}.param .u32 rows)
{{
    .reg .pred %beyond;
    .reg .b16 %half;
    .reg .b32 %row, %size, %word;
    .reg .b64 %at, %wide;
    mov.u32 %row, %ctaid.x;
    mov.u32 %size, %ntid.x;
    mov.u32 %word, %tid.x;
    mad.lo.u32 %row, %row, %size, %word;
    ld.param.u32 %size, [rows];
    setp.ge.u32 %beyond, %row, %size;
    @%beyond ret;
{declarations}{before}    call ({results}), {}, ({arguments});
{after}    ret;
}}
",
        function.name
    ))
}
