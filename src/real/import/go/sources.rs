//! The top-level tests of a package, from its files. A log lacks those that `-run` or `-skip`
//! left out, though they take part in the shuffle.

use crate::{
    real::import::project::{Project, source, within},
    runners::GoKind,
};
use std::path::{Path, PathBuf};

/// The modules around the project, each as its path and its folder.
pub(super) fn modules(project: &Project) -> Vec<(String, PathBuf)> {
    let module = |root: &Path| {
        let text = source(&root.join("go.mod"))?;
        let line = text.lines().find_map(|line| line.strip_prefix("module"))?;
        Some((line.split_whitespace().next()?.trim_matches('"').into(), root.into()))
    };
    project.roots().filter_map(module).collect()
}

/// The names of the tests, examples and fuzz targets of `package`, in the order in which Go lists
/// them. A file with a build constraint counts only if a test of it `is_logged`.
pub(super) fn declared(
    modules: &[(String, PathBuf)],
    package: &str,
    is_logged: impl Fn(&str) -> bool,
) -> Option<Vec<String>> {
    let folder =
        modules.iter().find_map(|(module, root)| match package.strip_prefix(module)? {
            "" => Some(root.clone()),
            rest => within(root, rest.strip_prefix('/')?),
        })?;
    let mut files = Vec::new();
    for entry in std::fs::read_dir(folder).ok()?.flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let Some(stem) = name.strip_suffix("_test.go").filter(|it| !it.starts_with(['_', '.']))
        else {
            continue;
        };
        let text = source(&entry.path())?;
        let tests = tests(&text);
        let is_constrained = text.contains("//go:build") || names_a_platform(stem);
        if !is_constrained || tests.iter().any(|test| is_logged(test)) {
            let clause = text.lines().find_map(|line| line.strip_prefix("package "))?;
            let is_external = clause.split_whitespace().next()?.ends_with("_test");
            files.push((is_external, name, tests));
        }
    }
    files.sort_unstable();
    let mut tests: Vec<_> = files.into_iter().flat_map(|(.., tests)| tests).collect();
    tests.sort_by_key(|name| GoKind::of(name));
    Some(tests)
}

fn names_a_platform(stem: &str) -> bool {
    let platforms = "aix android darwin dragonfly freebsd illumos ios js linux netbsd openbsd plan9 \
        solaris wasip1 windows 386 amd64 arm arm64 loong64 mips mips64 ppc64 ppc64le riscv64 s390x wasm";
    stem.rsplit_once('_').is_some_and(|(_, last)| platforms.split(' ').any(|known| known == last))
}

fn tests(text: &str) -> Vec<String> {
    let (mut tests, mut example, mut in_comment) = (Vec::new(), None, false);
    for line in text.lines() {
        in_comment |= line.starts_with("/*");
        if in_comment {
            in_comment = !line.contains("*/");
        } else if let Some((name, rest)) =
            line.strip_prefix("func ").and_then(|it| it.split_once('('))
        {
            let parameter = rest.split(')').next().unwrap_or(rest);
            example = Some(name).filter(|name| name.starts_with("Example"));
            let is = |prefix, kind| {
                name.strip_prefix(prefix)
                    .is_some_and(|own: &str| !own.starts_with(char::is_lowercase))
                    && parameter.ends_with(kind)
            };
            if is("Test", 'T') || is("Fuzz", 'F') {
                tests.push(name.into());
            }
        } else if let Some(comment) = line.trim_start().strip_prefix("//") {
            // An example runs only if it states its output.
            let comment = comment.trim_start().to_lowercase();
            if comment.starts_with("output:") || comment.starts_with("unordered output:") {
                tests.extend(example.take().map(String::from));
            }
        }
    }
    tests
}
