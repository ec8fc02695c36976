//! The other simulators, which are a crate of their own in `simulators/`.

use super::process::measure;
use std::{
    path::{Path, PathBuf},
    process::Command,
};

/// Builds them, unless `PEERS` names their binary, and gives a function that runs that.
pub fn build() -> impl Fn(&[&str]) -> String {
    let binary = std::env::var_os("PEERS").map(PathBuf::from).unwrap_or_else(|| {
        let manifest = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/simulators/Cargo.toml");
        let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("peers");
        measure(
            Command::new(env!("CARGO"))
                .args(["build", "--release", "--locked", "--manifest-path"])
                .arg(manifest)
                .env("CARGO_TARGET_DIR", &target),
        );
        target.join("release/peers")
    });
    move |arguments| measure(Command::new(&binary).args(arguments)).0
}
