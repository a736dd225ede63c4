#!/usr/bin/env bash
# Times replayed library functions against SLEEF. It needs NVRTC, libsleef-dev, and AVX2 or AVX-512.
set -euo pipefail
cd "$(dirname "$0")/.."
cargo build --release -p mufu-cli -p mufu-c
mkdir -p target/replay
cc -O2 -march=native benches/replay.c -I bindings/c/include target/release/libmufu.a \
    -lsleef -lpthread -ldl -lm -o target/replay/bench
for name in expf logf sinf tanhf erff; do
    target/release/mufu compile $name --output target/replay/$name.ptx
done
cd target/replay && ./bench
