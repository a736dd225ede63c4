//! The source for ports, under each compiler that runs without a GPU.

use mufu::{Operation, Rom, Simulator};
use mufu_replay::{Argument, Launch};
use mufu_toolkit::{KernelSource, Naming};

use crate::cases::{assert_equal_to_model, bytes, calls, cases, operations, result_count};
use crate::folder::{Folder, wild_rom};

const CASES: usize = 1 << 16;
const STRICT: &str = "-Wall -Wextra -Wconversion -Wshadow -pedantic -Werror";
const UBSAN: &str = "-fsanitize=undefined -fno-sanitize-recover=all";

/// The statements that evaluate case `i`, in C.
fn c_body(operations: &[&Operation]) -> String {
    format!(
        "const uint32_t a = operands[3 * i], b = operands[3 * i + 1], c = operands[3 * i + 2];
        const uint32_t first = {} * i;
        uint32_t y = 0, z = 0;
        (void)b, (void)c, (void)y, (void)z;
        {}",
        result_count(operations),
        calls(operations)
    )
}

/// Runs a command that turns the file `operands` into the file `results`, and checks those.
fn check(folder: &Folder, command: &str, rom: &Rom, operations: &[&Operation], count: usize) {
    let cases = cases(count);
    folder.write("operands", bytes(&cases));
    folder.succeed(command);
    assert_equal_to_model(rom, operations, &cases, &std::fs::read(folder.path("results")).unwrap());
}

fn check_c(folder: &Folder, compiler: &str, rom: &Rom, operations: &[&Operation], count: usize) {
    // The C library's header comes along, since a port is often tested against it.
    folder.write("mufu.h", include_str!("../../../../bindings/c/include/mufu.h"));
    let (results, body) = (result_count(operations), c_body(operations));
    let kernel = format!(
        "#include \"mufu_bits.h\"\n#include \"mufu.h\"\n#define RESULTS {results}
        static void evaluate(const uint32_t *operands, uint32_t *results, uint32_t i) {{ {body} }}\n"
    );
    folder.write("kernel.h", kernel);
    folder.write("run_c.c", include_str!("run_c.c"));
    folder.succeed(&format!("{compiler} {STRICT} run_c.c -o run_c"));
    check(folder, "./run_c", rom, operations, count);
}

/// The arguments of the programs that launch a kernel.
fn sizes(operations: &[&Operation]) -> String {
    format!("{CASES} {}", 4 * CASES * result_count(operations))
}

fn check_wgsl(folder: &Folder, operations: &[&Operation]) {
    let shader = format!(
        "{}
        @group(0) @binding(0) var<storage> operands: array<u32>;
        @group(0) @binding(1) var<storage, read_write> results: array<u32>;
        @compute @workgroup_size(64) fn run(@builtin(global_invocation_id) id: vec3u) {{
            let a = operands[3 * id.x]; let b = operands[3 * id.x + 1]; let c = operands[3 * id.x + 2];
            let first = {} * id.x;
            var y: u32; var z: u32;
            {}
        }}",
        folder.read("mufu_bits.wgsl"),
        result_count(operations),
        calls(operations)
    );
    folder.write("kernel.wgsl", shader);
    folder.write("run_wgsl.py", include_str!("run_wgsl.py"));
    let command = format!("python run_wgsl.py kernel.wgsl {}", sizes(operations));
    check(folder, &command, Rom::silicon(), operations, CASES);
}

#[test]
fn c99_equals_the_model_under_ubsan() {
    let folder = Folder::with_unit(Rom::silicon(), "--format c");
    check_c(&folder, &format!("cc -std=c99 -O1 {UBSAN}"), Rom::silicon(), &operations(), 8 * CASES);
}

#[test]
fn cpp_equals_the_model_with_another_rom() {
    let rom = wild_rom();
    let folder = Folder::with_unit(&rom, "--format c");
    assert!(folder.read("mufu_bits.h").contains("differs from the silicon's in rcp, rsq"));
    check_c(&folder, &format!("c++ -std=c++11 -O1 {UBSAN}"), &rom, &operations(), CASES);
}

#[test]
fn a_compiler_without_gcc_builtins_gets_the_same() {
    let folder = Folder::with_unit(Rom::silicon(), "--format c");
    let header = folder.read("mufu_bits.h").replace("__GNUC__", "NO").replace("__clang__", "NO");
    folder.write("mufu_bits.h", header.replace("__builtin_clz", "missing"));
    check_c(&folder, &format!("cc -std=c99 {UBSAN}"), Rom::silicon(), &operations(), CASES);
}

#[test]
fn opencl_equals_the_model() {
    let (folder, operations) = (Folder::with_unit(Rom::silicon(), "--format c"), operations());
    let kernel = format!(
        "#include \"mufu_bits.h\"
        kernel void run(global const uint *operands, global uint *results) {{
            const uint i = get_global_id(0);
            {}
        }}\n",
        c_body(&operations)
    );
    folder.write("kernel.cl", kernel);
    folder.write("run_opencl.c", include_str!("run_opencl.c"));
    folder.succeed("cc run_opencl.c -o run_opencl -lOpenCL");
    // PoCL's cache does not look into included files.
    let command = format!("env POCL_KERNEL_CACHE=0 ./run_opencl {}", sizes(&operations));
    check(&folder, &command, Rom::silicon(), &operations, CASES);
}

#[test]
fn wgsl_equals_the_model() {
    check_wgsl(&Folder::with_unit(Rom::silicon(), "--format wgsl"), &operations());
}

#[test]
fn cuda_equals_the_model_when_its_ptx_is_replayed() {
    let (folder, operations) = (Folder::with_unit(Rom::silicon(), "--format c"), operations());
    let text = format!(
        "{}
        extern \"C\" __global__ void run(const uint32_t *operands, uint32_t *results) {{
            const uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;
            {}
        }}",
        folder.read("mufu_bits.h"),
        c_body(&operations)
    );
    let source = KernelSource { file: "kernel.cu", text: &text, entry: None, is_on_disk: false };
    let compiled = Naming::default().kernel(&source).unwrap();
    assert!(!compiled.ptx.contains(".f32"), "the code has only integers");

    let cases = cases(CASES);
    let mut results = vec![0; 4 * CASES * result_count(&operations)];
    let arguments = [0, 1].map(|index| Argument::Buffer { index, offset: 0 });
    let launch = Launch::new([CASES as u32 / 256, 1, 1], [256, 1, 1], arguments.into());
    let buffers = &mut [&mut bytes(&cases)[..], &mut results];
    compiled.kernel.launch(Simulator::default(), &launch, buffers, &mut String::new()).unwrap();
    assert_equal_to_model(Rom::silicon(), &operations, &cases, &results);
}

#[test]
fn a_few_operations_come_with_only_their_tables() {
    let folder = Folder::with_unit(Rom::silicon(), "--only __sinf,MUFU.EX2 --only __sinf.ftz");
    for file in ["mufu_bits.h", "mufu_bits.wgsl"] {
        let text = folder.read(file);
        let tables: Vec<_> =
            text.lines().filter(|line| line.starts_with("// The sums of")).collect();
        assert!(
            matches!(tables[..], [a, b] if a.contains("ex2") && b.contains("sin")),
            "{tables:?}"
        );
        assert!(!text.contains("mufu_ffma") && !text.contains("16-bit forms"));
        assert!(!text.contains("mufu_bits_ptx_sin_approx_f32"));
    }
    assert!(!folder.path("mufu_unit.sv").exists());
    let chosen = ["__sinf", "__sinf.ftz", "MUFU.EX2"].map(|name| mufu::find(name).unwrap());
    check_c(&folder, "cc -std=c99", Rom::silicon(), &chosen, CASES);
    check_wgsl(&folder, &chosen);
}

#[test]
fn each_operation_compiles_alone() {
    for op in operations() {
        let folder = Folder::with_unit(Rom::silicon(), &format!("--format c --only {op}"));
        folder.succeed(&format!("cc -std=c99 {STRICT} -fsyntax-only mufu_digests.c"));
    }
}
