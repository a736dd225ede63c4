#!/usr/bin/env bash
# Builds the C library and installs it, with files for pkg-config and CMake:
#   bindings/c/install.sh PREFIX
# DESTDIR, if set, goes before PREFIX. It needs cargo, a C compiler and GNU binutils.
set -euo pipefail
if (($# != 1)) || [[ -z $1 || $1 == -* ]]; then
    echo "Usage: $0 PREFIX" >&2 && exit 2
fi
if [[ $(uname) != Linux ]]; then
    echo "This script is for Linux. Elsewhere, copy mufu.h and what 'cargo build --release -p mufu-c' makes." >&2 && exit 2
fi
prefix=$(realpath -m -- "${DESTDIR:-}$1")
cd "$(dirname "$0")/../.."
built=$(realpath -m -- "${CARGO_TARGET_DIR:-target}")/release
cargo build --locked --release -p mufu-c

version=$(sed -n 's/^#define MUFU_VERSION "\(.*\)"/\1/p' bindings/c/include/mufu.h)
# No release breaks a program that was linked with an earlier one, so this number stays.
soname=libmufu.so.0
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Rust's archive holds its own cbrt, fmod, sqrt and more, which would replace those of a program's libm.
# So what mufu uses is linked into one object, in which every other symbol is private.
mapfile -t roots < <(nm -D --defined-only "$built/libmufu.so" | awk '$3 ~ /^mufu_/ { print "--undefined=" $3 }')
ld --relocatable --gc-sections --force-group-allocation "${roots[@]}" "$built/libmufu.a" -o "$scratch/mufu.o"
objcopy --wildcard --keep-global-symbol='mufu_*' --strip-unneeded --remove-section='.llvm*' "$scratch/mufu.o"
ar rcs "$scratch/libmufu.a" "$scratch/mufu.o"
"${CC:-cc}" -shared "$scratch/mufu.o" -Wl,-soname,$soname,--gc-sections,-z,defs -lpthread -ldl -lm -o "$scratch/libmufu.so.$version"

for file in mufu.pc mufu-config.cmake mufu-config-version.cmake; do
    sed "s/@VERSION@/$version/g; s/@SONAME@/$soname/g" "bindings/c/package/$file.in" >"$scratch/$file"
done
install -Dm644 -t "$prefix/include" bindings/c/include/mufu.h
install -Dm644 -t "$prefix/lib" "$scratch/libmufu.a"
install -Dm755 -t "$prefix/lib" "$scratch/libmufu.so.$version"
ln -sf "libmufu.so.$version" "$prefix/lib/$soname"
ln -sf $soname "$prefix/lib/libmufu.so"
install -Dm644 -t "$prefix/lib/pkgconfig" "$scratch/mufu.pc"
install -Dm644 -t "$prefix/lib/cmake/mufu" "$scratch"/*.cmake
echo "Installed mufu $version in $prefix."
