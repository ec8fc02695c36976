//! `--plot` and the options that go with it.

use super::{Result, Status, options::one_of, terminal};
use crate::{
    os::update::Update,
    render::figure::{Figure, PngError, RateScale, Style, Theme},
};
use std::{
    fs,
    path::{Path, PathBuf},
};

/// Sides in pixels.
const SIDES: std::ops::RangeInclusive<u32> = 100..=8000;

#[derive(clap::Args)]
#[command(next_help_heading = "Figure")]
pub struct PlotArgs {
    /// Draw the result to FILE.svg or FILE.png, with its data in FILE.csv
    #[arg(long, value_name = "FILE", value_parser = figure_path)]
    plot: Option<PathBuf>,
    /// Use this title instead of the finding
    #[arg(long, value_name = "TEXT", requires = "plot")]
    title: Option<String>,
    /// Pixels, as 1280x720, or as 1280 for a height that suits the figure
    #[arg(long, value_name = "SIZE", requires = "plot", value_parser = size)]
    size: Option<(u32, Option<u32>)>,
    /// The background to draw for [default: light]
    #[arg(long, requires = "plot", value_parser = one_of::<Theme>())]
    theme: Option<Theme>,
    /// The scale of the rates [default: log if a small rate would look like zero]
    #[arg(long, requires = "plot", value_parser = one_of::<RateScale>())]
    scale: Option<RateScale>,
    /// A font file for the characters that a PNG's bundled font lacks, such as CJK
    #[arg(long, value_name = "FILE", requires = "plot")]
    font: Option<PathBuf>,
    /// Write nothing, and exit 1 if the figure or its data on disk is stale
    #[arg(long, requires = "plot")]
    pub check: bool,
}

impl PlotArgs {
    /// Draws `figure` if the user asked for it, and writes or checks its files.
    pub fn save(&self, figure: impl FnOnce() -> Figure) -> Result<Status> {
        self.try_save(|| Ok(figure()))
    }

    /// The same, for a result that may have no such figure.
    pub fn try_save(&self, figure: impl FnOnce() -> Result<Figure>) -> Result<Status> {
        let Some(path) = &self.plot else {
            return Ok(Status::Done);
        };
        let mut figure = figure()?;
        figure.title = self.title.clone().unwrap_or(figure.title);
        if let Some(scale) = self.scale {
            figure.set_scale(scale)?;
        }
        apply_or_check(
            &Update::figure(path, self.image(path, &figure)?, figure.to_csv()),
            self.check,
        )
    }

    fn image(&self, path: &Path, figure: &Figure) -> Result<Vec<u8>> {
        let style = Style { theme: self.theme.unwrap_or_default(), size: self.size };
        if has_extension(path, "svg") {
            return Ok(figure.to_svg(&style).into_bytes());
        }
        let read = |font: &PathBuf| {
            fs::read(font).map_err(|error| format!("cannot read {}: {error}", font.display()))
        };
        let font = self.font.as_ref().map(read).transpose()?;
        figure.to_png(&style, font.as_deref()).map_err(|error| match error {
            PngError::MissingGlyphs(_) => {
                format!("{error}; give --font FILE with a font that has them, or plot to .svg")
                    .into()
            }
            _ => error.into(),
        })
    }
}

/// Makes the changes or, under `--check`, names the files that need one.
pub fn apply_or_check(update: &Update, check: bool) -> Result<Status> {
    if !check {
        update.apply()?;
        return Ok(Status::Done);
    }
    for path in update.stale() {
        terminal::note(&format!("{} is stale; run this command without --check", path.display()));
    }
    Ok(if update.stale().next().is_some() { Status::Refuted } else { Status::Done })
}

pub fn has_extension(path: &Path, kind: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(kind))
}

fn figure_path(text: &str) -> std::result::Result<PathBuf, &'static str> {
    let is_figure = |path: &PathBuf| has_extension(path, "svg") || has_extension(path, "png");
    Some(text.into()).filter(is_figure).ok_or("the name must end in .svg or .png")
}

fn size(text: &str) -> std::result::Result<(u32, Option<u32>), String> {
    let side = |text: &str| match text.trim().parse::<u32>() {
        Ok(side) if SIDES.contains(&side) => Ok(side),
        Ok(_) => {
            Err(format!("the limits for a side are {} and {} pixels", SIDES.start(), SIDES.end()))
        }
        Err(_) => Err("expected WIDTH or WIDTHxHEIGHT in pixels, such as 1280x720".to_owned()),
    };
    match text.split_once(['x', 'X', '×']) {
        Some((width, height)) => Ok((side(width)?, Some(side(height)?))),
        None => Ok((side(text)?, None)),
    }
}
