//! Building a package's test binary, with a file that lets flakesim set the order.

use crate::real::hunt::{
    HuntError,
    launch::{Launcher, for_each_line},
};
use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

const ORDER_FILE: &str = include_str!("order_test.go");

/// The flags of `go test` that bear on the build: those that take a value, and those that do not.
const BUILD_OPTIONS: &[&str] = &[
    "asmflags",
    "buildmode",
    "compiler",
    "covermode",
    "coverpkg",
    "gccgoflags",
    "gcflags",
    "installsuffix",
    "ldflags",
    "mod",
    "modfile",
    "p",
    "pgo",
    "pkgdir",
    "tags",
    "toolexec",
    "vet",
];
const BUILD_SWITCHES: &[&str] = &[
    "a",
    "asan",
    "buildvcs",
    "cover",
    "linkshared",
    "modcacherw",
    "msan",
    "race",
    "trimpath",
    "work",
    "x",
];
/// Those that it hands to the binary with `test.` before their names.
const TEST_FLAGS: &[&str] = &["cpu", "fullpath", "parallel", "short"];
/// Those that would undo a probe.
const REFUSED: &[&str] = &[
    "C", "c", "count", "exec", "failfast", "json", "list", "o", "overlay", "run", "shuffle",
    "skip", "timeout",
];

/// The kinds of top-level function, in the order in which Go runs them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Kind {
    Test,
    Fuzz,
    Example,
}

pub(super) struct Binary {
    path: PathBuf,
    folder: String,
    pub import_path: String,
    pub flags: Vec<String>,
}

impl Binary {
    /// `flags` are those of `go test`.
    pub fn build(package: &str, flags: &[String], launcher: &Launcher) -> Result<Self, HuntError> {
        let (build_flags, flags) = sort_flags(flags)?;
        let mut list = Command::new("go");
        list.args(["list", "-f", "\x16{{.Name}}\x16{{.ImportPath}}\x16{{.Dir}}"]);
        list.args(build_flags.iter().filter(|flag| !flag.starts_with("-vet=")));
        launcher.prepare(list.arg(package), "`go list` failed")?;
        let mut found = Vec::new();
        for_each_line(&launcher.output(), |line| {
            if let ["", name, import_path, folder] = line.split('\x16').collect::<Vec<_>>()[..] {
                found.push([name, import_path, folder].map(String::from));
            }
        })?;
        let [[name, import_path, folder]] = <[_; 1]>::try_from(found).map_err(|found| {
            HuntError::Unusable(format!(
                "{package} is {} packages; name one, since each runs in its own process",
                found.len()
            ))
        })?;

        // The overlay shows the file to the compiler only, so the user's folder stays as it is.
        let (source, overlay) = (launcher.path("order.go"), launcher.path("overlay.json"));
        fs::write(&source, ORDER_FILE.replace("flakesim_test", &format!("{name}_test")))?;
        let shown_as = Path::new(&folder).join("flakesim_order_test.go").display().to_string();
        fs::write(&overlay, serde_json::json!({"Replace": {shown_as: source}}).to_string())?;
        let path = launcher.path(&format!("package.test{}", env::consts::EXE_SUFFIX));
        let mut build = Command::new("go");
        build.args(["test", "-c", "-vet=off"]).args(&build_flags).arg("-overlay").arg(overlay);
        launcher.prepare(build.arg("-o").arg(&path).arg(package), "the package did not build")?;
        Ok(Self { path, folder, import_path, flags })
    }

    /// As `go test` starts it.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        command.current_dir(&self.folder).env("PWD", &self.folder).arg("-test.paniconexit0");
        command
    }

    /// Its functions, in declared order.
    pub fn list(&self, launcher: &Launcher) -> Result<Vec<(Kind, String)>, HuntError> {
        let (path, mut functions) = (launcher.path("list"), Vec::new());
        launcher
            .prepare(self.command().env("FLAKESIM_LIST", &path), "the tests could not be listed")?;
        for_each_line(&path, |line| {
            let (kind, name) = line.split_once(' ').unwrap_or_default();
            functions.extend(kind.parse().map(|kind| (kind, name.into())));
        })?;
        Ok(functions)
    }
}

/// Parts the flags of `go test` into those for the build and those for the binary. As there, one
/// that Go does not know is the suite's own.
fn sort_flags(flags: &[String]) -> Result<(Vec<String>, Vec<String>), HuntError> {
    let (mut build, mut test) = (Vec::new(), Vec::new());
    let mut flags = flags.iter();
    while let Some(flag) = flags.next() {
        let plain = flag.trim_start_matches('-').trim_start_matches("test.");
        let name = plain.split('=').next().filter(|_| flag.starts_with('-')).unwrap_or_default();
        if name == "args" {
            test.extend(flags.by_ref().cloned());
        } else if BUILD_OPTIONS.contains(&name) && name == plain {
            build.push(format!("-{name}={}", flags.next().map_or("", String::as_str)));
        } else if BUILD_OPTIONS.contains(&name) || BUILD_SWITCHES.contains(&name) {
            build.push(format!("-{plain}"));
        } else if TEST_FLAGS.contains(&name) {
            test.push(format!("-test.{plain}"));
        } else if REFUSED.contains(&name) {
            return Err(HuntError::Unusable(format!(
                "leave out {flag}: flakesim itself decides which tests run, in what order and for how long"
            )));
        } else if name != "v" {
            test.push(flag.clone());
        }
    }
    Ok((build, test))
}
