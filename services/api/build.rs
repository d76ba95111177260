fn main() {
    // The console is embedded by a macro that cargo cannot see into.
    println!("cargo::rerun-if-changed=console/site");
}
