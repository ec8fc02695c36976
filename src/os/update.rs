//! The one rule for writing: flakesim replaces a file only if the user named it, or if something
//! shows that flakesim wrote it and that nobody has edited it since.

use super::files::{self, Error};
use crate::render::{checksum, figure};
use std::{
    collections::BTreeMap,
    fs,
    path::{Component, Path, PathBuf},
};

/// What can show that an existing file may be replaced.
#[derive(Clone, Debug)]
pub enum Proof {
    /// The user gave its name, as that of a file to write.
    Named,
    /// It has this checksum, from its folder's manifest.
    Listed(String),
    /// Its first line holds the checksum of the rest.
    Sealed,
    /// It stands beside a figure that flakesim drew, which holds its checksum.
    FigureData,
    /// Nothing can.
    None,
}

/// The command that fills a folder.
#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Maker {
    Report,
    Export,
}

/// The writes and removals that bring some files up to date.
pub struct Update {
    writes: Vec<(PathBuf, Vec<u8>)>,
    removals: Vec<PathBuf>,
    /// The first file that is in the way.
    obstacle: Option<PathBuf>,
    /// What the user can do about that, besides moving it.
    advice: &'static str,
}

impl Update {
    /// Gives each of `files` its contents.
    pub fn new(
        files: impl IntoIterator<Item = (PathBuf, Vec<u8>, Proof)>,
        advice: &'static str,
    ) -> Self {
        let mut update = Self { writes: Vec::new(), removals: Vec::new(), obstacle: None, advice };
        for (path, bytes, proof) in files {
            if path.is_file() && fs::read(&path).is_ok_and(|held| held == bytes) {
                continue;
            }
            if path.symlink_metadata().is_ok() && !proof.holds(&path, &bytes) {
                update.obstacle.get_or_insert(path.clone());
            }
            update.writes.push((path, bytes));
        }
        update
    }

    /// Writes a figure at `path`, and its data beside it.
    pub fn figure(path: &Path, image: Vec<u8>, csv: Vec<u8>) -> Self {
        let data = (path.with_extension("csv"), csv, Proof::FigureData);
        Self::new([(path.into(), image, Proof::Named), data], "plot to another name")
    }

    /// Writes a scenario that the user is meant to edit, under a line that tells when they have.
    pub fn scenario(path: &Path, text: &str) -> Self {
        let sealed = format!("{}\n{text}", seal(text)).into_bytes();
        Self::new([(path.into(), sealed, Proof::Sealed)], "choose another --out")
    }

    /// Fills the folder at `root` with `wanted`, by relative name. A manifest there lists the
    /// checksum of each file, so that the folder can hold the user's files too.
    pub fn folder(root: &Path, wanted: BTreeMap<String, Vec<u8>>, maker: Maker) -> Self {
        let manifest_path = root.join(format!(".flakesim-{maker}"));
        let old_manifest = fs::read_to_string(&manifest_path).unwrap_or_default();
        let is_inside = |name: &str| {
            Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
        };
        let mut listed: BTreeMap<&str, Proof> = (old_manifest.lines())
            .filter_map(|line| line.split_once(' ').filter(|(_, name)| is_inside(name)))
            .map(|(sum, name)| (name, Proof::Listed(sum.into())))
            .collect();

        let manifest: String =
            wanted.iter().map(|(name, bytes)| format!("{} {name}\n", checksum(bytes))).collect();
        let files = wanted.into_iter().map(|(name, bytes)| {
            (root.join(&name), bytes, listed.remove(&*name).unwrap_or(Proof::None))
        });
        let files = [(manifest_path, manifest.into_bytes(), Proof::Named)].into_iter().chain(files);
        let mut update = Self::new(files, "choose another --out");

        for (name, proof) in listed {
            let path = root.join(name);
            if proof.holds(&path, &[]) {
                update.removals.push(path);
            } else if maker == Maker::Export && path.exists() {
                // An edited test that stayed would run along with the new suite.
                update.obstacle.get_or_insert(path);
            }
        }
        update
    }

    /// The files that [`apply`](Self::apply) would write or remove.
    pub fn stale(&self) -> impl Iterator<Item = &PathBuf> {
        self.writes.iter().map(|(path, _)| path).chain(&self.removals)
    }

    /// Refuses if a file is in the way.
    pub fn check(&self) -> Result<(), Error> {
        self.obstacle
            .as_ref()
            .map_or(Ok(()), |path| Err(Error::InTheWay(path.clone(), self.advice)))
    }

    /// Makes all the changes, or refuses before it makes any.
    pub fn apply(&self) -> Result<(), Error> {
        self.check()?;
        let writes = self.writes.iter().map(|(path, bytes)| (path.as_path(), &bytes[..]));
        let drafts = files::Drafts::write(writes)?;
        for path in &self.removals {
            fs::remove_file(path).map_err(|cause| Error::io("remove", path, cause))?;
            // This fails, as it should, while the file's folder holds anything else.
            _ = path.parent().map(fs::remove_dir);
        }
        drafts.install()
    }
}

impl Proof {
    /// Whether the file at `path` may give way to the `new` contents.
    fn holds(&self, path: &Path, new: &[u8]) -> bool {
        let read = |path: &Path| path.is_file().then(|| fs::read(path).ok()).flatten();
        match self {
            Self::Named => true,
            Self::None => false,
            Self::Listed(sum) => read(path).is_some_and(|old| checksum(&old) == *sum),
            Self::Sealed => {
                path.is_file()
                    && files::read(path).is_ok_and(|old| {
                        old.split_once('\n')
                            .is_some_and(|(first, body)| first.trim_end() == seal(body))
                    })
            }
            Self::FigureData => read(path).is_some_and(|old| {
                let kinds = ["svg", "png", "SVG", "PNG"].into_iter();
                let mut images = kinds.filter_map(|kind| read(&path.with_extension(kind)));
                images.any(|image| figure::is_data_of(&image, &old, new))
            }),
        }
    }
}

fn seal(body: &str) -> String {
    let sum = checksum(body.as_bytes());
    format!("# Written by flakesim, which never replaces it once it is edited ({sum}).")
}
