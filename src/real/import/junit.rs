//! JUnit XML reports, read as a stream.

use super::{
    dialect::{self, Case},
    logs::{Execution, Logs, Run, Sequence},
};
use crate::{runners::Profile, scenario::Outcome, sim::Seed};
use quick_xml::{
    XmlVersion,
    events::{BytesStart, Event},
};
use rustc_hash::FxHashMap;
use std::io::{self, BufRead};

pub(super) fn read(logs: &mut Logs, file: &str, text: impl BufRead) -> io::Result<()> {
    let mut xml = quick_xml::Reader::from_reader(text);
    // A report that was cut short may be followed by a whole one.
    let config = xml.config_mut();
    config.check_end_names = false;
    config.allow_unmatched_ends = true;
    config.allow_dangling_amp = true;
    config.expand_empty_elements = true;
    let mut reader = Reader::new(logs, file);
    let mut buffer = Vec::new();
    let mut errors = 0;
    while !reader.logs.is_over_limit() {
        buffer.clear();
        match xml.read_event_into(&mut buffer) {
            Ok(Event::Start(tag)) => reader.open(&tag),
            Ok(Event::End(tag)) => reader.close(tag.local_name().into_inner()),
            Ok(Event::Text(text)) if reader.is_between_cases() && !text.trim().is_empty() => {
                reader.stray.get_or_insert_with(|| text.trim().chars().take(60).collect());
            }
            Ok(Event::Eof) => break,
            Ok(_) => {}
            Err(quick_xml::Error::Io(error)) => return Err(io::Error::new(error.kind(), error)),
            Err(error) if errors == 0 => {
                errors += 1;
                reader.note(format!("the XML is broken: {error}"));
            }
            Err(_) => break,
        }
    }
    reader.abandon_report();
    if let Some(stray) = reader.stray.take() {
        reader.note(format!("passed over other output, first {stray:?}"));
    }
    Ok(())
}

struct Reader<'a> {
    logs: &'a mut Logs,
    file: &'a str,
    profile: Profile,
    /// How many suites are open, one inside another.
    depth: u32,
    suite: Suite,
    case: Option<Case>,
    /// Inside an element whose text is expected, such as `system-out`.
    in_text: bool,
    /// The start of the first text that belongs to no element.
    stray: Option<String>,
}

#[derive(Default)]
struct Suite {
    name: String,
    seconds: Option<f32>,
    seed: Option<Seed>,
    executions: Vec<Execution>,
    /// nextest's start times, one for each execution.
    starts: Vec<Option<i64>>,
    /// How often each name has appeared.
    uses: FxHashMap<u32, u32>,
    /// Jest's cases, which can be named only once their file is known.
    unplaced: Vec<Case>,
}

impl<'a> Reader<'a> {
    fn new(logs: &'a mut Logs, file: &'a str) -> Self {
        Self {
            logs,
            file,
            profile: Profile::Generic,
            depth: 0,
            suite: Suite::default(),
            case: None,
            in_text: false,
            stray: None,
        }
    }

    fn note(&mut self, text: String) {
        self.logs.notes.push(format!("{}: {text}", self.file));
    }

    fn is_between_cases(&self) -> bool {
        self.case.is_none() && !self.in_text
    }

    fn open(&mut self, tag: &BytesStart) {
        let get = |name| attribute(tag, name);
        match (tag.local_name().into_inner(), &mut self.case) {
            ("testsuites", _) => {
                self.abandon_report();
                self.profile = dialect::runner(&get("name"), tag.attributes_raw());
            }
            ("testsuite", _) => {
                if self.depth == 0 {
                    self.suite.name = get("name");
                    self.suite.seconds = seconds(tag);
                }
                if self.profile == Profile::Generic {
                    self.profile = dialect::runner(&get("name"), tag.attributes_raw());
                }
                self.depth += 1;
            }
            ("property", None) if get("name") == "seed" => {
                self.suite.seed = get("value").parse().ok();
            }
            ("testcase", _) => {
                let start = get("timestamp").parse::<chrono::DateTime<chrono::FixedOffset>>();
                self.case = Some(Case {
                    class: get("classname"),
                    name: get("name"),
                    file: get("file"),
                    seconds: seconds(tag),
                    start: start.ok().map(|start| start.timestamp_micros()),
                    outcome: Outcome::Passed,
                    retries: 0,
                });
            }
            (child, Some(case)) => case.learn(child, &get("type")),
            (other, None) => self.in_text = !matches!(other, "properties"),
        }
    }

    fn close(&mut self, tag: &str) {
        self.in_text = false;
        match tag {
            "testcase" => match self.case.take() {
                Some(case) if self.profile == Profile::Jest && case.file.is_empty() => {
                    self.suite.unplaced.push(case);
                }
                Some(case) if case.is_collection_error(self.profile) => self.note(format!(
                    "{} could not be collected, so none of its tests ran",
                    case.name
                )),
                Some(case) => self.record(&case),
                None => {}
            },
            "testsuite" => {
                self.depth = self.depth.saturating_sub(1);
                if self.depth == 0 {
                    self.end_suite(true);
                }
            }
            _ => {}
        }
    }

    fn record(&mut self, case: &Case) {
        let name = case.full_name(self.profile, &self.suite.name);
        let mut test = self.logs.test(&name);
        self.logs.retries = self.logs.retries.max(case.retries);
        let suite = &mut self.suite;
        // pytest lists a test again when its teardown fails too.
        if let Some(last) = suite.executions.last_mut()
            && (self.profile, last.test) == (Profile::Pytest, test)
        {
            last.outcome = last.outcome.max(case.outcome);
            last.skipped = last.outcome == Outcome::NotRun;
            return;
        }
        let uses = suite.uses.entry(test).or_default();
        *uses += 1;
        if *uses > 1 {
            test = self.logs.test(&format!("{name} #{uses}"));
        }
        if self.profile == Profile::Nextest {
            suite.starts.push(case.start);
        }
        suite.executions.push(Execution {
            test,
            pass: 0,
            position: suite.executions.len() as u32,
            outcome: case.outcome,
            skipped: case.outcome == Outcome::NotRun,
            seconds: case.seconds,
        });
    }

    fn end_suite(&mut self, complete: bool) {
        let unplaced = std::mem::take(&mut self.suite.unplaced);
        if !unplaced.is_empty() {
            let file = self.logs.jest_files.identify(&unplaced);
            for case in unplaced {
                self.record(&Case { file: file.clone(), ..case });
            }
        }
        let mut suite = std::mem::take(&mut self.suite);
        if suite.executions.is_empty() {
            return;
        }
        let sequence = suite.settle_order(self.profile);
        self.logs.written_by(self.profile);
        self.logs.overlap = self.logs.overlap.max(suite.overlap());
        suite.executions.shrink_to_fit();
        self.logs.runs.push(Run {
            seed: suite.seed,
            sequence,
            complete,
            executions: suite.executions,
        });
    }

    /// Keeps the whole cases of a report that has no end. A part of one may lack its failure.
    fn abandon_report(&mut self) {
        if self.depth > 0 || self.case.is_some() {
            self.note("a report is cut short; only its whole test cases count".into());
        }
        (self.depth, self.case) = (0, None);
        self.end_suite(false);
        self.logs.jest_files.end_report();
    }
}

impl Suite {
    /// Decides whether the order of execution is known, and corrects the positions if need be.
    fn settle_order(&mut self, profile: Profile) -> Sequence {
        let known = match profile {
            Profile::Nextest if self.starts.iter().all(Option::is_some) => {
                let mut by_start: Vec<usize> = (0..self.starts.len()).collect();
                by_start.sort_by_key(|&index| self.starts[index]);
                for (position, index) in (0..).zip(by_start) {
                    self.executions[index].position = position;
                }
                true
            }
            // These list tests as they end, which is the order only if they run one at a time.
            Profile::Pytest | Profile::Jest | Profile::Rspec => {
                let times = self.executions.iter().filter_map(|it| it.seconds);
                // Each time may have been rounded up by half a millisecond.
                let least: f64 = times.map(|seconds| f64::from(seconds) - 0.0005).sum();
                self.seconds.is_none_or(|whole| least <= f64::from(whole) * 1.02 + 0.002)
            }
            _ => false,
        };
        if known { Sequence::Executed } else { Sequence::Unknown }
    }

    /// The most tests in progress at once, where start times show it.
    fn overlap(&self) -> u32 {
        let mut changes = Vec::new();
        for (start, execution) in self.starts.iter().zip(&self.executions) {
            if let (Some(start), Some(seconds)) = (*start, execution.seconds) {
                // Both are rounded to a millisecond, which must not look like overlap.
                let end = start.saturating_add((f64::from(seconds) * 1e6) as i64 - 2000);
                changes.extend([(start, 1), (end.max(start), -1)]);
            }
        }
        changes.sort_unstable();
        let levels = changes.iter().scan(0_i32, |level, (_, change)| {
            *level += change;
            Some(*level)
        });
        levels.max().unwrap_or(0).cast_unsigned()
    }
}

/// The value of an attribute, or nothing if it is absent or broken.
fn attribute(tag: &BytesStart, name: &str) -> String {
    let mut attributes = tag.attributes();
    let found = attributes.with_checks(false).flatten().find(|it| it.key.into_inner() == name);
    found.map_or_else(String::new, |found| {
        let value = found.normalized_value(XmlVersion::Implicit1_0);
        value.unwrap_or(found.value).into_owned()
    })
}

/// Java's reporters format times for the locale: `1,234.5` or `0,25`.
fn seconds(tag: &BytesStart) -> Option<f32> {
    let text = attribute(tag, "time");
    let plain = match (text.rfind(','), text.rfind('.')) {
        (comma, point) if comma > point => text.replace('.', "").replace(',', "."),
        _ => text.replace(',', ""),
    };
    plain.trim().parse().ok()
}
