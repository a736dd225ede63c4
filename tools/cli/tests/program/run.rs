//! `mufu run`, on launches that a card recorded and on a kernel in a file.

use crate::{Folder, little, npy};

const LAUNCHES: [&str; 5] =
    ["bf16_softmax", "bf16_swiglu", "e4m3_quantise", "f32_softmax", "f32_swiglu"];

const AXPY: &str = "__global__ void axpy(const float *x, float a, int n, float *y, int *unused) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}";

fn recorded(name: &str) -> Vec<u8> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/data/kernels");
    std::fs::read(format!("{folder}/{name}.safetensors")).unwrap()
}

fn launch(name: &str) -> Vec<u8> {
    recorded(&format!("triton_{name}"))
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
fn launches_with_tensor_maps_are_equal_and_are_explained_through_their_products() {
    let folder = Folder::new();
    for name in ["described", "specialised"] {
        folder.write(&format!("{name}.safetensors"), recorded(&format!("../tensor/{name}")));
        let launch = &folder.json(&format!("run {name}.safetensors --threads 3"), 0)["launches"][0];
        assert_eq!(
            (&launch["equal"], launch["notes"].as_array().map(Vec::len)),
            (&true.into(), Some(0))
        );
    }
    // The card's result for each element is the end of a chain, which starts from zero.
    let file = mufu_files::launch::LaunchFile::read(&folder.path("described.safetensors")).unwrap();
    for index in [0, 100, 7199] {
        let explained = folder.json(&format!("run described.safetensors --explain 2:{index}"), 0);
        let batches = explained["explanation"]["products"].as_array().unwrap();
        let number = |value: &serde_json::Value| value.as_f64().unwrap();
        let end = batches.iter().fold(0.0, |c, batch| {
            let terms = batch["terms"].as_array().unwrap();
            let exact: f64 = terms.iter().map(|term| number(&term["exact"])).sum();
            assert_eq!((number(&terms[0]["exact"]), terms.len()), (c, 17));
            assert_eq!(
                exact - number(&batch["cut_off"]) - number(&batch["rounded_off"]),
                number(&batch["result"])
            );
            number(&batch["result"])
        });
        assert_eq!(
            (batches.len(), Some((end as f32).to_bits().into())),
            (6, file.after[2].elements().nth(index))
        );
    }
    folder
        .run("run specialised.safetensors --explain 2:3000")
        .expect(0, "The alignment cut off the most");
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

#[test]
fn what_a_kernel_printed_before_a_fault_is_shown() {
    let folder = Folder::new();
    folder.write("k.cu", r#"__global__ void k(int *x) { printf("so far\n"); *x = 1; }"#);
    let text = folder.run("run k.cu --grid 1 --block 1 null").expect(2, "thread (0, 0, 0)");
    assert!(text.contains("so far"), "{text}");
}

#[test]
fn an_array_with_no_axes_is_ambiguous_only_in_ptx() {
    let folder = Folder::new();
    folder.write("k.cu", "__global__ void k(float *x) { *x += 1; }");
    folder.write("x.npy", npy("<f4", false, "", &little([1.0])));
    folder.run("run k.cu --grid 1 --block 1 x.npy").expect(0, "NVRTC");
    let ptx =
        ".version 8.0\n.target sm_90\n.address_size 64\n.visible .entry k(.param .u64 x) { ret; }";
    folder.write("k.ptx", ptx);
    folder.run("run k.ptx --grid 1 --block 1 x.npy").expect(2, "no axes");
}

#[test]
fn a_launch_that_compares_nothing_does_not_pass() {
    let (folder, whole) = (Folder::new(), launch("f32_softmax"));
    for (from, to, message) in
        [("after.1", "after_1", "after_1"), ("shared", "shaped", "unknown field")]
    {
        let mut bytes = whole.clone();
        bytes[find(&whole, from)..][..to.len()].copy_from_slice(to.as_bytes());
        folder.write("l.safetensors", bytes);
        folder.run("run l.safetensors").expect(2, message);
    }
    let ptx = ".version 8.0\n.target sm_90\n.address_size 64\n.entry k(.param .u64 y) { .reg .u64 %y; ld.param.u64 %y, [y]; st.global.u8 [%y], 1; }";
    let call = serde_json::json!({"version": 1, "entry": "k", "grid": [1, 1, 1], "block": [1, 1, 1], "args": [{"buffer": 0}]});
    let tensor = |start: usize, end: usize| serde_json::json!({"dtype": "U8", "shape": [end - start], "data_offsets": [start, end]});
    let header = serde_json::json!({"__metadata__": {"launch": call.to_string()}, "before.0": tensor(0, 1), "ptx": tensor(1, 1 + ptx.len())}).to_string();
    folder.write(
        "l.safetensors",
        [&(header.len() as u64).to_le_bytes(), header.as_bytes(), &[0], ptx.as_bytes()].concat(),
    );
    folder.run("run l.safetensors").expect(3, "nothing was compared");
    folder.run("run l.safetensors --out out").expect(0, "buffer0.npy");
}

#[test]
fn a_number_has_its_parameters_type_or_is_refused() {
    let folder = Folder::new();
    folder.write("k.cu", "#include <cuda_fp16.h>\n__global__ void k(float *y, float a, int n, __half h, float2 v) { *y = a + n + (float)h + v.y; }");
    folder.write("v.npy", npy("<f4", false, "2,", &little([0.0, 4000.0])));
    let run = |arguments: &str| {
        folder.run(&format!("run k.cu --grid 1 --block 1 zeros:f32:1 {arguments} --out out"))
    };
    run("1 20 300 v.npy").expect(0, "");
    assert!(folder.read("out/arg0.npy").ends_with(&little([4321.0])));
    run("s32:3 20 300 v.npy").expect(2, "argument 1: the kernel takes a number of type f32");
    run("s32:0x3 20 300 v.npy").expect(2, "argument 1");
    run("1 f32:3 300 v.npy").expect(2, "argument 2");
    run("1 20 bf16:3 v.npy").expect(2, "argument 3");
    for wrong in ["zeros:f32:3", "null", "3"] {
        run(&format!("1 20 300 {wrong}")).expect(2, "argument 4");
    }
}

#[test]
fn an_array_keeps_its_bytes_its_order_and_its_dtype() {
    let folder = Folder::new();
    folder
        .write("k.cu", "__global__ void k(char *x, char *y) { y[threadIdx.x] = x[threadIdx.x]; }");
    let (floats, bools) = (little([1.0, 2.0, 3.0, 4.0]), [1, 0, 0, 1].repeat(4));
    for (dtype, fortran, shape, data) in [
        ("<f4", true, "2, 2", &floats),
        ("<c8", false, "2,", &floats),
        ("|b1", false, "16,", &bools),
    ] {
        folder.write("x.npy", npy(dtype, fortran, shape, data));
        folder.run("run k.cu --grid 1 --block 16 x.npy zeros:u8:16 --out out").expect(0, "");
        assert!(folder.read("out/arg1.npy").ends_with(data), "{dtype}");
        let written = folder.read("out/arg0.npy");
        let header = String::from_utf8_lossy(&written);
        assert!(
            written.ends_with(data)
                && header.contains(&dtype[1..])
                && header.contains("True") == fortran,
            "{header}"
        );
    }
    folder.write("x.npy", npy("<c8", false, "2,", &floats));
    folder.run("eval sin --input x.npy").expect(2, "the dtype is complex64");
}

#[cfg(unix)]
#[test]
fn outputs_are_written_whole_and_apart_or_not_at_all() {
    let folder = Folder::new();
    folder.write("k.cu", AXPY);
    let arguments = "run k.cu --grid 1 --block 1 zeros:f32:1 2 1 zeros:f32:999999 null --out out";
    let mut limited = std::process::Command::new("sh");
    limited.args([
        "-c",
        &format!("ulimit -f 1000; exec \"$0\" {arguments}"),
        env!("CARGO_BIN_EXE_mufu"),
    ]);
    crate::Run::of(limited.current_dir(folder.path(""))).expect(2, "cannot write");
    assert_eq!(std::fs::read_dir(folder.path("out")).unwrap().count(), 0);

    folder.write("out/arg0.npy", "precious");
    std::os::unix::fs::symlink("arg0.npy", folder.path("out/arg3.npy")).unwrap();
    folder.run(arguments).expect(2, "are one file");
    assert_eq!(folder.read("out/arg0.npy"), b"precious");
}

#[test]
fn a_launch_file_has_addresses_variables_and_clusters() {
    let folder = Folder::new();
    for name in ["triton_pointer_table", "triton_turns_in_reverse", "triton_in_clusters", "gather"]
    {
        folder.write("l.safetensors", recorded(&format!("device/{name}")));
        folder.run("run l.safetensors").expect(0, "equal, byte for byte");
    }
    folder.run("run l.safetensors --explain 1:5").expect(0, "Block (5, 0, 0)");
    let whole = recorded("device/gather");
    for (from, to, message) in [
        (r#"taps\": 6"#, r#"taps\": 7"#, "needs a buffer of its own"),
        (r#"taps\": 6"#, r#"taps\": 5"#, "has 12 bytes, not 256"),
        (r#"taps\": 6"#, r#"tape\": 6"#, "no variable named tape"),
        (r#"addresses\": [\"0x"#, r#"addresses\": [\"00"#, "no address in hex"),
        (r#"cluster\": [2"#, r#"cluster\": [4"#, "needs clusters of [2, 1, 1]"),
    ] {
        let mut bytes = whole.clone();
        bytes[find(&whole, from)..][..to.len()].copy_from_slice(to.as_bytes());
        folder.write("l.safetensors", bytes);
        folder.run("run l.safetensors").expect(2, message);
    }
}

#[test]
fn the_command_line_sets_variables_clusters_and_cooperation() {
    let folder = Folder::new();
    folder.write(
        "k.cu",
        r#"namespace ns { __device__ int sum; } __constant__ int taps[2];
        __global__ void k() {
            unsigned workspace;
            asm("mov.u32 %0, %%envreg1;" : "=r"(workspace));
            atomicAdd(&ns::sum, taps[__clusterRelativeBlockRank()] + 100 * !!workspace);
        }"#,
    );
    folder.write("taps.txt", "3\n4\n");
    let run = |more: &str| {
        folder.run(&format!("run k.cu --grid 4 --block 1 --variable taps=s32:taps.txt {more}"))
    };
    run("--cluster 2 --cooperative --variable ns::sum=zeros:s32:1 --out out")
        .expect(0, "ns__sum.npy");
    assert!(folder.read("out/ns__sum.npy").ends_with(&414_i32.to_le_bytes()));
    run("--variable ns::sum=zeros:s32:2").expect(2, "has 4 bytes, not 8");
    run("--variable ns::sum=3").expect(2, "needs an array");
    run("--variable taps=zeros:s32:2").expect(2, "twice");
    run("--variable sum=zeros:s32:1").expect(2, "it has taps, ns::sum");
    run("--cluster 3").expect(2, "whole clusters");
}

#[test]
fn a_race_is_a_note_with_its_lines_unless_the_checks_are_off() {
    let folder = Folder::new();
    folder.write("k.cu", "__global__ void count(int *y) {\n    y[3] += threadIdx.x;\n}");
    let (run, race) =
        ("run k.cu --grid 1 --block 2 zeros:i32:4", "a race on element 3 of argument 0");
    folder.run(run).expect(0, "thread (1, 0, 0) writes it at k.cu:2");
    let notes =
        |options| folder.json(&format!("{run}{options}"), 0)["launches"][0]["notes"].to_string();
    assert!(notes("").contains(race));
    assert_eq!(notes(" --no-check"), "[]");
}
