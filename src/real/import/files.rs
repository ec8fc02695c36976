//! The files that some paths stand for, and the project that they came from.

use super::{ImportError, Logs, project::Project};
use std::{
    collections::HashSet,
    fs::File,
    io,
    path::{Path, PathBuf},
};
use walkdir::{DirEntry, WalkDir};

/// The endings of the files that are read in a folder.
const ENDINGS: [&str; 7] = ["xml", "json", "jsonl", "ndjson", "log", "txt", "out"];

/// Reads each file once, since overlapping globs and folders can name one twice.
pub(super) fn read(paths: &[PathBuf]) -> Result<Logs, ImportError> {
    let mut logs = Logs::default();
    logs.project =
        Project::around([Path::new(".")].into_iter().chain(paths.first().map(|it| &**it)));
    let mut seen = HashSet::new();
    let mut is_new = |path: &Path| seen.insert(path.canonicalize().unwrap_or(path.into()));
    for path in paths {
        if !is_new(path) {
            continue;
        } else if path == Path::new("-") {
            logs.read("standard input", io::stdin().lock())?;
        } else if path.is_dir() {
            read_folder(&mut logs, path, &mut is_new)?;
        } else {
            read_file(&mut logs, path)?;
        }
    }
    Ok(logs)
}

fn read_file(logs: &mut Logs, path: &Path) -> Result<(), ImportError> {
    let file = path.display().to_string();
    match File::open(path) {
        Ok(opened) => logs.read(&file, opened),
        Err(cause) => Err(ImportError::Unreadable { file, cause }),
    }
}

/// A CI job's artefacts hold more than reports, so here a file in another format is no error.
fn read_folder(
    logs: &mut Logs,
    folder: &Path,
    is_new: &mut impl FnMut(&Path) -> bool,
) -> Result<(), ImportError> {
    let is_visited = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !name.starts_with('.') && name != "node_modules"
    };
    let mut others = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_visited) {
        let entry = entry.map_err(|error| ImportError::Unreadable {
            file: error.path().unwrap_or(folder).display().to_string(),
            cause: error.into(),
        })?;
        let path = entry.path();
        if entry.file_type().is_dir() {
            continue;
        }
        let ending = path.extension().unwrap_or_default();
        if !path.is_file() || !ENDINGS.iter().any(|known| ending.eq_ignore_ascii_case(known)) {
            others.push(path.display().to_string());
        } else if is_new(path) {
            match read_file(logs, path) {
                Err(ImportError::UnknownFormat(file)) => others.push(file),
                result => result?,
            }
        }
    }
    if !others.is_empty() {
        let others = crate::render::format::list(others.into_iter(), "and");
        logs.notes.push(format!("passed over files that are not logs or reports: {others}"));
    }
    Ok(())
}
