//! The code with which a card evaluates a function.

use mufu_numbers::Type;

/// The kernel that every [`CardCode`] has. It takes a pointer for each operand and each result, and
/// then the number of rows, as 32 bits. Each thread loads, evaluates and stores one row.
pub const MAP_KERNEL: &str = mufu_replay::Function::KERNEL;

/// The first architecture that reduces angles with FMUL.RZ. Those before it have RRO.
pub const VOLTA: u32 = 70;

/// Why a card before Volta cannot run a function whose model has Volta's sine or cosine.
pub(crate) const NO_FMUL_RZ: &str =
    "before Volta, angles are reduced by RRO, not by FMUL.RZ; see rro.sin and rro.cos";

#[derive(Clone, Debug)]
pub enum CardCode {
    Cuda {
        source: String,
        flags: Vec<String>,
        /// The factor 1 / 2π is to be replaced by 1 in the machine code.
        in_turns: bool,
    },
    Ptx(String),
}

/// The CUDA type that carries an element. A 16-bit float travels as its bits.
fn cuda_type(ty: Type) -> &'static str {
    match (ty, ty.size()) {
        (Type::F32, _) => "float",
        (Type::F64 | Type::F64High, _) => "double",
        (Type::Signed { .. }, 4) => "int",
        (Type::Signed { .. }, 8) => "long long",
        (_, 1) => "unsigned char",
        (_, 2) => "unsigned short",
        (_, 4) => "unsigned",
        _ => "unsigned long long",
    }
}

/// The kernel around statements that set `y0`, `y1`... from `x0`, `x1`...
pub(crate) fn cuda_kernel(operands: &[Type], results: &[Type], statements: &str) -> String {
    let (mut parameters, mut loads, mut stores) = (String::new(), String::new(), String::new());
    for (i, ty) in operands.iter().copied().map(cuda_type).enumerate() {
        parameters += &format!("const {ty} *operand{i}, ");
        loads += &format!("{ty} x{i} = operand{i}[row]; ");
    }
    for (i, ty) in results.iter().copied().map(cuda_type).enumerate() {
        parameters += &format!("{ty} *result{i}, ");
        loads += &format!("{ty} y{i}; ");
        stores += &format!("result{i}[row] = y{i}; ");
    }
    format!(
        "extern \"C\" __global__ void {MAP_KERNEL}({parameters}unsigned rows) {{
    unsigned row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows) return;
    {loads}
    {statements}
    {stores}
}}
"
    )
}
