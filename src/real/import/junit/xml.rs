//! The elements that all JUnit XML reports share, read as a stream. No tool is known here.

use crate::{scenario::Outcome, sim::Seed};
use quick_xml::{
    XmlVersion,
    events::{BytesStart, Event},
};
use std::{
    io::{self, BufRead},
    rc::Rc,
};

/// A report is handed over in parts once it holds so many cases, which bounds the memory.
const CASES_IN_A_PART: usize = 100_000;
/// The most cases in one suite, with every attempt, and the most suites around one.
pub(in crate::real::import) const MOST_CASES: usize = 1_000_000;
const DEEPEST_SUITE: usize = 64;

/// A `testsuites` element, or a `testsuite` that stands alone.
#[derive(Debug, Default)]
pub(in crate::real::import) struct Report {
    pub root: Attributes,
    /// The text of the last comment among its suites.
    pub comment: String,
    pub suites: Vec<Suite>,
}

/// An outermost `testsuite`, with all that is nested in it, or the cases that stand in none.
#[derive(Debug, Default)]
pub(in crate::real::import) struct Suite {
    pub attributes: Attributes,
    pub seed: Option<Seed>,
    /// Whether the file holds its end.
    pub complete: bool,
    pub cases: Vec<Case>,
}

/// A `testcase`.
#[derive(Debug)]
pub(in crate::real::import) struct Case {
    /// The names of the suites around it, outermost first.
    pub suites: Rc<[String]>,
    pub class: String,
    pub name: String,
    pub file: String,
    pub seconds: Option<f32>,
    /// In microseconds.
    pub start: Option<i64>,
    pub outcome: Outcome,
    /// The attempts after the first that are listed inside it.
    pub retries: u16,
    /// The `type` of each element that tells its outcome, with the start of its `message`.
    pub reasons: Vec<(String, String)>,
}

#[derive(Clone, Debug, Default)]
pub(in crate::real::import) struct Attributes(Vec<(String, String)>);

impl Attributes {
    fn of(tag: &BytesStart) -> Self {
        let mut all = tag.attributes();
        let pairs = all.with_checks(false).flatten();
        Self(pairs.map(|it| (it.key.into_inner().into(), value(it))).collect())
    }

    pub fn find(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(key, _)| key == name).map(|(_, value)| &**value)
    }

    /// The value, which is empty if the attribute is absent.
    pub fn get(&self, name: &str) -> &str {
        self.find(name).unwrap_or_default()
    }

    pub fn values(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(_, value)| &**value)
    }

    pub fn seconds(&self) -> Option<f32> {
        seconds(self.get("time"))
    }
}

/// Where the reports of a file go.
pub(super) trait Sink {
    fn report(&mut self, report: Report);
    fn note(&mut self, text: String);
    /// Whether a limit is reached, given the cases in the suite that is open.
    fn is_full(&mut self, open_cases: usize) -> bool;
}

pub(super) fn read(text: impl BufRead, sink: &mut impl Sink) -> io::Result<()> {
    let mut xml = quick_xml::Reader::from_reader(text);
    // A report that was cut short may be followed by a whole one.
    let config = xml.config_mut();
    config.check_end_names = false;
    config.allow_unmatched_ends = true;
    config.allow_dangling_amp = true;
    config.expand_empty_elements = true;
    let mut reader = Reader::default();
    let (mut buffer, mut is_broken, mut stray) = (Vec::new(), false, None::<String>);
    while !sink.is_full(reader.suite.cases.len().max(reader.loose.len())) {
        buffer.clear();
        match xml.read_event_into(&mut buffer) {
            Ok(Event::Decl(_)) => reader.end_report(sink),
            Ok(Event::Start(tag)) => reader.open(&tag, sink),
            Ok(Event::End(tag)) => reader.close(tag.local_name().into_inner(), sink),
            Ok(Event::Comment(text)) if reader.depth == 0 => reader.report.comment = start(&text),
            Ok(Event::Text(text)) if reader.is_between_cases() && !text.trim().is_empty() => {
                stray.get_or_insert_with(|| start(&text));
            }
            Ok(Event::Eof) => break,
            Ok(_) => {}
            Err(quick_xml::Error::Io(error)) => return Err(io::Error::new(error.kind(), error)),
            Err(_) if is_broken => break,
            Err(error) => {
                is_broken = true;
                sink.note(format!("the XML is broken: {error}"));
            }
        }
    }
    reader.end_report(sink);
    if let Some(stray) = stray {
        sink.note(format!("passed over other output, first {stray:?}"));
    }
    Ok(())
}

#[derive(Default)]
struct Reader {
    report: Report,
    in_root: bool,
    /// The cases in `report`, and those of them that stand in no suite.
    held: usize,
    loose: Vec<Case>,
    suite: Suite,
    /// How many suites are open, one inside another, and their names.
    depth: usize,
    names: Rc<[String]>,
    case: Option<Case>,
    /// Inside an element whose text is expected, such as `system-out`.
    in_text: bool,
}

impl Reader {
    fn is_between_cases(&self) -> bool {
        self.case.is_none() && !self.in_text
    }

    fn open(&mut self, tag: &BytesStart, sink: &mut impl Sink) {
        match (tag.local_name().into_inner(), &mut self.case) {
            ("testsuites", _) => {
                self.end_report(sink);
                (self.report.root, self.in_root) = (Attributes::of(tag), true);
            }
            ("testsuite", _) => {
                let attributes = Attributes::of(tag);
                if self.depth < DEEPEST_SUITE {
                    let name = attributes.get("name").to_owned();
                    self.names = self.names.iter().cloned().chain([name]).collect();
                }
                if self.depth == 0 {
                    self.suite.attributes = attributes;
                }
                self.depth += 1;
            }
            ("property", None) => {
                let property = Attributes::of(tag);
                if ["seed", "random_seed", "randomly_seed"].contains(&property.get("name")) {
                    self.suite.seed = property.get("value").parse().ok();
                }
            }
            ("testcase", _) => self.case = Some(Case::new(tag, self.names.clone())),
            (_, Some(case)) => case.learn(tag),
            (other, None) => self.in_text = other != "properties",
        }
    }

    fn close(&mut self, tag: &str, sink: &mut impl Sink) {
        self.in_text = false;
        match tag {
            "testcase" if self.depth == 0 => self.loose.extend(self.case.take()),
            "testcase" => self.suite.cases.extend(self.case.take()),
            "testsuite" if self.depth > 0 => {
                self.depth -= 1;
                if self.depth < self.names.len() {
                    self.names = self.names[..self.depth].into();
                }
                if self.depth == 0 {
                    self.end_suite(true);
                    if !self.in_root || self.held > CASES_IN_A_PART {
                        self.hand_over(sink);
                    }
                }
            }
            "testsuites" => self.end_report(sink),
            _ => {}
        }
    }

    fn end_suite(&mut self, complete: bool) {
        let suite = Suite { complete, ..std::mem::take(&mut self.suite) };
        if !suite.cases.is_empty() {
            self.held += suite.cases.len();
            self.report.suites.push(suite);
        }
    }

    fn hand_over(&mut self, sink: &mut impl Sink) {
        let next = Report { root: self.report.root.clone(), ..Report::default() };
        self.held = 0;
        sink.report(std::mem::replace(&mut self.report, next));
    }

    /// Keeps the whole cases of a report that has no end. A part of one may lack its failure.
    fn end_report(&mut self, sink: &mut impl Sink) {
        if self.depth > 0 || self.case.is_some() {
            sink.note("a report is cut short; only its whole test cases count".into());
        }
        self.end_suite(false);
        self.suite.cases = std::mem::take(&mut self.loose);
        self.end_suite(true);
        sink.report(std::mem::take(self).report);
    }
}

impl Case {
    fn new(tag: &BytesStart, suites: Rc<[String]>) -> Self {
        let mut case = Self {
            suites,
            class: String::new(),
            name: String::new(),
            file: String::new(),
            seconds: None,
            start: None,
            outcome: Outcome::Passed,
            retries: 0,
            reasons: Vec::new(),
        };
        for attribute in tag.attributes().with_checks(false).flatten() {
            match attribute.key.into_inner() {
                "classname" => case.class = value(attribute),
                "name" => case.name = value(attribute),
                "file" => case.file = value(attribute),
                "time" => case.seconds = seconds(&attribute.value),
                "timestamp" => {
                    let start = attribute.value.parse::<chrono::DateTime<chrono::FixedOffset>>();
                    case.start = start.ok().map(|start| start.timestamp_micros());
                }
                "status" | "result" => match &*attribute.value.to_ascii_lowercase() {
                    "disabled" | "notrun" | "skipped" | "suppressed" | "ignored" | "pending" => {
                        case.outcome = Outcome::NotRun;
                    }
                    "fail" | "failed" | "failure" | "error" => case.outcome = Outcome::Failed,
                    _ => {}
                },
                _ => {}
            }
        }
        case
    }

    /// Takes in an element inside the case.
    fn learn(&mut self, tag: &BytesStart) {
        match tag.local_name().into_inner() {
            "failure" | "error" => self.outcome = Outcome::Failed,
            "skipped" if self.outcome == Outcome::Passed => self.outcome = Outcome::NotRun,
            "skipped" => {}
            "flakyFailure" | "flakyError" => {
                self.outcome = self.outcome.max(Outcome::PassedOnRetry);
                return self.retries = self.retries.saturating_add(1);
            }
            "rerunFailure" | "rerunError" => return self.retries = self.retries.saturating_add(1),
            _ => return,
        }
        let attributes = Attributes::of(tag);
        self.reasons.push((start(attributes.get("type")), start(attributes.get("message"))));
    }

    /// Whether an element that tells its outcome has this `type`.
    pub fn has_reason(&self, kind: &str) -> bool {
        self.reasons.iter().any(|(own, _)| own == kind)
    }
}

fn start(text: &str) -> String {
    text.trim().chars().take(60).collect()
}

/// An attribute's value, as it stands if an entity in it is broken.
fn value(attribute: quick_xml::events::attributes::Attribute) -> String {
    let value = attribute.normalized_value(XmlVersion::Implicit1_0);
    value.unwrap_or(attribute.value).into_owned()
}

/// Java's reporters format times for the locale: `1,234.5` or `0,25`.
fn seconds(text: &str) -> Option<f32> {
    let plain = match (text.rfind(','), text.rfind('.')) {
        (comma, point) if comma > point => text.replace('.', "").replace(',', "."),
        _ => text.replace(',', ""),
    };
    plain.trim().parse().ok()
}
