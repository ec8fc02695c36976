//! Reports as pages: each is a list of blocks, which becomes both HTML and Markdown.

mod html;
pub(crate) mod markdown;

use super::figure::{Figure, Style, Theme};

/// A page. All its text is plain, and may be a user's.
#[derive(Debug)]
pub struct Page {
    pub title: String,
    /// The way back to the index.
    pub home: Option<&'static str>,
    /// Where the lab shows the same thing. It needs no escaping in a link.
    pub lab: Option<String>,
    pub blocks: Vec<Block>,
}

const OPEN_LAB: &str = "Try it in the lab";

#[derive(Debug)]
pub enum Block {
    Heading(String),
    /// A paragraph that introduces the page.
    Lead(String),
    Paragraph(String),
    /// Names, each with a description.
    Terms(Vec<(String, String)>),
    /// Links to the pages in some folders.
    Links(Vec<Link>),
    /// A figure, the stem of its files, and the command that draws it.
    Figure {
        stem: &'static str,
        figure: Figure,
        command: String,
    },
    /// Text in a language, which starts folded under `summary` if there is one.
    Code {
        summary: Option<&'static str>,
        language: &'static str,
        text: String,
    },
}

/// A page's line in an index.
#[derive(Clone, Debug)]
pub struct Link {
    /// The folder of the page, which needs no escaping in a link.
    pub folder: String,
    pub title: String,
    pub finding: String,
}

impl Page {
    /// The page's files by name: a self-contained `index.html`, which follows the reader's theme,
    /// and `index.md` with the figures that it links to, in `theme`, and their data.
    pub fn files(&self, theme: Theme) -> Vec<(String, Vec<u8>)> {
        let mut files = vec![
            ("index.html".into(), html::page(self).into_bytes()),
            ("index.md".into(), markdown::page(self).into_bytes()),
        ];
        for block in &self.blocks {
            if let Block::Figure { stem, figure, .. } = block {
                files.push((
                    format!("{stem}.svg"),
                    figure.to_svg(&Style { theme, size: None }).into_bytes(),
                ));
                files.push((format!("{stem}.csv"), figure.to_csv()));
            }
        }
        files
    }
}
