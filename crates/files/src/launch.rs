//! A recorded launch of a kernel: a `.safetensors` file with its PTX, its arguments, and its buffers
//! before and after.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use mufu_numbers::Type;
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;

/// The latest version of the format that this program reads. From 2 on, the PTX ends with the assembler's decisions.
const VERSION: u32 = 2;

/// An array in memory, little-endian and in C order.
#[derive(Clone)]
pub struct Buffer {
    pub ty: Type,
    pub bytes: Vec<u8>,
}

pub struct LaunchFile {
    pub ptx: String,
    pub call: Call,
    pub before: Vec<Buffer>,
    /// What the card left in each buffer.
    pub after: Vec<Buffer>,
    /// If not, either the kernel changed nothing, or the file has no results.
    pub records_a_change: bool,
}

/// A key that is not known may be a misspelt one, whose default would change the launch.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Call {
    #[serde(rename = "version")]
    _version: u32,
    pub entry: String,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// The bytes of dynamic shared memory.
    #[serde(default)]
    pub shared: u32,
    pub cluster: Option<[u32; 3]>,
    #[serde(default)]
    pub cooperative: bool,
    pub args: Vec<StoredArgument>,
    /// The address that each buffer had on the card. The list may be left out, and so may one address.
    #[serde(default)]
    pub addresses: Vec<Option<Address>>,
    /// The buffer that holds each of these variables of the module, by its name in the PTX.
    #[serde(default)]
    pub variables: BTreeMap<String, usize>,
}

/// It is stored in hex, since many readers of JSON round a large number.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub struct Address(pub u64);

impl TryFrom<String> for Address {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let number =
            text.strip_prefix("0x").and_then(|digits| u64::from_str_radix(digits, 16).ok());
        number
            .map(Self)
            .ok_or_else(|| format!("{text:.40?} is no address in hex, such as \"0x7f00a0000000\""))
    }
}

impl Call {
    fn check(&self, buffers: usize) -> Result<()> {
        let count = self.addresses.len();
        ensure!(count == 0 || count == buffers, "it has {count} addresses for {buffers} buffers");
        let mut is_taken = vec![false; buffers];
        for (name, &buffer) in &self.variables {
            let is_free =
                is_taken.get_mut(buffer).is_some_and(|is_taken| !std::mem::replace(is_taken, true));
            ensure!(
                is_free,
                "the variable {name:.80} needs a buffer of its own, and {buffer} is none"
            );
        }
        Ok(())
    }
}

#[derive(Deserialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "an argument needs just `bits`, or `scratch`, or `buffer` and `offset` with any `tensor_map`"
)]
pub enum StoredArgument {
    /// In hex, with the last byte first.
    Bits { bits: String },
    Buffer {
        buffer: usize,
        #[serde(default)]
        offset: usize,
        /// The kernel takes this by value, for the tensor at that position.
        tensor_map: Option<Box<StoredTensorMap>>,
    },
    /// The address of so many bytes of zeros. What the kernel leaves there is no result.
    Scratch { scratch: u32 },
}

/// Every list has the outermost axis first.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StoredTensorMap {
    pub element: String,
    pub shape: Vec<u64>,
    /// In bytes.
    pub strides: Vec<i64>,
    #[serde(rename = "box")]
    pub box_shape: Vec<u64>,
    pub steps: Vec<u64>,
    pub swizzle: u64,
    pub fill: String,
    pub corners: Option<[Vec<i64>; 2]>,
}

#[derive(Deserialize)]
struct Versioned {
    version: u32,
}

impl Buffer {
    pub fn elements(&self) -> impl ExactSizeIterator<Item = u64> {
        let element =
            |bytes: &[u8]| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        self.bytes.chunks_exact(self.ty.size()).map(element)
    }
}

impl LaunchFile {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes =
            std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        Self::from_bytes(&bytes).with_context(|| path.display().to_string())
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        const DAMAGED: &str = "not a .safetensors file, or one that is damaged or cut off";
        let (_, header) = SafeTensors::read_metadata(bytes).context(DAMAGED)?;
        let json = header.metadata().as_ref().and_then(|metadata| metadata.get("launch"));
        let json =
            json.context("it holds tensors, but no launch; mufu.triton.record writes one")?;
        let Versioned { version } = serde_json::from_str(json).context("its launch is damaged")?;
        ensure!(version <= VERSION, "the launch has version {version}; a newer mufu can read it");

        let tensors = SafeTensors::deserialize(bytes).context(DAMAGED)?;
        let buffer = |stage: &str, index: usize| {
            let tensor = tensors.tensor(&format!("{stage}.{index}")).ok()?;
            Some(Buffer { ty: element_type(tensor.dtype()), bytes: tensor.data().into() })
        };
        let before: Vec<_> = (0..).map_while(|index| buffer("before", index)).collect();
        let changed: Vec<_> = (0..before.len()).map(|index| buffer("after", index)).collect();
        let is_buffer = |name: &str| {
            (0..before.len()).any(|i| name == format!("before.{i}") || name == format!("after.{i}"))
        };
        if let Some(stray) =
            tensors.names().into_iter().filter(|&name| name != "ptx" && !is_buffer(name)).min()
        {
            bail!(
                "its tensor {stray:.40} would be ignored; the names are ptx, before.N and after.N, and it has no before.{}",
                before.len()
            );
        }
        let records_a_change = changed.iter().any(Option::is_some);
        let after = before.iter().zip(changed).enumerate().map(|(index, (before, after))| {
            let after = after.unwrap_or_else(|| before.clone());
            let is_alike = (after.ty, after.bytes.len()) == (before.ty, before.bytes.len());
            ensure!(is_alike, "after.{index} has another type or length than before.{index}");
            Ok(after)
        });
        let call: Call = serde_json::from_str(json).context("its launch is damaged")?;
        call.check(before.len())?;
        let ptx = tensors.tensor("ptx").ok().context("it has no tensor named ptx")?;
        Ok(Self {
            ptx: std::str::from_utf8(ptx.data())
                .context("its PTX is not text")?
                .trim_end_matches('\0')
                .into(),
            call,
            after: after.collect::<Result<_>>()?,
            records_a_change,
            before,
        })
    }
}

/// Elements of a type that has no name here are taken as bytes.
fn element_type(dtype: Dtype) -> Type {
    let bits = dtype.bitsize() as u32;
    match dtype {
        Dtype::F8_E4M3 => Type::E4m3,
        Dtype::F8_E5M2 => Type::E5m2,
        Dtype::F16 => Type::F16,
        Dtype::BF16 => Type::Bf16,
        Dtype::F32 | Dtype::C64 => Type::F32,
        Dtype::F64 => Type::F64,
        Dtype::I8 | Dtype::I16 | Dtype::I32 | Dtype::I64 => Type::Signed { bits },
        Dtype::U16 | Dtype::U32 | Dtype::U64 => Type::Unsigned { bits },
        _ => Type::Unsigned { bits: 8 },
    }
}
