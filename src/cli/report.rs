//! `flakesim report`

use super::{
    Result, Status,
    options::{LabArgs, Overrides, one_of, scenario_files},
    plot,
};
use crate::{
    lab::report::{Site, Written},
    os::update::{Maker, Update},
    render::figure::Theme,
    scenario::LESSONS,
};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// Scenario files, folders of them, or names of built-in scenarios [default: all built-in ones]
    #[arg(value_name = "SCENARIO")]
    scenarios: Vec<String>,
    /// The folder for the index, and for a folder per scenario
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The background of the figure files; the HTML follows its reader's
    #[arg(long, default_value = "light", value_parser = one_of::<Theme>())]
    theme: Theme,
    /// Link each built-in lesson's page to that lesson in DIR/lab.html
    #[arg(long)]
    link_lab: bool,
    /// Write nothing, and exit 1 if the files in DIR are stale
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    overrides: Overrides,
    #[command(flatten)]
    lab: LabArgs,
}

impl Args {
    pub fn run(&self) -> Result<Status> {
        let mut sources = scenario_files(&self.scenarios)?;
        if sources.is_empty() {
            sources.extend(LESSONS.iter().map(|lesson| lesson.name.to_owned()));
        }
        let inputs: Vec<_> =
            sources.iter().map(|it| self.overrides.of(it)).collect::<Result<_>>()?;
        let site =
            self.lab.run(|options| Ok(Site::of(&inputs, options, self.theme, self.link_lab)?))?;
        let files = site.files.keys().cloned().collect();
        let update = Update::folder(&self.out, site.files, Maker::Report);
        plot::apply_or_check(&update, self.check)?;
        self.lab.output.print(&Written {
            index: self.out.join("index.html").display().to_string(),
            files,
            stale: update.stale().map(|path| path.display().to_string()).collect(),
            pages: inputs.len(),
            only_checked: self.check,
        })
    }
}
