//! For each test that can fail: what happens, why, what to do, and then the evidence.

mod evidence;

use super::{Cause, Condition, Cure, Diagnosis, Fact, Finding, Mask};
use crate::{
    lab::graph::text::{basis, more_tests},
    render::{
        describe::Describe,
        format::{self, inert, list},
        text::{BAD, BOLD, DIM, GOOD, heading, say},
    },
    scenario::{Loaded, Scenario, TestId},
    sim::{self, EventKind},
};
use unicode_width::UnicodeWidthStr;

const WIDTH: usize = 100;
/// The rejected patches that are listed for a test.
const MOST_REJECTED: usize = 4;
/// A diff with more lines than this is long, and only its first few are shown.
pub(crate) const LONG_DIFF: usize = 100;
const START_OF_DIFF: usize = 12;

/// Each finding with its experiments, reproducers and cures.
pub fn diagnosis(input: &Loaded, diagnosis: &Diagnosis) -> String {
    let (scenario, findings) = (&**input, &diagnosis.findings);
    let noun =
        if diagnosis.examined < diagnosis.graph.tests.len() { "chosen test" } else { "test" };
    let tests = format::plural(diagnosis.examined as u64, noun);
    let mut lead = format!("{} of {tests} can fail", format::count(findings.len() as u64));
    if let untraced @ 1.. = diagnosis.graph.untraced() {
        lead += &format!(" for a known cause, and {} for none", format::count(untraced as u64));
    }
    let mut out = heading(scenario, &lead);
    let (mut shown, mut left) = (Vec::new(), findings.len());
    for (one, alike) in diagnosis.digest() {
        out += &finding(input, one, &shown);
        if !alike.is_empty() {
            say!(out, "  {BOLD}Tests like it{BOLD:#}");
            out += &paragraph(&like_it(scenario, one, &alike), "    ");
        }
        out.push('\n');
        shown.push(one);
        left -= 1 + alike.len();
    }
    if left > 0 {
        say!(out, "{}\n", more_tests(left));
    }
    if let Some((seed, event)) = &diagnosis.stray {
        say!(out, "{BOLD}The run{BOLD:#}: {BAD}a task fails after its test has passed{BAD:#}");
        let text = format!(
            "In one such run, {} and failed. No test waits for that task, so the runner fails the run and blames no test.",
            Describe(scenario).deed(event)
        );
        out += &paragraph(&text, "  ");
        say!(out, "    {}\n", format::replay_seed(&input.words(), *seed));
    }
    out + &basis(scenario, &diagnosis.graph)
}

/// The tests that `finding` stands for.
pub(crate) fn like_it(scenario: &Scenario, finding: &Finding, alike: &[TestId]) -> String {
    let names = list(alike.iter().map(|&test| scenario[test].name.clone()), "and");
    let cure = if finding.cure.is_some() { "and of cure" } else { "and no cure" };
    format!("The same kind of cause, {cure}: {names}. --show NAME explains one, and --json all.")
}

fn finding(input: &Loaded, finding: &Finding, earlier: &[&Finding]) -> String {
    let mut out = String::new();
    let name = inert(&input[finding.test].name);
    say!(out, "{BOLD}{name}{BOLD:#}: {BAD}{}{BAD:#}", headline(finding.facts()[0]));
    let mut section = |title: &str, text: String| {
        if !text.is_empty() {
            out += &format!("  {BOLD}{title}{BOLD:#}\n{text}");
        }
    };
    let paragraphs = |texts: Vec<String>| texts.iter().map(|it| paragraph(it, "    ")).collect();
    section("What happens", paragraph(&what_happens(input, finding), "    "));
    section("Why", paragraphs(why(finding)));
    match &finding.cure {
        Some(cure)
            if let Some(same) = earlier
                .iter()
                .find(|it| it.cure.as_ref().is_some_and(|it| it.diff == cure.diff)) =>
        {
            let text =
                format!("The patch for {}, above, cures this test too.", input[same.test].name);
            section("What to do", paragraph(&text, "    "))
        }
        Some(cure) => section("What to do", patch(cure, "    ")),
        None => section("What to do", paragraph(&no_cure(finding), "    ")),
    }
    section("What does not work", paragraphs(what_does_not_work(finding)));
    section("Evidence", evidence::evidence(input, finding));
    out
}

/// A fact in a few words.
pub(crate) fn headline(fact: Fact) -> &'static str {
    match fact {
        Fact::Leak => "a task outlives its test",
        Fact::Overlap => "things run at the same time that must not",
        Fact::Order => "what ran before it matters",
        Fact::Setup => "its set-up is missing",
        Fact::TooSlow => "it is too slow",
        Fact::Hang => "it deadlocks",
        Fact::Missed => "it misses what it waits for",
        Fact::Never => "what it waits for never happens",
        Fact::TooLate => "a task is too late",
        Fact::TooEarly => "something happens too early",
        Fact::Clock => "the time of day matters",
        Fact::Draw => "a random value matters",
        Fact::AlwaysFails => "it always fails",
        Fact::Unknown => "the cause is unknown",
    }
}

/// How often the test fails, and where.
pub(crate) fn what_happens(scenario: &Scenario, finding: &Finding) -> String {
    let causes = finding.causes_to_cure();
    let symptoms =
        indexmap::IndexSet::<_>::from_iter(causes.iter().filter_map(|it| symptom(scenario, it)));
    let symptoms = list(symptoms.into_iter(), "or");
    let as_written = finding.experiments.iter().find(|it| it.condition == Condition::AsWritten);
    let hiding = masks(&causes[0].masked_by, "and");
    match as_written.map(|it| &it.rate).filter(|rate| !rate.is_zero()) {
        Some(rate) => {
            let how_often = if rate.value() < 1.0 {
                format!("{} of runs", format::rate_percent(rate))
            } else {
                "every run".into()
            };
            let more = if hiding.is_empty() {
                hiding
            } else {
                format!(" It would fail more often without {hiding}.")
            };
            format!("It fails in {how_often}: {symptoms}.{more}")
        }
        None if hiding.is_empty() => format!("It can fail: {symptoms}."),
        None => format!("It passes here, but only thanks to {hiding}. Otherwise {symptoms}."),
    }
}

fn symptom(scenario: &Scenario, cause: &Cause) -> Option<String> {
    let event = &cause.failure.as_ref()?.event;
    let step = event.step.as_ref().map(|step| format!("`{}`", step.text));
    Some(match (&event.kind, step) {
        (EventKind::Fail(sim::Cause::Expect(_)), Some(step)) => format!("{step} is false"),
        (EventKind::Fail(sim::Cause::WaitTimeout { .. }), Some(step)) => format!("{step} gives up"),
        (EventKind::Fail(sim::Cause::Crash(_)), Some(step)) => format!("{step} kills the process"),
        (EventKind::Fail(sim::Cause::Timeout | sim::Cause::Deadlock), _) => "it times out".into(),
        (EventKind::Fail(why @ sim::Cause::Leak(_)), _) => {
            format!("it {}", Describe(scenario).cause(why))
        }
        (EventKind::Fail(sim::Cause::Race { .. }), _) => "the race detector reports it".into(),
        (EventKind::Fail(why), _) => Describe(scenario).cause(why),
        _ => return None,
    })
}

/// A paragraph for each cause.
pub(crate) fn why(finding: &Finding) -> Vec<String> {
    let explain = |(index, cause): (usize, &Cause)| {
        let lead = match (index, &cause.masked_by[..]) {
            (0, _) => String::new(),
            (_, []) => "Also: ".into(),
            (_, hiding) => format!("Also, though hidden here by {}: ", masks(hiding, "and")),
        };
        let code = cause.code.as_ref().filter(|_| cause.is_code_at_fault);
        let code = code.map(|key| {
            format!(" The fault lies in the code under test, `{key}`, so a wait or a retry in the test would only hide it.")
        });
        format!("{lead}{}{}", cause.explanation, code.unwrap_or_default())
    };
    finding.causes.iter().enumerate().map(explain).collect()
}

/// What there is to say to someone whose test has no cure.
pub(crate) fn no_cure(finding: &Finding) -> String {
    let causes = finding.causes_to_cure();
    if finding.is_cut_short {
        "The work ran out before a cure was found. Name this test with --show to give it more."
            .into()
    } else if let Some(name) = &finding.untried_like {
        format!(
            "No patch was tried, as none cured `{name}`, which is like it. Name this test with --show to try them."
        )
    } else if let Some(Cause { code: Some(key), is_code_at_fault, .. }) =
        causes.iter().find(|it| it.code.is_some())
    {
        if *is_code_at_fault {
            format!("There is no mechanical cure: someone must mend `{key}`.")
        } else {
            format!(
                "No patch to the test cures it. The steps that decide are in the code under test, `{key}`: either that must change, or the test asks for more than it promises."
            )
        }
    } else if finding.rejected.is_empty() {
        "There is no mechanical cure: someone must decide what the test or the code should do instead.".into()
    } else {
        "No patch that was tried cures it: someone must decide what the test or the code should do instead.".into()
    }
}

pub(crate) fn what_does_not_work(finding: &Finding) -> Vec<String> {
    let hiding = indexmap::IndexSet::<_>::from_iter(
        finding.causes_to_cure().iter().flat_map(|it| it.hidden_by.iter().copied()),
    );
    let mut lines = indexmap::IndexSet::<_>::from_iter(
        finding.rejected.iter().map(|it| format!("Tried: {} {}", it.summary, it.reason)),
    );
    lines.truncate(MOST_REJECTED);
    if !hiding.is_empty() {
        let hiding = masks(&Vec::from_iter(hiding), "or");
        lines.insert(format!("With {hiding}, the fault would only be hidden."));
    }
    lines.into_iter().collect()
}

/// A mean time that changes by no more than this share may differ by chance alone.
const SAME_TIME: f64 = 0.05;

/// That a cure was tested, and what it costs.
pub(crate) fn cost(cure: &Cure) -> String {
    let mut text = match cure.suite_runs {
        None => "With this patch it no longer fails, and the judge accepts it.".to_owned(),
        Some(runs) => format!(
            "With this patch it no longer fails, in its own runs or in {} of the whole suite. The judge saw each kind of change in one test, and accepts it.",
            format::count(runs)
        ),
    };
    if let Some((before, after)) = cure.seconds {
        let [old, new] = [before, after].map(format::seconds);
        text += &if before == after {
            " A run takes no longer.".into()
        } else if (after - before).abs() <= SAME_TIME * before {
            " A run takes about as long.".into()
        } else {
            format!(" A run takes {new} on average, where it took {old}.")
        };
    }
    cure.notes.iter().fold(text, |text, note| format!("{text} Note: {note}"))
}

/// The lines of a cure's diff to show, and a sentence on any that are left out.
pub(crate) fn short_diff(cure: &Cure) -> (String, Option<String>) {
    let lines = cure.diff.lines().count();
    if lines <= LONG_DIFF {
        return (cure.diff.clone(), None);
    }
    let more = format::plural((lines - START_OF_DIFF) as u64, "more line");
    let rest = format!("The diff has {more}: `flakesim fix --out FILE` writes the patched file.");
    (cure.diff.split_inclusive('\n').take(START_OF_DIFF).collect(), Some(rest))
}

/// A cure with its diff and its cost.
pub(crate) fn patch(cure: &Cure, indent: &str) -> String {
    let mut out = paragraph(&cure.summary, indent);
    let (diff, rest) = short_diff(cure);
    for line in format::inert_lines(&diff.replace("\r\n", "\n")).lines() {
        let style = match line.bytes().next() {
            Some(b'+') => GOOD,
            Some(b'-') => BAD,
            _ => DIM,
        };
        say!(out, "{indent}  {style}{}{style:#}", line.trim_end());
    }
    out.extend(rest.map(|rest| paragraph(&rest, indent)));
    out + &paragraph(&cost(cure), indent)
}

/// `text` in lines that fit a terminal.
pub(crate) fn paragraph(text: &str, indent: &str) -> String {
    let (mut out, mut line) = (String::new(), String::new());
    for word in text.split_whitespace().map(inert) {
        if !line.is_empty() && indent.len() + line.width() + word.width() > WIDTH {
            say!(out, "{indent}{}", std::mem::take(&mut line).trim_end());
        }
        line += &format!("{word} ");
    }
    say!(out, "{indent}{}", line.trim_end());
    out
}

fn masks(masks: &[Mask], conjunction: &str) -> String {
    let name = |mask: &Mask| match mask {
        Mask::Retries => "retries",
        Mask::FixedOrder => "a fixed order",
        Mask::OneThread => "one thread",
        Mask::OneProcess => "one process",
        Mask::OnePass => "a single pass",
        Mask::IdleMachine => "an idle machine",
        Mask::TimeOfDay => "the time of day at which it starts",
        Mask::LongerSleep => "a longer sleep",
    };
    list(masks.iter().map(name).map(String::from), conjunction)
}
