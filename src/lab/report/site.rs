//! The pages of some scenarios, each in a folder, and the index that lists them.

use super::{Report, page};
use crate::{
    estimate::Progress,
    lab::{Error, Options, Result},
    render::{
        Output,
        figure::Theme,
        format,
        page::{Block, Link, Page},
    },
    scenario::{Input, Lesson},
};
use rayon::prelude::*;
use std::{collections::BTreeMap, path::Path};

/// The files of a report.
#[derive(Clone, Debug)]
pub struct Site {
    /// Their contents, by their names within the report's folder.
    pub files: BTreeMap<String, Vec<u8>>,
}

/// What became of a [`Site`] in a folder.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Written {
    /// The path of the index.
    pub index: String,
    /// The names of all files.
    pub files: Vec<String>,
    /// The paths of those that were out of date.
    pub stale: Vec<String>,
    /// How many scenarios have a page.
    #[serde(skip)]
    pub pages: usize,
    /// Whether the stale files were left so.
    #[serde(skip)]
    pub only_checked: bool,
}

impl Site {
    /// A page for each of `inputs`. The figure files are drawn in `theme`. With `link_lab`, a
    /// lesson's page links to it in a `lab.html` beside the index.
    pub fn of(inputs: &[Input], options: &Options, theme: Theme, link_lab: bool) -> Result<Self> {
        let folders = folders(inputs)?;
        // The stages of one scenario say more than a count of one would.
        let (of_stages, of_pages): (&dyn Progress, &dyn Progress) =
            if inputs.len() == 1 { (options.progress, &()) } else { (&(), options.progress) };
        let each = Options { progress: of_stages, ..options.clone() };
        of_pages.begin(inputs.len() as u64, "scenarios");
        let make = |(input, folder): (&Input, String)| {
            let report = Report::of(input, &each)?;
            let mut page = page::of(&report, input, &folder, &each);
            let lesson = Lesson::find(input.file.name()).filter(|it| it.text == input.file.text());
            page.lab =
                lesson.filter(|_| link_lab).map(|it| format!("../lab.html#lesson={}", it.name));
            let files = page.files(theme).into_iter();
            let files =
                Vec::from_iter(files.map(|(name, bytes)| (format!("{folder}/{name}"), bytes)));
            of_pages.advance(1);
            Ok((Link { folder, title: page.title, finding: report.finding() }, files))
        };
        let pages: Vec<Result<_>> = inputs.par_iter().zip(folders).map(make).collect();
        let (links, files): (Vec<_>, Vec<_>) = pages.into_iter().collect::<Result<_>>()?;
        let lab = link_lab.then(|| "lab.html".into());
        let index = Page { lab, ..index(inputs, links) }.files(theme);
        Ok(Self { files: files.into_iter().flatten().chain(index).collect() })
    }
}

/// The folder of each page: its file's stem, with nothing that needs escaping in a link, and no dot
/// to collide with a file.
fn folders(inputs: &[Input]) -> Result<Vec<String>> {
    let mut taken = BTreeMap::new();
    let mut folders = Vec::new();
    for name in inputs.iter().map(|input| input.file.name()) {
        let stem = Path::new(name).file_stem().unwrap_or_default().to_string_lossy();
        let folder = stem.replace(|letter: char| !letter.is_alphanumeric() && letter != '_', "-");
        // Names that differ only in case are one folder on some file systems.
        if let Some(other) = taken.insert(folder.to_lowercase(), name) {
            let (other, name) = (other.escape_debug(), name.escape_debug());
            let clash =
                format!("`{other}` and `{name}` would share the folder {folder}; rename one");
            return Err(Error::Request(clash));
        }
        folders.push(folder);
    }
    Ok(folders)
}

/// The links, under the themes of those that are lessons.
fn index(inputs: &[Input], links: Vec<Link>) -> Page {
    let count = format::plural(links.len() as u64, "scenario");
    let mut blocks = vec![Block::Lead(format!(
        "{count}, simulated by flakesim. Each page has its conditions, its intervals and the commands that reproduce it."
    ))];
    let themes = inputs.iter().map(|input| Lesson::find(input.file.name()).map(|it| it.theme));
    let entries: Vec<_> = themes.zip(links).collect();
    let has_themes = entries.iter().any(|(theme, _)| theme.is_some());
    for group in entries.chunk_by(|a, b| a.0 == b.0) {
        if has_themes {
            blocks.push(Block::Heading(group[0].0.map_or("Files".into(), |it| it.to_string())));
        }
        blocks.push(Block::Links(group.iter().map(|(_, link)| link.clone()).collect()));
    }
    Page { title: "Flaky tests, simulated".into(), home: None, lab: None, blocks }
}

impl Output for Written {
    fn styled(&self) -> String {
        if !self.holds() {
            return String::new();
        }
        let pages = format::plural(self.pages as u64, "page");
        format!("{pages} up to date: {}\n", format::inert(&self.index))
    }

    fn holds(&self) -> bool {
        !self.only_checked || self.stale.is_empty()
    }
}
