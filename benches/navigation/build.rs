//! Compiles the C++ side of the benchmark. It needs Debian's `librecast-dev`.

fn main() {
    cc::Build::new()
        .cpp(true)
        .include("/usr/include/recastnavigation")
        .file("src/detour.cpp")
        .compile("peer");
    println!("cargo::rustc-link-lib=Detour");
    println!("cargo::rustc-link-lib=Recast");
    println!("cargo::rerun-if-changed=src/detour.cpp");
}
