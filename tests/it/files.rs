//! Writes that fail or are interrupted.

use crate::support::flakesim;
use nix::{sys::signal, unistd::Pid};
use std::{
    collections::BTreeMap,
    fs::{self, Permissions},
    os::unix::fs::{PermissionsExt, symlink},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

const BINARY: &str = env!("CARGO_BIN_EXE_flakesim");

/// Every file under `folder`, hidden ones too.
fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths
        .flat_map(|path| match path.is_dir() {
            true => contents(&path),
            false => [(path.clone(), fs::read(path).unwrap())].into(),
        })
        .collect()
}

#[test]
fn a_full_disk_leaves_every_file_as_it_was() {
    for (command, change) in [
        ("run env-race --plot rates.svg", "--seed 1"),
        ("report env-race --out site", "--seed 1"),
        ("generate --force --out mystery.toml", "--seed 1"),
        ("export env-race --to go --out suite", "--variant fixed"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let shell = |script: String| {
            Command::new("sh").args(["-c", &script, BINARY]).current_dir(&folder).output().unwrap()
        };
        assert!(shell(format!("\"$0\" {command}")).status.success());
        let before = contents(folder.path());

        // One block holds a manifest of an export, but not its suite.
        let ran = shell(format!("ulimit -f 1; \"$0\" {command} {change}"));
        assert_eq!(ran.status.code(), Some(2), "{command}");
        assert!(String::from_utf8_lossy(&ran.stderr).contains("cannot write"), "{command}");
        assert!(contents(folder.path()) == before, "{command}");
    }
}

#[test]
fn an_interrupted_export_can_be_repeated() {
    let folder = tempfile::tempdir().unwrap();
    let tests: String = (0..300).map(|n| format!("'p{n}::TestA' = 'work time'\n")).collect();
    let scenario = format!("runner.profile = 'go'\nparams.time = '1ms'\n[tests]\n{tests}");
    fs::write(folder.path().join("s.toml"), scenario).unwrap();
    let export = |time: &str| {
        let mut command = Command::new(BINARY);
        command.args(["export", "s.toml", "--to", "go", "--out", "out", "--set", time]);
        command.current_dir(&folder).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    };
    assert!(export("params.time=1ms").wait().unwrap().success());
    let names = || contents(folder.path()).into_keys().collect::<Vec<_>>();
    let modified = || folder.path().join("out").metadata().unwrap().modified().unwrap();
    let (before, written) = (names(), modified());

    let mut child = export("params.time=2ms");
    while child.try_wait().unwrap().is_none() {
        if modified() != written {
            signal::kill(Pid::from_raw(child.id().cast_signed()), signal::SIGINT).unwrap();
            break;
        }
    }
    child.wait().unwrap();
    assert_eq!(names(), before);
    assert!(export("params.time=2ms").wait().unwrap().success());
}

#[test]
fn links_and_permissions_survive() {
    let folder = tempfile::tempdir().unwrap();
    let (file, link) = (folder.path().join("file.svg"), folder.path().join("link.svg"));
    let plot = |path: &Path| flakesim(["run", "env-race", "--plot", path.to_str().unwrap()]);
    fs::write(&file, "mine").unwrap();
    symlink(&file, &link).unwrap();
    assert!(plot(&link).stderr.contains("not a plain file") && link.is_symlink());

    fs::set_permissions(&file, Permissions::from_mode(0o400)).unwrap();
    assert!(plot(&file).stderr.contains("read-only"));
    assert_eq!(fs::read(&file).unwrap(), b"mine");

    fs::set_permissions(&file, Permissions::from_mode(0o600)).unwrap();
    assert_eq!(plot(&file).status, 0);
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_mystery_is_not_written_without_its_answer() {
    let folder = tempfile::tempdir().unwrap();
    let (root, out) = (folder.path(), folder.path().join("mystery.toml"));
    let (answer, out) = (root.to_str().unwrap(), out.to_str().unwrap());
    assert_eq!(flakesim(["generate", "--force", "--out", out, "--answer", answer]).status, 2);
    assert!(contents(root).is_empty());
}

/// Runs `script` in `folder`, with `$0` as the binary, and returns its status.
fn status(folder: &Path, script: &str) -> i32 {
    let ran = Command::new("sh").args(["-c", script, BINARY]).current_dir(folder).output();
    ran.unwrap().status.code().unwrap()
}

#[test]
fn a_figure_replaces_only_its_own_data() {
    let plot = "\"$0\" run env-race --plot a.svg";
    for (before, expected) in [
        ("echo mine > a.csv", 2),
        ("echo mine > a.csv; echo mine > a.png", 2),
        ("echo mine > a.csv; echo '<svg/>' > a.svg", 2),
        (&format!("{plot} --seed 1; echo mine > a.csv"), 2),
        (&format!("{plot} --seed 1; echo '<svg/>' > a.svg"), 2),
        (&format!("{plot} --seed 1; echo 'my,own,row' >> a.csv"), 2),
        (&format!("{plot} --seed 1"), 0),
        (&format!("{plot} --seed 1; awk '{{ print $0 \"\\r\" }}' a.csv > b; mv b a.csv"), 0),
        ("\"$0\" graph env-race --plot a.svg", 0),
        ("\"$0\" graph env-race --plot a.png", 0),
        // As release 0.1.0 drew it.
        (&format!("{plot} --seed 1; sed 's/ data-by=\"[^\"]*\"//' a.svg > b; mv b a.svg"), 0),
    ] {
        let folder = tempfile::tempdir().unwrap();
        assert_eq!(status(folder.path(), before), 0, "{before}");
        let old = contents(folder.path());
        assert_eq!(status(folder.path(), plot), expected, "{before}");
        assert_eq!(contents(folder.path()) == old, expected == 2, "{before}");
    }
}

#[test]
fn a_report_keeps_an_edited_page_but_not_one_with_other_line_ends() {
    let report = "\"$0\" report env-race --out site";
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("site/env-race/index.md");
    assert_eq!(status(folder.path(), report), 0);
    let text = fs::read_to_string(&page).unwrap();

    fs::write(&page, text.clone() + "My notes.\n").unwrap();
    let old = contents(folder.path());
    assert_eq!(status(folder.path(), report), 2);
    assert!(contents(folder.path()) == old);

    fs::write(&page, text.replace('\n', "\r\n")).unwrap();
    assert_eq!(status(folder.path(), report), 0);
}

#[cfg(target_os = "linux")]
#[test]
fn help_that_cannot_be_written_is_an_error() {
    assert_eq!(status(Path::new("."), "\"$0\" --help > /dev/full"), 2);
    assert_eq!(status(Path::new("."), "\"$0\" --help"), 0);
}

#[test]
fn every_signal_to_stop_ends_the_children() {
    use std::io::{BufRead, BufReader, read_to_string};
    for stop in [signal::SIGINT, signal::SIGQUIT, signal::SIGTERM, signal::SIGHUP] {
        let program = "sh -c 'echo started >&2; sleep 20; echo survived >&2'";
        let mut command = Command::new(BINARY);
        command.args(["arena", "finders", "--cases", "1", "--external", program]);
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut errors = BufReader::new(child.stderr.take().unwrap());
        errors.read_line(&mut String::new()).unwrap();
        signal::kill(Pid::from_raw(child.id().cast_signed()), stop).unwrap();
        // The pipe ends only when every process that holds it is dead.
        assert!(!read_to_string(errors).unwrap().contains("survived\n"), "{stop}");
        assert_eq!(child.wait().unwrap().code(), Some(130), "{stop}");
    }
}
