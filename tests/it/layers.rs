//! The architecture that the folders show is the one that the code has.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::LazyLock,
};

/// The folders in the table of `docs/architecture.md`. Each imports only from those before it.
static LAYERS: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let rows = include_str!("../../docs/architecture.md").lines();
    rows.filter_map(|row| Some(row.strip_prefix("| `")?.split_once("/` |")?.0)).collect()
});

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

fn sources(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let files = paths.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] });
    files.filter(|path| path.extension().is_some_and(|extension| extension == "rs")).collect()
}

/// Each layer's files, without comments.
fn layers() -> impl Iterator<Item = (usize, PathBuf, String)> {
    let files = LAYERS.iter().enumerate().flat_map(|(rank, layer)| {
        sources(&root().join(layer)).into_iter().map(move |path| (rank, path))
    });
    files.map(|(rank, path)| {
        let text = std::fs::read_to_string(&path).unwrap();
        let code: Vec<_> =
            text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
        (rank, path, code.join("\n"))
    })
}

/// The top-level modules that `code` names after `crate::`, alone or in braces.
fn imports(code: &str) -> Vec<&str> {
    let word =
        |text: &str| text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len());
    let mut found = Vec::new();
    for rest in code.split("crate::").skip(1) {
        let mut depth = 0;
        found.push(&rest[..word(rest)]);
        for (at, c) in rest.char_indices() {
            depth += i32::from(c == '{') - i32::from(c == '}');
            if depth == 0 {
                break;
            }
            if depth == 1 && matches!(c, '{' | ',') {
                let next = rest[at + 1..].trim_start();
                found.push(&next[..word(next)]);
            }
        }
    }
    found
}

#[test]
fn the_table_lists_every_folder() {
    let paths = std::fs::read_dir(root()).unwrap().map(|entry| entry.unwrap().path());
    let folders: BTreeSet<_> = paths.filter(|path| path.is_dir()).collect();
    assert_eq!(folders, LAYERS.iter().map(|layer| root().join(layer)).collect());
}

#[test]
fn imports_point_one_way() {
    assert_eq!(imports("use crate::{a::{b, c},\n d::e};\ncrate::f::g()"), ["", "a", "d", "f"]);
    for (rank, path, code) in layers() {
        // A scenario names its runner, and a runner shuffles scenarios.
        let allowed = |import: &str| (LAYERS[rank], import) == ("scenario", "runners");
        let is_later = |import: &&str| LAYERS[rank + 1..].contains(import) && !allowed(import);
        let later = imports(&code).into_iter().find(is_later);
        assert_eq!(later, None, "in {}", path.display());
    }
}

#[test]
fn only_the_edges_touch_files_processes_and_the_terminal() {
    for (_, path, code) in
        layers().filter(|(rank, ..)| !matches!(LAYERS[*rank], "os" | "real" | "cli"))
    {
        let product = code.split("#[cfg(test)]").next().unwrap();
        let found = ["fs::", "std::process", "println!", "stdout()", "stderr()"]
            .into_iter()
            .find(|call| product.contains(call));
        assert!(
            found.is_none()
                || path.to_string_lossy().contains("tests")
                || path.ends_with("arena/external.rs"),
            "{found:?} in {}",
            path.display()
        );
    }
}

#[test]
fn the_engine_names_no_tool() {
    for (_, path, code) in layers().filter(|(rank, ..)| matches!(LAYERS[*rank], "program" | "sim"))
    {
        assert!(!code.contains("Profile::"), "in {}", path.display());
    }
}
