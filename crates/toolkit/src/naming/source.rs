//! The CUDA source around a user's text.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use mufu::Meaning;
use mufu_formula::{CudaSource, Formula};
use mufu_function::{Cuda, MAP_KERNEL, Truths};
use mufu_replay::Type::{self, *};

use super::declared::{Declared, function_pointers};
use super::library::{Entry, Shape};
use super::scan::{self, Definition};
use crate::flags;

/// The device function that the PTX has for it.
pub(super) const FUNCTION: &str = "mufu_function";

/// A formula may use the constants of these headers without asking.
const FORMULA_PRELUDE: &str = "#include <math.h>\n#include <float.h>\n#include <stdint.h>\n";

/// A function's source, but for what every one has in common.
pub(super) struct Source {
    /// What comes before the function.
    pub prelude: String,
    body: String,
    /// The type that the command line must give for it.
    pub stated_type: Option<Type>,
    pub operands: Vec<(String, Type)>,
    pub results: Vec<(String, Type)>,
    pub meanings: Vec<Meaning>,
    /// The name of the library's function, if it is no more than that.
    library_name: Option<String>,
    /// The flags that it needs, which are not the user's.
    pub flags: Vec<String>,
    /// For a function in a file, the ways to point at it in C++, in the order to try them.
    pub pointers: Vec<String>,
}

/// The type that carries an element inside the function.
fn cuda_type(ty: Type) -> &'static str {
    match ty {
        F64 => "double",
        S8 | S16 | S32 => "int",
        U8 | U16 | U32 => "unsigned",
        S64 => "long long",
        U64 => "unsigned long long",
        _ => "float",
    }
}

fn ports(names: &[&str], ty: Type) -> Vec<(String, Type)> {
    names.iter().map(|&name| (name.into(), ty)).collect()
}

fn names(ports: &[(String, Type)]) -> String {
    ports.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(", ")
}

impl Source {
    fn new(
        prelude: String,
        body: String,
        operands: &[&str],
        float: Option<Type>,
        default: Type,
    ) -> Self {
        let ty = float.unwrap_or(default);
        Self {
            prelude,
            body,
            stated_type: float.filter(|&float| float != default),
            operands: ports(operands, ty),
            results: ports(&["y"], ty),
            meanings: Vec::new(),
            library_name: None,
            flags: Vec::new(),
            pointers: Vec::new(),
        }
    }

    /// An expression or a body. It gets lines of its own, so that an error points into it.
    pub fn inline(text: &str, float: Option<Type>) -> Self {
        let body = match scan::has_return(text) {
            true => format!("\n#line 1 \"function\"\n{text}\n;"),
            false => format!("return\n#line 1 \"function\"\n{text}\n;"),
        };
        Self::new(FORMULA_PRELUDE.into(), body, scan::operands(text), float, F32)
    }

    pub fn library(
        Entry { name, shape, is_double, meanings }: &Entry,
        float: Option<Type>,
    ) -> Self {
        let operands: &[_] = match *shape {
            Shape::Floats(count @ 2..) => &["a", "b", "c", "d"][..count],
            Shape::FloatThenInteger | Shape::IntegerThenFloat => &["a", "b"],
            _ => &["x"],
        };
        let body = format!("return {name}({});", operands.join(", "));
        let mut source =
            Self::new(String::new(), body, operands, float, if *is_double { F64 } else { F32 });
        let ty = source.results[0].1;
        match *shape {
            Shape::Floats(_) => (),
            Shape::FloatThenInteger => source.operands[1].1 = S32,
            Shape::IntegerThenFloat => source.operands[0].1 = S32,
            Shape::ToInteger(bits) => source.results[0].1 = if bits == 32 { S32 } else { S64 },
            Shape::SineAndCosine => {
                source.results = ports(&["sin", "cos"], ty);
                source.body = format!("mufu_pair y; {name}(x, &y.first, &y.second); return y;");
            }
        }
        source.library_name = Some(name.clone());
        // A meaning's true value is computed in f64, which is too coarse to judge an f64.
        source.meanings = if ty == F64 { Vec::new() } else { meanings.clone() };
        source
    }

    /// A device function in a file. Without a `float`, the function's own type counts.
    pub fn file(path: &Path, text: &str, name: Option<&str>, float: Option<Type>) -> Result<Self> {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let definitions = scan::device_functions(&text);
        let mut all: Vec<_> = definitions.iter().map(|definition| definition.name).collect();
        all.dedup();
        let name = match (name, &all[..]) {
            (Some(name), _) | (None, &[name]) => name,
            (None, []) => bail!("it defines no __device__ function"),
            (None, several) => {
                bail!("name one of its device functions, as in FILE:NAME: {}", several.join(", "))
            }
        };
        // Without its namespace and its template's arguments. Of overloads, that of the type wins.
        let plain_name = name.split('<').next().and_then(|name| name.rsplit(':').next());
        let mut overloads = Vec::from_iter(
            definitions.iter().filter(|definition| Some(definition.name) == plain_name),
        );
        let word = cuda_type(float.unwrap_or(F32));
        overloads.sort_by_key(|each| {
            (
                own_type(each) != Some(float.unwrap_or(F32)),
                !each.parameters.concat().contains(&word),
            )
        });
        let definition = overloads.first().copied();

        let operands: &[_] = match definition.map_or(1, |definition| definition.parameters.len()) {
            1 => &["x"],
            count @ 2..=8 => &["a", "b", "c", "d", "e", "f", "g", "h"][..count],
            count => bail!("{name} has {count} parameters, but a function of arrays needs 1 to 8"),
        };
        // The parameters' names must not hide the function's.
        let body = format!("return ::{name}({});", operands.join(", "));
        let prelude =
            format!("#line 1 {:?}\n{text}\n#line 1 \"the call\"\n", path.to_string_lossy());
        let mut source =
            Self::new(prelude, body, operands, float, definition.and_then(own_type).unwrap_or(F32));
        source.pointers =
            function_pointers(name, operands.len(), cuda_type(source.results[0].1), &overloads);
        source.flags.push(flags::including_beside(path)?);
        Ok(source)
    }

    /// Gives the result and then the operands their declared types. A stated `float` replaces those of floats.
    pub fn take_types(&mut self, declared: &[Declared], float: Option<Type>) -> Result<()> {
        ensure!(
            !declared
                .iter()
                .skip(1)
                .take(self.operands.len())
                .any(|&operand| operand == Declared::Structure),
            "the function takes a structure, but a function of arrays takes numbers"
        );
        for (port, declared) in self.results.iter_mut().chain(&mut self.operands).zip(declared) {
            port.1 = match *declared {
                Declared::Pointer => bail!(
                    "the function takes or gives a pointer, but a function of arrays takes one element of each"
                ),
                Declared::Number(own @ (F16 | Bf16 | F32 | F64)) => {
                    self.stated_type = self.stated_type.or(float.filter(|&float| float != own));
                    float.unwrap_or(own)
                }
                Declared::Number(Pred) => U8,
                Declared::Number(integer) => integer,
                // The result converts to a float, if its type allows that.
                _ => port.1,
            };
        }
        Ok(())
    }

    pub fn is_formula(&self) -> bool {
        self.prelude == FORMULA_PRELUDE
    }

    /// What the source means in exact arithmetic, given the macros that the `flags` define.
    pub fn truths(&self, flags: &[String]) -> Truths {
        if !self.meanings.is_empty() {
            return Truths::Known(self.meanings.iter().map(|&meaning| meaning.into()).collect());
        }
        if let Some(name) = &self.library_name {
            let names = match name.trim_start_matches('_').trim_end_matches('f') {
                "sincos" => vec!["sin", "cos"],
                "sincospi" => vec!["sinpi", "cospi"],
                _ => vec![name.as_str()],
            };
            let formulas = names.iter().map(|name| Formula::of_name(name, self.operands.len()));
            let unknown = || Truths::Unknown(format!("the formula language has no {name}"));
            return formulas.collect::<Option<_>>().map_or_else(unknown, Truths::Known);
        }
        let macros = flags.iter().filter_map(|flag| {
            let definition = flag.strip_prefix("-D").or(flag.strip_prefix("--define-macro="))?;
            let (name, value) = definition.trim().split_once('=').unwrap_or((definition, "1"));
            Some(format!("#define {name} {value}\n"))
        });
        let file: String = macros.chain([self.prelude.clone()]).collect();
        let operands: Vec<_> = self.operands.iter().map(|(name, _)| name.as_str()).collect();
        let source = CudaSource { file: &file, body: &self.body, operands: &operands };
        match Formula::of_cuda("the same formula in exact arithmetic".into(), &source) {
            Ok(formula) => Truths::Known(vec![formula]),
            Err(reason) => Truths::Unknown(reason.to_string()),
        }
    }

    /// A kernel that loads each operand, calls [`Cuda::BODY`] and stores what that gives.
    pub fn kernel(&self) -> String {
        let (mut parameters, mut loads) = (String::new(), String::new());
        for (name, ty) in &self.operands {
            parameters += &format!("const {} *mufu_{name}, ", cuda_type(*ty));
            loads += &format!("auto {name} = mufu_{name}[mufu_row]; ");
        }
        let result =
            if self.results.len() == 2 { "mufu_pair" } else { cuda_type(self.results[0].1) };
        format!(
            "extern \"C\" __global__ void {MAP_KERNEL}({parameters}{result} *mufu_results) {{ \
             int mufu_row = blockIdx.x * blockDim.x + threadIdx.x; {loads}mufu_results[mufu_row] = {}({}); }}\n",
            Cuda::BODY,
            names(&self.operands)
        )
    }

    /// The source that defines [`Cuda::BODY`], and the line that makes [`FUNCTION`] of it.
    pub fn code(&self) -> (String, String) {
        let parameters: Vec<_> =
            self.operands.iter().map(|(name, ty)| format!("{} {name}", cuda_type(*ty))).collect();
        let (parameters, float) = (parameters.join(", "), cuda_type(self.results[0].1));
        let result = if self.results.len() == 2 { "mufu_pair" } else { float };
        // The compiler orders a sum's terms by where their operands come from, and so picks the
        // product to fuse. A volatile move ranks as a load does, which is what a kernel has.
        let load = |(name, ty): &(String, Type)| {
            let (ty, constraint) = match ty {
                F64 => ("f64", 'd'),
                S64 | U64 => ("s64", 'l'),
                S8 | S16 | S32 | U8 | U16 | U32 => ("s32", 'r'),
                _ => ("f32", 'f'),
            };
            format!("asm volatile(\"mov.{ty} %0, %0;\" : \"+{constraint}\"({name})); ")
        };
        let loads: String = self.operands.iter().map(load).collect();
        let (prelude, body, inline) = (&self.prelude, &self.body, Cuda::BODY);
        (
            format!(
                "{prelude}struct mufu_pair {{ {float} first, second; }};\n\
                 static __device__ __forceinline__ {result} {inline}({parameters}) {{ {body} }}\n"
            ),
            format!(
                "extern \"C\" __device__ {result} {FUNCTION}({parameters}) {{ {loads}return {inline}({}); }}\n",
                names(&self.operands)
            ),
        )
    }
}

fn own_type(definition: &Definition) -> Option<Type> {
    match definition.result {
        "float" => Some(F32),
        "double" => Some(F64),
        "half" | "__half" => Some(F16),
        "nv_bfloat16" | "__nv_bfloat16" => Some(Bf16),
        _ => None,
    }
}
