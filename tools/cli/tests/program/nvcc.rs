//! Files as they lie in a repository, with host code and includes.

use crate::{Folder, Run, little};

const PROGRAM: &str = r#"
#include <vector>
#include "../beside.h"
#include <named.h>
__device__ float twice(float x) { return x * BESIDE; }
namespace ns {
template <class T, int N> __global__ void fill(T *y, T x) { y[0] = x * (N + BESIDE + NAMED + DEFINED); }
}
namespace { __global__ void racy(float *y) { y[0] = threadIdx.x; } }
__global__ void either(int *y) {}
__global__ void either(float *y) {}
int main() { std::vector<double> y; ns::fill<double, 1><<<1, 1>>>(y.data(), 1); racy<<<1, 1>>>(0); }
"#;

/// nvcc hands its flags to a shell, and splits them at commas.
const FLAGS: &str = "-I 'a,b $(touch leak)' '-DDEFINED=fmaxf(1, 100)'";

fn repository() -> Folder {
    let folder = Folder::new();
    for name in ["src", "a,b $(touch leak)"] {
        std::fs::create_dir(folder.path(name)).unwrap();
    }
    folder.write("src/program.cu", PROGRAM);
    folder.write("beside.h", "#define BESIDE 2\ntypedef float real;");
    folder.write("a,b $(touch leak)/named.h", "#define NAMED 10");
    folder
}

#[test]
fn a_kernel_runs_by_its_name_in_cpp_and_follows_its_headers() {
    let folder = repository();
    let run = format!("run src/program.cu {FLAGS} --grid 1 --block 1 --out out zeros:f32:1 0.5");
    let run = format!("{run} --entry 'ns::fill<real, 3>'");
    folder.run(&run).expect(0, "ns::fill<float, 3> (nvcc 13.0.88");
    assert!(folder.read("out/arg0.npy").ends_with(&little([57.5])));
    folder.write("a,b $(touch leak)/named.h", "#define NAMED 20");
    assert_eq!(folder.json(&run, 0)["launches"][0]["assembler"]["decisions"], "read");
    assert!(folder.read("out/arg0.npy").ends_with(&little([62.5])));
}

#[test]
fn a_name_may_be_short_and_a_wrong_one_lists_the_kernels() {
    let folder = repository();
    let run =
        |rest: &str| folder.run(&format!("run src/program.cu {FLAGS} --grid 1 --block 2 {rest}"));
    run("").expect(2, "\n  ns::fill<double, 1>(double*, double)");
    run("--entry nothing").expect(2, "\n  racy(float*)");
    run("--entry either").expect(2, "several kernels are named either");
    run("--entry 'either(float *)' null").expect(0, "ran");
    run("--entry 'either(real *y)' null").expect(0, "ran");
    run("--entry fill zeros:f64:1 1").expect(0, "ran");
    run("--entry racy zeros:f32:1").expect(0, "writes it at program.cu:9");
}

#[test]
fn a_device_function_of_such_a_file_is_replayed() {
    let text =
        repository().run(&format!("eval src/program.cu:twice {FLAGS} 3 -Inf")).expect(0, "nvcc");
    assert!(text.contains("0x40c00000") && text.contains("0xff800000"), "{text}");
}

#[test]
fn nvcc_compiles_a_file_that_asks_what_only_it_defines() {
    let folder = Folder::new();
    let kernel =
        "struct S { int version; };\n__global__ void k(float *y) { S s; s\n.version = 1; }";
    folder.write("plain.cu", kernel);
    folder.write("asks.cu", format!("#ifndef M_PI\n#define M_PI 3.14f\n#endif\n{kernel}"));
    for (words, compiler) in
        [("plain.cu", "NVRTC"), ("plain.cu --nvcc", "nvcc"), ("asks.cu", "nvcc")]
    {
        folder
            .run(&format!("run {words} --grid 1 --block 1 null"))
            .expect(0, &format!("({compiler} "));
    }
}

#[test]
fn what_is_missing_is_named() {
    let folder = repository();
    let compile = "compile src/program.cu --entry racy";
    folder.run(compile).expect(2, "Name the folder of named.h with -I");
    folder
        .run(&format!("{compile} --nvcc '--cuda-flag=-std=$(touch leak)'"))
        .expect(2, "to a shell");
    folder.run(&format!("{compile} --cuda-flag=-arch=native")).expect(2, "name one target");
    Run::of(folder.command(compile).env("MUFU_NVCC", "none")).expect(3, "needs nvcc");
    folder.write("src/program.cu", "#include <cufftXt.h>");
    folder.run(compile).expect(2, "pip install nvidia-cufft");
}
