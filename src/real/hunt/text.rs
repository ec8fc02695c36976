//! A hunt in a real suite: its progress and its end.

use super::{
    Conclusion, Cut, Evidence, Hang, HuntReport, Progress, Reproduction, State, StateKind,
};
use crate::{
    arena::bisect::text::{alternatives, ruled_out},
    detect::Verdict,
    render::{
        Output, format,
        text::{BAD, BOLD, DIM, say},
    },
};

/// The most suspects listed.
const MOST_SUSPECTS: usize = 10;

impl Progress<'_> {
    /// One line, with ANSI styles for a terminal.
    pub fn styled(&self) -> String {
        let phase = self.phase;
        let result = self.victim.map(|(name, verdict)| {
            let verdict = match verdict {
                Verdict::Passed => "passed",
                Verdict::Failed => "failed",
                Verdict::NotRun => "had no result",
            };
            format!(", {} {verdict}", format::inert(name))
        });
        let tests = format::plural(self.tests as u64, "test");
        format!("{DIM}{phase} {}: {tests}{}{DIM:#}", self.number, result.unwrap_or_default())
    }
}

impl Output for HuntReport {
    fn styled(&self) -> String {
        report(self)
    }

    fn holds(&self) -> bool {
        self.conclusion != Conclusion::NoFailure
    }
}

/// The culprits, the evidence, and the command that shows the failure.
fn report(report: &HuntReport) -> String {
    let (mut out, finder) = (String::new(), &report.finder);
    match &report.cut_short {
        Some(Cut::Budget) => say!(out, "The budget is spent; --budget raises it."),
        Some(Cut::Interrupted) => say!(out, "Interrupted."),
        Some(Cut::Broken(reason)) => {
            say!(out, "{BAD}Stopped{BAD:#}: {}", format::inert_lines(reason))
        }
        None => {}
    }
    let victim =
        format!("{BOLD}{}{BOLD:#}", format::inert(report.victim.as_deref().unwrap_or("The suite")));
    let runs = format::plural(report.search_runs, "run");
    let culprits = report.culprits.as_deref().unwrap_or_default();
    let these = match (report.conclusion, culprits.len()) {
        (Conclusion::Import | Conclusion::NeedsImport, 1) => "the import of this module",
        (Conclusion::Import | Conclusion::NeedsImport, _) => "the import of these modules",
        (_, 1) => "this test",
        _ => "these tests",
    };
    let together = if culprits.len() > 1 { " together" } else { "" };
    match report.conclusion {
        Conclusion::NoFailure => {
            say!(
                out,
                "{victim} did not fail in {runs}. Give a failing seed or order, or raise --attempts."
            );
            report.hangs.iter().for_each(|it| say!(out, "{}", hang(it)));
            return out;
        }
        Conclusion::Polluted | Conclusion::Import => {
            say!(out, "{victim} fails after {these}{together}:")
        }
        Conclusion::NeedsSetup | Conclusion::NeedsImport => {
            say!(out, "{victim} fails unless it runs after {these}{together}:")
        }
        Conclusion::AddUp => say!(
            out,
            "The more tests run before {victim}, the more often it fails; no one test stands out."
        ),
        Conclusion::OutlivesProcess => say!(
            out,
            "The result of {victim} changed during the hunt and stayed so, even in the same order.\n\
             Some state outlives the process, such as a file or a database row. Clear it, and hunt \
             again with a --reset COMMAND that does so."
        ),
        Conclusion::Nobody if !report.has_passed => say!(
            out,
            "{victim} failed in every order tried. If it can pass, an earlier run may have left a \
             file behind; see --reset."
        ),
        Conclusion::Nobody => say!(out, "No other test is to blame for the failures of {victim}."),
        Conclusion::Undecided => say!(out, "Could not tell why {victim} fails."),
    }
    for name in culprits.iter().filter(|_| report.conclusion != Conclusion::AddUp) {
        say!(out, "  {BAD}{}{BAD:#}", format::inert(name));
    }
    if let Some(sets) = report.alternatives.as_ref().filter(|sets| !sets.is_empty()) {
        let sets: Vec<_> = sets.iter().map(|set| set.join(" + ")).collect();
        say!(out, "{}", format::inert(&alternatives(&sets, report.more_alternatives)));
    }
    for name in &report.failing_culprits {
        say!(out, "{}", leaks(name));
    }
    report.state.iter().for_each(|it| say!(out, "{}", state(it)));
    suspects(&mut out, report);

    say!(out);
    if let Some(message) = &report.message {
        say!(out, "It failed with: {}", format::inert(message));
    }
    let share = |Evidence { failed, runs }| format!("{failed} of {}", format::plural(runs, "run"));
    match (report.with_culprits.runs, report.alone.runs) {
        (0, 0) => {}
        (0, _) => say!(out, "Alone it failed {}.", share(report.alone)),
        (_, 0) => say!(out, "After just {these} it failed {}.", share(report.with_culprits)),
        _ => say!(
            out,
            "After just {these} it failed {}; alone, {}.",
            share(report.with_culprits),
            share(report.alone)
        ),
    }
    if let Some(effect) = report.ruled_out {
        say!(out, "{}", ruled_out(effect));
    }
    match report.confidence {
        Some(confidence) => {
            say!(out, "Confidence: {} by the model of {finder}.", format::confidence(confidence))
        }
        None if !culprits.is_empty()
            && (report.alone.failed > 0) == (report.with_culprits.failed > 0) =>
        {
            say!(
                out,
                "Confidence: {BAD}low{BAD:#}, since those runs do not bear the answer out; try --algorithm bayes."
            );
        }
        None if report.culprits.is_some() => {
            say!(out, "Confidence: none stated, since {finder} takes each result at its word.")
        }
        None => {}
    }
    let void = match report.probes_without_result {
        0 => String::new(),
        void => format!(", {void} of them without a result"),
    };
    let tests = format::plural(report.tests as u64, "test");
    let further = match report.alternative_probes {
        0 => String::new(),
        runs => format!(", and {runs} more to look for other causes"),
    };
    say!(
        out,
        "Searched {tests}: {runs} to see a failure, then {}{void}{further}.",
        format::plural(report.probes, "probe")
    );
    report.hangs.iter().for_each(|it| say!(out, "{}", hang(it)));
    if let Some(command) = &report.reproduce {
        say!(out, "\nReproduce the failure:");
        out += &reproduction(command, report.reset.as_deref(), "  ");
    }
    out
}

fn hang(Hang { name, seconds }: &Hang) -> String {
    let (name, limit) = (format::inert(name), format::seconds(seconds.floor().max(1.0)));
    format!(
        "{BAD}{name} hung{BAD:#} in some run: it was stopped after {limit} without a sign of life."
    )
}

pub(in crate::real) fn leaks(culprit: &str) -> String {
    format!(
        "{} itself fails there, and did no harm where it passed, so it may leak because it fails.",
        format::inert(culprit)
    )
}

/// What some tests leave changed, as a sentence.
pub(in crate::real) fn state(state: &[State]) -> String {
    let names = state.iter().map(|State { kind, name }| match kind {
        StateKind::Environment => format!("the environment variable {name}"),
        StateKind::Global | StateKind::Directory => name.clone(),
    });
    match state {
        [] => {
            "No change showed in module globals, the environment or the working directory.".into()
        }
        _ => format!("Left changed: {}.", format::list(names, "and")),
    }
}

fn suspects(out: &mut String, report: &HuntReport) {
    if !report.suspects.is_empty() {
        say!(out, "Still under suspicion:");
    }
    for suspect in report.suspects.iter().take(MOST_SUSPECTS) {
        say!(out, "  {}", format::suspect(&suspect.name, suspect.blame));
    }
    if report.suspects.len() > MOST_SUSPECTS {
        say!(out, "  and {} more, which --json lists", report.suspects.len() - MOST_SUSPECTS);
    }
}

/// The lines to type, and what to know about them.
pub(in crate::real) fn reproduction(
    it: &Reproduction,
    reset: Option<&str>,
    indent: &str,
) -> String {
    let mut out = String::new();
    reset.iter().for_each(|line| say!(out, "{indent}{}", format::command(["sh", "-c", line])));
    if let Some(file) = &it.order_file {
        let words = ["printf", r"%s\n"].into_iter().chain(it.order.iter().map(String::as_str));
        say!(out, "{indent}{} > {file}", format::command(words));
    }
    say!(out, "{indent}{}", format::command(&it.command));
    it.caveat.iter().for_each(|caveat| say!(out, "{}{}", &indent[2..], format::inert(caveat)));
    out
}
