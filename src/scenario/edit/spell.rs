//! Edits as the arguments of `replay`: a place, an arrow and a change.

use super::{Edit, Fault, Pace, Share, StepId, Steps, Value};
use crate::scenario::{ResourceId, Scenario, Type, Word, format_duration, to_number};
use std::fmt::{self, Display};

/// Stands between a place and what happens to it.
pub(super) const ARROW: &str = " -> ";

/// A flag of `replay` that makes an [`Edit`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "kebab-case")]
#[allow(missing_docs)]
pub enum EditFlag {
    Pin,
    Stretch,
    Plant,
    Mark,
    /// The only one without a value.
    NoLimits,
}

impl EditFlag {
    /// The flag with its value, as the words of a command.
    pub(crate) fn words(self, value: &str) -> Vec<String> {
        if self == Self::NoLimits {
            vec![format!("--{self}")]
        } else if value.starts_with('-') {
            vec![format!("--{self}={value}")]
        } else {
            vec![format!("--{self}"), value.into()]
        }
    }
}

impl Edit {
    /// The arguments of `replay` that make this edit to `scenario`.
    pub fn words(&self, scenario: &Scenario) -> Vec<String> {
        let (flag, places, change) = match self {
            Self::NoLimits => return EditFlag::NoLimits.words(""),
            Self::Stretch(steps, pace) => {
                (EditFlag::Stretch, self.places(steps, scenario), pace.to_string())
            }
            Self::Pin(steps, index, value) => {
                (EditFlag::Pin, self.places(steps, scenario), pinned(*index, value))
            }
            Self::PinSome(steps, index, value, Share { times, of }) => {
                let change = format!("{} for {times} in {of}", pinned(*index, value));
                (EditFlag::Pin, self.places(steps, scenario), change)
            }
            Self::Start(resource, value) => {
                let place = format!("resources.{}", scenario[*resource].name);
                (EditFlag::Pin, vec![place], value.to_string())
            }
            Self::Plant(steps, fault) => {
                (EditFlag::Plant, self.places(steps, scenario), fault.spell(scenario))
            }
            Self::Mark(member, mark) => {
                let mark = match mark {
                    Some(true) => "parallel",
                    Some(false) => "serial",
                    None => "unmarked",
                };
                (EditFlag::Mark, vec![scenario.name_of(*member).into()], mark.into())
            }
        };
        places.iter().flat_map(|place| flag.words(&format!("{place}{ARROW}{change}"))).collect()
    }

    /// The fewest places that name those of `steps` that this edit changes.
    fn places(&self, steps: &Steps, scenario: &Scenario) -> Vec<String> {
        let sites = scenario.owners().flat_map(|owner| scenario.sites(owner));
        let (reached, others): (Vec<_>, Vec<_>) = sites.partition(|site| self.reaches(site));
        if *steps == Steps::Delays && !reached.is_empty() {
            return vec!["*".into()];
        }
        let mut places = indexmap::IndexSet::new();
        for site in &reached {
            let with_text = |all: &[super::Site]| {
                all.iter().filter(|other| other.step.text == site.step.text).take(2).count()
            };
            if places.contains(&*site.step.text) {
                continue;
            } else if with_text(&reached) > 1 && with_text(&others) == 0 {
                places.insert(site.step.text.to_string());
            } else {
                places.insert(scenario.place(site.id));
            }
        }
        places.into_iter().collect()
    }
}

impl Scenario {
    /// A step as `replay` takes it: `test: its text`, with `#2` if it is the second such step there.
    pub fn place(&self, step: StepId) -> String {
        let sites = self.sites(step.owner);
        let text = &sites[step.index as usize].step.text;
        let same: Vec<_> = sites.iter().filter(|site| site.step.text == *text).collect();
        let place = format!("{}: {text}", step.owner.name(self));
        if same.len() == 1 {
            return place;
        }
        format!("{place} #{}", same.iter().filter(|site| site.id <= step).count())
    }
}

impl Fault {
    fn spell(&self, scenario: &Scenario) -> String {
        match self {
            Self::Drop => "drop".into(),
            Self::Double => "double".into(),
            Self::Unlock => "unlock".into(),
            Self::Change => "change".into(),
            Self::Lower => "lower".into(),
            Self::Late(low, high) => format!("late by {}", Pace::times(0.0).plus(*low, *high)),
            Self::ChangeTo(value) => format!("change to {value}"),
            Self::FirstWrite { resource, key, value } => {
                format!("first {}", write(scenario, *resource, *key, value))
            }
        }
    }
}

fn pinned(index: usize, value: &Value) -> String {
    if index == 0 { value.to_string() } else { format!("draw {} = {value}", index + 1) }
}

/// The step that gives a cell this value.
pub(super) fn write(
    scenario: &Scenario,
    resource: ResourceId,
    key: Option<Word>,
    value: &Value,
) -> String {
    let key = key.map(|key| format!("[{key}]")).unwrap_or_default();
    format!("write {}{key} = {value}", scenario[resource].name)
}

impl Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Label(ref text) => write!(out, "\"{text}\""),
            Self::Word(Type::Number, word) => write!(out, "{:?}", to_number(word)),
            Self::Word(Type::Bool, word) => write!(out, "{}", word != 0),
            Self::Word(Type::Duration, word) => write!(out, "{}", format_duration(word)),
            Self::Word(Type::Integer | Type::Label, word) => write!(out, "{word}"),
        }
    }
}

/// `30x`, `4ms`, `1x or 10x`, `30x + 80ms..160ms`.
impl Display for Pace {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let factors: Vec<_> =
            self.factors.iter().map(|&it| format!("{}x", to_number(it))).collect();
        let (factors, (low, high)) = (factors.join(" or "), self.extra);
        let mut extra = format_duration(low);
        if high != low {
            extra += &format!("..{}", format_duration(high));
        }
        if self.extra == (0, 0) {
            write!(out, "{factors}")
        } else if factors == "0x" {
            write!(out, "{extra}")
        } else {
            write!(out, "{factors} + {extra}")
        }
    }
}
