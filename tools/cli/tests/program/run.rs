//! `mufu run`, on launches that a card recorded and on a kernel in a file.

use crate::{Folder, little, npy};

const LAUNCHES: [&str; 5] =
    ["bf16_softmax", "bf16_swiglu", "e4m3_quantise", "f32_softmax", "f32_swiglu"];

const AXPY: &str = "__global__ void axpy(const float *x, float a, int n, float *y, int *unused) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}";

fn launch(name: &str) -> Vec<u8> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/data/kernels");
    std::fs::read(format!("{folder}/triton_{name}.safetensors")).unwrap()
}

fn find(bytes: &[u8], text: &str) -> usize {
    bytes.windows(text.len()).position(|window| window == text.as_bytes()).unwrap()
}

#[test]
fn recorded_launches_are_equal_on_any_threads() {
    let folder = Folder::new();
    let files = LAUNCHES.map(|name| format!("{name}.safetensors"));
    LAUNCHES.iter().zip(&files).for_each(|(name, file)| folder.write(file, launch(name)));
    for threads in [1, 3] {
        let text =
            folder.run(&format!("run {} --threads {threads}", files.join(" "))).expect(0, "");
        assert_eq!(text.matches("equal, byte for byte").count(), LAUNCHES.len());
    }
    let text = folder.run("run f32_softmax.safetensors --explain 1:800").expect(0, "shfl.bfly");
    assert!(text.contains("Block (1, 0, 0)") && text.contains(".py:"), "{text}");
}

#[test]
fn a_changed_kernel_differs_and_a_damaged_file_is_refused() {
    let (folder, whole) = (Folder::new(), launch("f32_softmax"));
    let changed = |from: &str, to: &str| {
        let mut bytes = whole.clone();
        bytes[find(&whole, from)..][..to.len()].copy_from_slice(to.as_bytes());
        folder.write("l.safetensors", bytes);
        folder.run("run l.safetensors")
    };
    changed("0f3FB8AA3B", "0f3FB8AA4B").expect(1, "buffer 1 (f32)");
    assert_eq!(folder.json("run l.safetensors", 1)["launches"][0]["equal"], false);
    changed(r#"grid\": ["#, r#"grid\": [9"#).expect(2, "out of bounds");
    folder.write("whole.safetensors", &whole);
    let text = folder.run("run l.safetensors whole.safetensors").expect(2, "1 of the 2 launches");
    assert!(text.contains("equal, byte for byte"), "{text}");
    changed(r#"version\": 1"#, r#"version\": 3"#).expect(2, "newer mufu");
    changed("before.0", "before.7").expect(2, "no before.0");
    folder.write("l.safetensors", &whole[..whole.len() / 2]);
    folder.run("run l.safetensors").expect(2, "cut off");
}

#[test]
fn a_kernel_takes_files_numbers_zeros_and_null() {
    let folder = Folder::new();
    folder.write("k.cu", AXPY);
    folder.write("x.npy", npy("<f4", false, "2, 2", &little([1.0, 2.0, 3.0, 4.0])));
    folder.write("y.txt", "10\n20\n30\n40\n");
    let run = |arguments: &str| folder.run(&format!("run k.cu --grid 2 --block 3 {arguments}"));
    run("x.npy -0.5 3 f32:y.txt null --out out").expect(0, "NVRTC 13.0");
    assert!(folder.read("out/arg3.npy").ends_with(&little([9.5, 19.0, 28.5, 40.0])));
    run("x.npy 2 4 zeros:f32:4 null --explain 3:3").expect(0, "k.cu:3");
    run("x.npy 2 3 zeros:f32:4 null --explain 3:3").expect(2, "no thread stores");

    run("x.npy 2 5 zeros:f32:9 null").expect(2, "block (1, 0, 0), thread (1, 0, 0)");
    run("x.npy 2 4").expect(2, "takes 5 argument(s), not 3");
    run("x.npy 2 1.5 x.npy null").expect(2, "argument 2");
    run("x.npy x.npy 4 x.npy null").expect(2, "argument 1");
    run("x.npy 2 4 y.txt null").expect(2, "f32:y.txt");
    run("x.npy 2 4 zeros:f32:99999999999999 null").expect(2, "limit");
}
