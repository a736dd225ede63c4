#!/usr/bin/env bash
# Runs every check, and installs what they need. Name stages to run only those:
#   ./test.sh [lint] [quick] [rust] [exhaustive] [c] [python] [toolkits] [release] [package] [torch] [manual] [arm]
set -euo pipefail
cd "$(dirname "$0")"
root=$PWD
venv=$root/target/venv
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# maturin builds the Python library; plain cargo would link it against libpython.
crates=(--locked --workspace --exclude mufu-python)

packages() {
    command -v apt-get >/dev/null || { echo "Please install: $*" >&2 && exit 1; }
    local as_root=()
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "$@"
}

# Each argument is PROGRAM:PACKAGES. Those of a program that is missing are installed.
programs() {
    local missing=()
    for need in "$@"; do
        command -v "${need%:*}" >/dev/null || read -ra missing <<<"${missing[*]} ${need#*:}"
    done
    ((${#missing[@]} == 0)) || packages "${missing[@]}"
}

install() {
    programs 'cc:gcc libc6-dev' c++:g++ make:make m4:m4 iverilog:iverilog python3:python3
    python3 -c 'import ensurepip' 2>/dev/null || packages python3-venv
    cargo fmt --version >/dev/null && cargo clippy --version >/dev/null || rustup component add rustfmt clippy
    [[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
    "$venv/bin/pip" install -q --disable-pip-version-check 'maturin>=1.9.4,<2' 'mypy~=2.5' 'ruff~=0.17.8' numpy ml_dtypes pytest 'wgpu==0.33.*' \
        nvidia-{cuda-nvrtc,cuda-nvcc,cuda-crt,nvvm}==13.0.88 nvidia-cuda-{runtime,cccl}'==13.0.*' 'nvidia-cuda-nvdisasm>=13.2'
    # The recorded digests are of that NVRTC's code, and mufu looks in the active environment first.
    export VIRTUAL_ENV=$venv
    unset MUFU_NVRTC MUFU_PTXAS MUFU_NVDISASM
    # Every run reads the assembler afresh, and leaves the user's cache alone.
    export MUFU_CACHE=$scratch/cache
}

# With --examples, dependencies get the features that they have under `cargo test`, and are not built twice.
build() {
    cargo build --release "${crates[@]}" --lib --bins --examples
}

stage_lint() {
    cargo fmt --all --check
    cargo clippy --locked --workspace --all-targets -- -D warnings
    cargo fmt --manifest-path fuzz/Cargo.toml --check
    cargo clippy --locked --manifest-path fuzz/Cargo.toml --target-dir target -- -D warnings
    cargo clippy --locked -p mufu --no-default-features -- -D warnings
    RUSTDOCFLAGS='-D warnings' cargo doc --locked -p mufu -p mufu-tensor -p mufu-replay --no-deps
    "$venv/bin/ruff" check
    "$venv/bin/ruff" format --check
    "$venv/bin/mypy"
}

# The model and the replay, with overflow checks.
stage_quick() {
    cargo test --locked -p mufu -p mufu-tensor -p mufu-replay --test '*'
}

stage_rust() {
    programs verilator:verilator yosys:yosys
    [[ -e /usr/include/CL/cl.h && -e /etc/OpenCL/vendors/pocl.icd ]] || packages pocl-opencl-icd ocl-icd-opencl-dev
    compgen -G '/usr/share/vulkan/icd.d/lvp_icd*' >/dev/null || packages mesa-vulkan-drivers libvulkan1
    cargo test --release "${crates[@]}"
    target/release/tablegen --check
}

stage_exhaustive() {
    build
    target/release/mufu verify | tee "$scratch/verify"
    # Only what no card has checked may lack a record.
    if grep 'not run:' "$scratch/verify" | grep -v 'not checked on a card'; then return 1; fi
}

stage_c() {
    build
    local strict=(-Wall -Wextra -Werror -pedantic)
    cc bindings/c/examples/replay.c -I bindings/c/include -L target/release -lmufu -o "$scratch/replay" "${strict[@]}"
    LD_LIBRARY_PATH=target/release "$scratch/replay" | grep -x '4.6875 / 0.9375 = 5.00000048'
    c++ bindings/c/examples/warp.cpp -I bindings/c/include target/release/libmufu.a -lpthread -ldl -lm -o "$scratch/warp" "${strict[@]}"
    "$scratch/warp" | grep -x 'MUFU.LG2(0.5) = -0.999999881'

    cc -O1 bindings/c/tests/library.c -I bindings/c/include target/release/libmufu.a -lpthread -ldl -lm -o "$scratch/library" "${strict[@]}"
    MUFU_BACKEND='' "$scratch/library" | grep passed
    MUFU_BACKEND=scalar "$scratch/library" | grep passed
    for need in neon:asimd avx2:avx2 avx512bw:avx512bw avx512:avx512vbmi; do
        if grep -qsw "${need#*:}" /proc/cpuinfo; then
            MUFU_BACKEND=${need%:*} "$scratch/library" | grep "passed on ${need%:*}"
        fi
    done
    MUFU_BACKEND=mmx "$scratch/library" | grep refused
    programs cmake:cmake pkg-config:pkgconf
    bindings/c/tests/installed/run.sh
}

# Installs the wheel in a new environment outside the checkout, with any other packages that are named.
install_wheel() {
    if [[ ! -d $scratch/env ]]; then
        "$venv/bin/maturin" build --locked --release --interpreter "$venv/bin/python" --out "$scratch/dist"
        python3 -m venv "$scratch/env"
        local wheels=("$scratch"/dist/*.whl)
        # The recorded digests are of that Triton's code.
        set -- "${wheels[0]}[cuda,triton]" triton==3.6.0 ml_dtypes pytest pytest-xdist "$@"
    fi
    (($# == 0)) || "$scratch/env/bin/pip" install -q --disable-pip-version-check --no-compile "$@"
}

# Runs pytest there, on some files or folders.
pytest_on_wheel() {
    install_wheel
    (cd "$scratch" && VIRTUAL_ENV=$scratch/env env/bin/pytest -q -n 2 --dist worksteal -p no:cacheprovider --import-mode=importlib "${@/#/$root/}")
}

stage_python() {
    pytest_on_wheel bindings/python/{tests,examples/rmsnorm.py}
    local newest=$root/target/triton-3.9.0
    [[ -d $newest ]] || "$venv/bin/pip" install -q --disable-pip-version-check --no-deps --target "$newest" triton==3.9.0
    PYTHONPATH=$newest pytest_on_wheel bindings/python/{tests/test_triton*.py,examples/rmsnorm.py}
}

# The stages before this one show that mufu needs no PyTorch. The recorded kernels are that version's.
stage_torch() {
    install_wheel torch==2.11.0
    pytest_on_wheel tests/torch
}

# The README and the guides, followed as a reader would.
stage_manual() {
    build
    install_wheel torch==2.11.0
    pytest_on_wheel tests/manual
}

# Older versions of NVRTC, and other cards and drivers. The results for expf and powf are ones that users of CUDA 11 published.
stage_toolkits() {
    build
    for pin in cu11==11.8.89 cu12==12.4.127; do
        local folder=$root/target/nvrtc-${pin%==*}
        [[ -d $folder ]] || "$venv/bin/pip" install -q --disable-pip-version-check --target "$folder" "nvidia-cuda-nvrtc-$pin"
        local files=("$folder"/nvidia/cuda_nvrtc/lib/libnvrtc.so.*) version=${pin#*==}
        local mufu=(env "MUFU_NVRTC=${files[0]}" target/release/mufu)
        "${mufu[@]}" eval expf -4.75 | grep -E '^ +y +0x3c0dbfd7'
        [[ $pin != cu11* ]] || "${mufu[@]}" eval powf 2 16 | grep -E '^ +y +0x477fffff'
        "${mufu[@]}" eval 'x / (1 + expf(-x))' --type bf16 1 | grep -E '^ +y +0x3f3b'
        echo '__device__ float low(unsigned n) { return n & 1; }' >"$scratch/low.cu"
        "${mufu[@]}" eval "$scratch/low.cu" 16777217 | grep -E '^ +y +0x3f800000'
        # Code that differs from the record's gives status 3, and never the 1 of a fault.
        { "${mufu[@]}" verify expf tanhf erff logf --blocks 127..128 || (($? == 3)); } |
            grep -c "the record is of NVRTC 13.0, and this is NVRTC ${version%.*}" | grep -x 4
    done
    pytest_on_wheel tests/drivers
}

# What was written against the first release still works.
stage_release() {
    build
    pytest_on_wheel tests/release
}

# The Python package's sources are whole, and new crates can depend on the packaged libraries.
# `mufu` brings no other crate with it.
stage_package() (
    "$venv/bin/maturin" sdist --out "$scratch/sdist"
    # With the archive's own fixed times, cargo would take an earlier run's results for fresh.
    tar xzmf "$scratch"/sdist/*.tar.gz -C "$scratch/sdist"
    cargo check --manifest-path "$scratch"/sdist/*/bindings/python/Cargo.toml --target-dir target

    cargo package --locked -p mufu -p mufu-tensor -p mufu-replay --allow-dirty --no-verify --target-dir "$scratch/packaged"
    cd "$scratch"
    for crate in packaged/package/*.crate; do tar xzf "$crate"; done
    local model=(mufu-[0-9]*/) tensor=(mufu-tensor-*/) replay=(mufu-replay-*/)
    cargo new -q --vcs none user
    cd user
    cargo add -q --path "../${model[0]}"
    echo 'fn main() { println!("{:#x}", mufu::cuda::fast_sinf(1.0).to_bits()) }' >src/main.rs
    cargo run -q | grep -x 0x3f576aa3
    [[ $(grep -c '^name = ' Cargo.lock) == 2 ]]

    printf '[patch.crates-io]\nmufu.path = "../%s"\nmufu-tensor.path = "../%s"\n' "${model[0]}" "${tensor[0]}" >>Cargo.toml
    cargo add -q --path "../${replay[0]}"
    sed -n '/^```rust$/,/^```$/{/^```/!p}' "../${replay[0]}/README.md" >src/main.rs
    cargo run -q
)

# The NEON back end, under emulation. conda-forge has a toolchain for machines where rustup has none.
stage_arm() (
    programs 'aarch64-linux-gnu-gcc:gcc-aarch64-linux-gnu libc6-dev-arm64-cross' qemu-aarch64:qemu-user
    local target=aarch64-unknown-linux-gnu qemu=(qemu-aarch64 -L /usr/aarch64-linux-gnu)
    if ! rustup target add $target; then
        export RUSTC=$root/target/arm-rust/bin/rustc CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER=cc
        [[ -x $RUSTC ]] || micromamba create -qy -p "$root/target/arm-rust" -c conda-forge rust=1.94 rust-std-$target=1.94
    fi
    export CARGO_TARGET_DIR=$root/target/arm CARGO_BUILD_TARGET=$target
    export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
    export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER=${qemu[*]}
    local built=$CARGO_TARGET_DIR/$target/release
    local mufu=("${qemu[@]}" "$built/mufu")

    cargo build --locked --release -p mufu-cli -p mufu-c
    cargo test --locked --release -p mufu --test backends -- --skip every_sign_and_exponent
    cargo test --locked --release -p mufu-replay --lib
    cargo test --locked --release -p mufu-tensor --test rules
    "${mufu[@]}" verify sin cos ex2 lg2 rcp rsqrt sqrt tanh --blocks 127..128
    "${mufu[@]}" run tests/data/{kernels,tensor}/*.safetensors
    aarch64-linux-gnu-gcc -O1 bindings/c/tests/library.c -I bindings/c/include "$built/libmufu.a" -lpthread -ldl -lm -o "$scratch/on_arm"
    "${qemu[@]}" "$scratch/on_arm" | grep 'passed on neon'
)

run() {
    for stage in "$@"; do
        echo "== $stage, at $SECONDS s"
        "stage_$stage"
    done
}

for stage in "$@"; do
    declare -F "stage_$stage" >/dev/null || { echo "There is no stage '$stage'." >&2 && exit 2; }
done
[[ $* == quick ]] || install
if (($#)); then
    run "$@"
else
    run lint quick rust exhaustive c python
    # The emulator keeps one core busy, and the last stages spend much of their time in downloads.
    run arm >"$scratch/arm.log" 2>&1 &
    run toolkits release package torch manual
    wait $! || { cat "$scratch/arm.log" && exit 1; }
    cat "$scratch/arm.log"
fi
echo "All passed, in $SECONDS s."
