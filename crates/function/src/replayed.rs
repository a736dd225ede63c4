//! A device function that is replayed from PTX.

use std::sync::Arc;

use anyhow::{Result, ensure};
use mufu::{Meaning, Simulator};
use mufu_numbers::Type;
use mufu_replay::{self as replay, Options, PlaceName, Reading};

use crate::card_code::{CardCode, NO_FMUL_RZ, VOLTA, cuda_kernel};
use crate::function::{Engine, Function, MAX_PORTS, Port, Truths};
use crate::identity::{Identity, Origin};
use crate::ptx_header::PtxHeader;
use crate::trace::{Step, element_type};

/// How many places are tried the other way singly, and how many of them in pairs.
const SINGLE_PLACES: usize = 256;
const PAIRED_PLACES: usize = 16;

/// What to replay.
#[derive(Clone, Default)]
pub struct Replay {
    pub name: String,
    /// The words that ask for it on the command line, but for its reading.
    pub arguments: String,
    pub ptx: Arc<str>,
    /// What they leave open is taken from the PTX's [`PtxHeader`], if it has one.
    pub options: Options,
    /// The mathematical function of each result, if that is known.
    pub meanings: Vec<Meaning>,
    pub truths: Truths,
    pub cuda: Option<Cuda>,
}

/// The source that some PTX was compiled from.
#[derive(Clone)]
pub struct Cuda {
    /// It defines [`Cuda::BODY`].
    pub source: String,
    pub flags: Vec<String>,
    /// Compiles it again, under each of the other usual flags.
    pub with_other_flags: Arc<dyn Fn() -> Vec<Arc<Function>> + Send + Sync>,
}

impl Cuda {
    /// An inline device function. It takes an f32 for each 16-bit float, and gives two results as
    /// the fields `first` and `second`.
    pub const BODY: &str = "mufu_body";
}

struct Replayed {
    replay: Replay,
    loaded: replay::Function,
}

impl Replay {
    pub fn load(self) -> Result<Arc<Function>> {
        let header = PtxHeader::of(&self.ptx)?;
        let mut options = self.options.clone();
        let described = header
            .as_ref()
            .filter(|header| options.name.as_ref().is_none_or(|name| *name == header.function));
        if let Some(header) = described {
            options.name = Some(header.function.clone());
            let own = header.signature()?;
            let fits = options.float.is_none_or(|float| own.operands.contains(&float));
            options.signature = options.signature.or(fits.then_some(own));
        }
        let loaded = replay::Function::load(&self.ptx, &options)?;
        let signature = loaded.signature();
        ensure!(
            signature.operands.len().max(signature.results.len()) <= MAX_PORTS,
            "a function may have at most {MAX_PORTS} operands, and as many results"
        );

        let operands =
            ports(&signature.operands, described.map(|header| &header.operands), "x", |i| {
                ((b'a' + i as u8) as char).into()
            });
        let mut results =
            ports(&signature.results, described.map(|header| &header.results), "y", |i| {
                format!("y{i}")
            });
        results
            .iter_mut()
            .zip(&self.meanings)
            .for_each(|(port, &meaning)| port.meaning = Some(meaning));
        let (compiler, flags) =
            header.map_or_else(Default::default, |header| (header.compiler, header.flags));
        let reading = options.reading.to_string();
        let arguments = if reading.is_empty() {
            self.arguments.clone()
        } else {
            format!("{} --reading {reading}", self.arguments)
        };
        let origin = Origin::new(compiler, flags, &options.reading, loaded.assembly());
        Ok(Arc::new(Function {
            identity: Identity {
                name: self.name.clone(),
                checked_on_a_card: loaded.checked_on_a_card(),
                nans_compare_equal: true,
                origin: Some(origin),
            },
            record_name: self.arguments.clone(),
            instructions_key: arguments.clone(),
            arguments,
            identifier: identifier(&self.arguments),
            summary: "A device function, replayed from its PTX.".into(),
            aliases: &[],
            sass: None,
            operands,
            results,
            truths: self.truths.clone(),
            same_results_as: Vec::new(),
            ptx: Some(self.ptx.clone()),
            engine: Box::new(Replayed { replay: self, loaded }),
        }))
    }
}

/// Without `declared` names, one port is called `only`, and each of several by its index.
fn ports(
    types: &[replay::Type],
    declared: Option<&Vec<(String, String)>>,
    only: &str,
    nth: fn(usize) -> String,
) -> Vec<Port> {
    let name = |index: usize| match declared.and_then(|ports| ports.get(index)) {
        Some((name, _)) => name.clone(),
        None if types.len() == 1 => only.into(),
        None => nth(index),
    };
    types
        .iter()
        .enumerate()
        .map(|(index, &ty)| Port { name: name(index), ty: element_type(ty), meaning: None })
        .collect()
}

/// The words of a text, joined by underscores.
fn identifier(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_").chars().take(64).collect()
}

impl Engine for Replayed {
    fn map(
        &self,
        simulator: Simulator,
        operands: &[&[u8]],
        results: &mut [&mut [u8]],
    ) -> Result<()> {
        Ok(self.loaded.map(simulator, operands, results)?)
    }

    fn trace(&self, simulator: Simulator, operands: &[u64]) -> Result<Vec<Step>> {
        Ok(self
            .loaded
            .trace(simulator, operands)?
            .into_iter()
            .map(|each| Step::replayed(simulator, each))
            .collect())
    }

    /// CUDA source is compiled afresh, inlined in its kernel as a user's would be.
    fn card_code(&self, function: &Function, architecture: u32) -> Result<CardCode, String> {
        if self.loaded.needs_blackwell() && architecture < 100 {
            return Err(format!("it needs sm_100, and the card is sm_{architecture}"));
        }
        let takes_an_angle =
            ["sin.approx", "cos.approx"].iter().any(|name| self.replay.ptx.contains(name));
        if architecture < VOLTA && takes_an_angle {
            return Err(NO_FMUL_RZ.into());
        }
        let Some(Cuda { source, flags, .. }) = &self.replay.cuda else {
            let kernel = self.loaded.kernel_ptx().map_err(|error| error.to_string())?;
            return Ok(CardCode::Ptx(format!("{}\n{kernel}", self.replay.ptx.replace('\0', ""))));
        };
        let types = |ports: &[Port]| ports.iter().map(|port| port.ty).collect::<Vec<_>>();
        let (operands, results) = (types(&function.operands), types(&function.results));
        let kernel = cuda_kernel(&operands, &results, &call_statements(&operands, &results));
        Ok(CardCode::Cuda {
            source: format!("{source}\n{kernel}"),
            flags: flags.clone(),
            in_turns: false,
        })
    }

    fn may_loop(&self) -> bool {
        true
    }

    fn is_recorded_with_the_library(&self) -> bool {
        true
    }

    fn is_led_by_one_table(&self) -> bool {
        false
    }

    fn documented_names<'a>(&self, function: &'a Function) -> Vec<&'a str> {
        // An intrinsic that was compiled for another type keeps its name, but not its bound.
        Vec::from_iter((function.results[0].ty == Type::F32).then(|| function.name()))
    }

    fn alternatives(&self) -> Vec<Arc<Function>> {
        let places = self.loaded.places();
        let read = |reading: Reading| {
            let mut replay = self.replay.clone();
            replay.options.reading = reading;
            replay.load().ok()
        };
        // A place that is already reversed is tried as the assembler has it again.
        let toggling = |toggled: &[PlaceName]| {
            let reversed =
                places.iter().filter(|place| place.reversed != toggled.contains(&place.name));
            Reading::Reversing(reversed.map(|place| place.name).collect())
        };
        let names: Vec<_> = places.iter().map(|place| place.name).take(SINGLE_PLACES).collect();
        let paired = &names[..names.len().min(PAIRED_PLACES)];
        let mut readings: Vec<_> = names.iter().map(|&name| toggling(&[name])).collect();
        readings.extend(
            (0..paired.len())
                .flat_map(|i| (0..i).map(move |j| [paired[j], paired[i]]))
                .map(|pair| toggling(&pair)),
        );
        match self.replay.options.reading {
            Reading::AsWritten => readings.push(Reading::default()),
            _ => readings.extend((!places.is_empty()).then_some(Reading::AsWritten)),
        }
        let other_flags = self.replay.cuda.iter().flat_map(|cuda| (cuda.with_other_flags)());
        other_flags.chain(readings.into_iter().filter_map(read)).collect()
    }
}

/// The statements of a kernel that call [`Cuda::BODY`], with the conversions of 16-bit floats.
fn call_statements(operands: &[Type], results: &[Type]) -> String {
    let mut statements = String::new();
    for (i, ty) in operands.iter().enumerate() {
        statements += &match ty {
            Type::F16 => {
                format!("float in{i}; asm(\"cvt.f32.f16 %0, %1;\" : \"=f\"(in{i}) : \"h\"(x{i})); ")
            }
            Type::Bf16 => format!(
                "float in{i}; asm(\"mov.b32 %0, {{0, %1}};\" : \"=f\"(in{i}) : \"h\"(x{i})); "
            ),
            _ => format!("auto in{i} = x{i}; "),
        };
    }
    let arguments: Vec<_> = (0..operands.len()).map(|i| format!("in{i}")).collect();
    statements += &format!("auto out = {}({}); ", Cuda::BODY, arguments.join(", "));
    let values: &[_] = if results.len() == 1 { &["out"] } else { &["out.first", "out.second"] };
    for (i, (ty, value)) in results.iter().zip(values).enumerate() {
        statements += &match ty {
            Type::F16 | Type::Bf16 => {
                format!("asm(\"cvt.rn.{ty}.f32 %0, %1;\" : \"=h\"(y{i}) : \"f\"({value})); ")
            }
            _ => format!("y{i} = {value}; "),
        };
    }
    statements
}
