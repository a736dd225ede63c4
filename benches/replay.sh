#!/usr/bin/env bash
# Times replayed library functions against SLEEF. It needs NVRTC, libsleef-dev, and AVX2.
set -euo pipefail
cd "$(dirname "$0")/.."
cargo build --release --workspace --exclude mufu-python
mkdir -p target/replay
for name in expf logf sinf tanhf erff; do
    target/release/mufu compile $name --output target/replay/$name.ptx
done
for name in exp sin; do
    target/release/mufu compile "$name(x)" --type f64 --output target/replay/$name.ptx
done

compare() {
    cc -O2 "$2" benches/replay.c -I bindings/c/include target/release/libmufu.a \
        -lsleef -lpthread -ldl -lm -o target/replay/bench
    (cd target/replay && MUFU_BACKEND=$1 ./bench)
}
compare avx2 -march=haswell
if grep -qw avx512bw /proc/cpuinfo; then compare '' -march=skylake-avx512; fi
