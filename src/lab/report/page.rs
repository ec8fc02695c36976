//! The page of one scenario.

use super::Report;
use crate::{
    estimate::Sampling,
    lab::{
        Options,
        compare::Comparison,
        diagnose::{self, Finding},
        run::Chart,
    },
    render::{
        Output,
        figure::Figure,
        format,
        page::{Block, Page},
        text::plain,
    },
    scenario::{Input, TestId},
};
use indexmap::IndexMap;

/// A longer file is left out of its page.
const MOST_SOURCE_LINES: usize = 300;

/// The page of `report`, which is called `name` if its scenario has no title.
pub(super) fn of(report: &Report, input: &Input, name: &str, options: &Options) -> Page {
    let scenario = &report.run.input;
    let about = scenario.about.as_deref().unwrap_or_default();
    let leads = about.split("\n\n").map(flowing).filter(|text| !text.is_empty());
    let mut writer = Writer { report, options, blocks: leads.map(Block::Lead).collect() };
    writer.rates();
    writer.failure();
    writer.dependencies();
    writer.cures();
    if let Some(comparison) = &report.comparison {
        writer.variants(comparison);
    }
    writer.source(input.file.text());
    Page {
        title: scenario.title.as_deref().unwrap_or(name).into(),
        home: Some(".."),
        lab: None,
        blocks: writer.blocks,
    }
}

/// A paragraph on one line.
fn flowing(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Text for a terminal as a paragraph, with quotation marks around its steps.
fn prose(text: &str) -> String {
    let text = flowing(text);
    let parts = text.split('`').zip(["", "“"].into_iter().chain(["”", "“"].into_iter().cycle()));
    parts.flat_map(|(part, mark)| [mark, part]).collect()
}

struct Writer<'a> {
    report: &'a Report,
    options: &'a Options<'a>,
    blocks: Vec<Block>,
}

impl Writer<'_> {
    fn rates(&mut self) {
        let run = &self.report.run;
        self.heading("How often it fails");
        self.figure("rates", run.figure(Chart::Rates), "run", &self.sampling());
        let warning = plain(run.unfair_shuffle().trim_start());
        if !warning.is_empty() {
            self.blocks.push(Block::Code { summary: None, language: "text", text: warning });
        }
        for note in run.notes() {
            self.blocks.push(Block::Paragraph(format!("Note: {}.", note.replace('`', ""))));
        }
        if run.has_flake() {
            let extra = [self.sampling(), vec!["--chart".into(), "chance".into()]].concat();
            self.figure("chance", run.figure(Chart::Chance), "run", &extra);
        }
    }

    fn failure(&mut self) {
        let Some(replay) = &self.report.failure else {
            return;
        };
        self.heading("One run that fails");
        let seed = ["--seed".into(), replay.trace.seed.to_string()];
        self.figure("timeline", replay.figure(), "replay", &seed);
        self.output("The run, step by step", replay);
    }

    fn dependencies(&mut self) {
        let diagnosis = &self.report.diagnosis;
        let dependencies = diagnosis.dependencies();
        let (figure, graph) = (dependencies.figure(), &dependencies.graph);
        self.heading("What is to blame");
        let cause = |(finding, alike): &(&Finding, Vec<TestId>)| {
            let mut why = diagnose::text::why(finding);
            if !alike.is_empty() {
                why.push(diagnose::text::like_it(&diagnosis.input, finding, alike));
            }
            (diagnosis.input[finding.test].name.clone(), prose(&why.join(" ")))
        };
        if diagnosis.findings.is_empty() {
            self.blocks.push(Block::Paragraph(format!("{}.", figure.title)));
        } else {
            self.blocks.push(Block::Terms(diagnosis.digest().iter().map(cause).collect()));
        }
        if !(graph.edges.is_empty() && graph.latent.is_empty()) {
            self.figure("graph", figure, "graph", &self.sampling());
        }
        self.output("The diagnosis, and the experiments behind it", diagnosis);
    }

    /// Each different cure once, with the tests that it was found for.
    fn cures(&mut self) {
        let mut alike = IndexMap::new();
        for (finding, others) in self.report.diagnosis.digest() {
            let key = finding
                .cure
                .as_ref()
                .map_or_else(|| diagnose::text::no_cure(finding), |it| it.diff.clone());
            let (_, tests) = alike.entry(key).or_insert((finding, Vec::new()));
            tests.extend([finding.test].into_iter().chain(others));
        }
        if !alike.is_empty() {
            self.heading("The cure");
        }
        for (key, (finding, tests)) in alike {
            let names = tests.iter().map(|&test| self.report.run.input[test].name.clone());
            let (names, cure) = (format::list(names, "and"), finding.cure.as_ref());
            let advice = cure.map_or(&key, |cure| &cure.summary);
            self.blocks.push(Block::Terms(vec![(names, prose(advice))]));
            if let Some(cure) = cure {
                let (text, rest) = diagnose::text::short_diff(cure);
                self.blocks.push(Block::Code { summary: None, language: "diff", text });
                self.blocks.extend(rest.map(|rest| Block::Paragraph(prose(&rest))));
                self.blocks.push(Block::Paragraph(prose(&diagnose::text::cost(cure))));
            }
        }
    }

    fn variants(&mut self, comparison: &Comparison) {
        self.heading("What the variants change");
        self.figure("compare", comparison.figure(), "compare", &self.sampling());
        let terms = comparison.summaries().map(|(name, summary)| (name.into(), flowing(&summary)));
        self.blocks.push(Block::Terms(terms.collect()));
    }

    fn source(&mut self, text: &str) {
        if text.lines().nth(MOST_SOURCE_LINES).is_none() && text.len() < 100 * MOST_SOURCE_LINES {
            self.heading("The scenario");
            self.blocks.push(Block::Code { summary: None, language: "toml", text: text.into() });
        }
    }

    fn heading(&mut self, text: &str) {
        self.blocks.push(Block::Heading(text.into()));
    }

    fn output(&mut self, summary: &'static str, result: &impl Output) {
        self.blocks.push(Block::Code {
            summary: Some(summary),
            language: "text",
            text: result.text(),
        });
    }

    /// The arguments that give the report's batch of runs.
    fn sampling(&self) -> Vec<String> {
        let (own, usual) = (self.options.sampling, Sampling::default());
        let runs = (own.runs != usual.runs).then(|| format!("--runs={}", own.runs));
        let seed = (own.seed != usual.seed).then(|| format!("--seed={}", own.seed));
        runs.into_iter().chain(seed).collect()
    }

    /// Adds `figure`, which `command` draws with these further `arguments`.
    fn figure(&mut self, stem: &'static str, figure: Figure, command: &str, arguments: &[String]) {
        let mut words = vec!["flakesim".to_owned(), command.to_owned()];
        words.extend(self.report.run.input.words());
        words.extend_from_slice(arguments);
        words.extend(self.options.show.iter().map(|pattern| format!("--show={pattern}")));
        words.extend(["--plot".into(), format!("{stem}.svg")]);
        self.blocks.push(Block::Figure { stem, figure, command: format::command(words) });
    }
}
