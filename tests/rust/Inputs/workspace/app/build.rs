fn main() {
    println!("cargo::rustc-env=FROM_SCRIPT={}", spin::sum(4));
    println!("cargo::rerun-if-changed=build.rs");
}
