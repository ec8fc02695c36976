//! Reading scenarios, and writing files whole or not at all.

use super::child;
use crate::scenario::{self, Document, Lesson, limits};
use std::{
    fs::File,
    io::{self, Read, Write},
    path::{Path, PathBuf},
};
use tempfile::TempPath;

/// Why a file could not be read or written.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {verb} {}: {cause}", path.display())]
    Io { verb: &'static str, path: PathBuf, cause: io::Error },
    #[error("{} is past the limit of {} MiB for a file", .0.display(), limits::FILE_BYTES >> 20)]
    TooLarge(PathBuf),
    #[error("{}:{}: this is not UTF-8; save the file with that encoding", .0.display(), .1)]
    Encoding(PathBuf, usize),
    #[error("there are no .toml files in {0}")]
    NoScenarios(String),
    #[error("{} was not made by flakesim or has been edited, so nothing was written; move it, or {}", .0.display(), .1)]
    InTheWay(PathBuf, &'static str),
    #[error("interrupted, so nothing was written")]
    Interrupted,
    #[error(transparent)]
    Scenario(#[from] scenario::Error),
}

type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub fn io(verb: &'static str, path: &Path, cause: io::Error) -> Self {
        Self::Io { verb, path: path.into(), cause }
    }
}

/// The scenario in the file at `source` or, if there is no such file, the built-in of that name.
pub fn load(source: &str) -> Result<Document> {
    let path = Path::new(source);
    match Lesson::find(source) {
        Some(lesson) if !path.is_file() => Ok(lesson.document()?),
        _ if !path.exists() => Err(Lesson::unknown(source, "file or built-in scenario").into()),
        _ => Ok(Document::parse(source, &read(path)?)?),
    }
}

/// The text of a file.
pub fn read(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    let read =
        File::open(path).and_then(|file| file.take(limits::FILE_BYTES + 1).read_to_end(&mut bytes));
    if read.map_err(|cause| Error::io("read", path, cause))? as u64 > limits::FILE_BYTES {
        return Err(Error::TooLarge(path.into()));
    }
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed {
        let line = text.lines().position(|line| line.contains(char::REPLACEMENT_CHARACTER));
        return Err(Error::Encoding(path.into(), 1 + line.unwrap_or(0)));
    }
    Ok(text.into_owned())
}

/// New contents, each in a temporary file beside its destination until it is installed or dropped.
pub(super) struct Drafts<'a>(Vec<(TempPath, &'a Path)>);

impl<'a> Drafts<'a> {
    /// From here on Ctrl-C is an error, which removes the drafts, and no longer ends the process.
    pub fn write(files: impl IntoIterator<Item = (&'a Path, &'a [u8])>) -> Result<Self> {
        child::catch_interrupts();
        let drafts = files.into_iter().map(|(path, bytes)| {
            let draft = draft(path, bytes).map_err(|cause| Error::io("write", path, cause))?;
            if child::interrupted() { Err(Error::Interrupted) } else { Ok((draft, path)) }
        });
        Ok(Self(drafts.collect::<Result<_>>()?))
    }

    /// Replaces each file in one step.
    pub fn install(self) -> Result<()> {
        self.0.into_iter().try_for_each(|(draft, path)| {
            draft.persist(path).map_err(|failure| Error::io("write", path, failure.error))
        })
    }
}

fn draft(path: &Path, bytes: &[u8]) -> io::Result<TempPath> {
    // A rename would destroy a link or a device, and would ignore a file's permissions.
    let permissions = match path.symlink_metadata() {
        Ok(old) if !old.is_file() => {
            return Err(io::Error::other("it is a folder, a link or a device, not a plain file"));
        }
        Ok(old) if old.permissions().readonly() => return Err(io::Error::other("it is read-only")),
        Ok(old) => Some(old.permissions()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    std::fs::create_dir_all(folder)?;
    // Made like any new file, so that it gets the usual permissions.
    let (mut file, draft) =
        tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?.into_parts();
    permissions.map_or(Ok(()), |permissions| file.set_permissions(permissions))?;
    file.write_all(bytes)?;
    Ok(draft)
}

/// The `.toml` files in a folder, by name; anything else stands for itself.
pub fn scenarios_at(path: &str) -> Result<Vec<String>> {
    if !Path::new(path).is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let entries = std::fs::read_dir(path).and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
    let paths = entries
        .map_err(|cause| Error::io("read", path.as_ref(), cause))?
        .into_iter()
        .map(|entry| entry.path());
    let mut files: Vec<_> = paths
        .filter(|path| path.extension().is_some_and(|extension| extension == "toml"))
        .map(|path| path.display().to_string())
        .collect();
    files.sort();
    if files.is_empty() { Err(Error::NoScenarios(path.into())) } else { Ok(files) }
}
