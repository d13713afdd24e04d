#!/bin/sh
# Fuzzes one reader with libFuzzer, on stable Rust. It needs a C++ compiler.
# Usage: fuzz/run.sh obj|gltf|x|3ds|mesh|mesh.xml|dds [SECONDS]
set -eu
reader=${1:?name a reader}
cd "$(dirname "$0")"

# Naming the target keeps these flags away from build scripts. The readers have no unsafe code, so there is
# no sanitizer: a finding is a panic, a hang or too much memory.
host=$(rustc -vV | sed -n 's/^host: //p')
export RUSTFLAGS="-Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=4 \
-Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table \
-Cllvm-args=-sanitizer-coverage-trace-compares"
cargo build --release --target "$host" --target-dir target

"target/$host/release/seed"
mkdir -p findings
TICKWORK_READER=$reader exec "target/$host/release/read" "corpus/$reader" -artifact_prefix="findings/$reader-" \
    -max_total_time="${2:-600}" -max_len=16384 -timeout=10 -rss_limit_mb=1024 -print_final_stats=1
