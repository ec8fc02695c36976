//! The sources of the suite, where they are at hand. They hold some of what its logs have lost.

use crate::os::files;
use indexmap::IndexSet;
use std::path::{Component, Path, PathBuf};

/// The folders that may be the project's root, nearest first.
#[derive(Debug, Default)]
pub(super) struct Project {
    roots: IndexSet<PathBuf>,
}

impl Project {
    /// The project that holds one of `places`.
    pub fn around<'a>(places: impl IntoIterator<Item = &'a Path>) -> Self {
        let mut roots = IndexSet::new();
        for place in places.into_iter().filter_map(|place| place.canonicalize().ok()) {
            roots.extend(place.ancestors().filter(|it| it.is_dir()).map(PathBuf::from));
        }
        Self { roots }
    }

    pub fn roots(&self) -> impl Iterator<Item = &Path> {
        self.roots.iter().map(PathBuf::as_path)
    }

    /// The nearest root that holds `file`.
    pub fn root_of(&self, file: &str) -> Option<&Path> {
        self.roots().find(|root| within(root, file).is_some_and(|path| path.is_file()))
    }
}

/// A path that a log names, unless it would lead out of `root`.
pub(super) fn within(root: &Path, path: &str) -> Option<PathBuf> {
    let stays = Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
    stays.then(|| root.join(path))
}

/// The text of a source file, if it has one.
pub(super) fn source(path: &Path) -> Option<String> {
    path.is_file().then(|| files::read(path).ok()).flatten()
}
