//! Reading the arguments of `replay` that make edits.

use super::{Edit, EditFlag, Fault, Pace, Share, Site, Steps, Value, spell::ARROW};
use crate::scenario::{
    Error, Member, Nanos, Owner, ResourceId, Scenario, Type, error::quote, from_number,
    parse_duration, suggest::unknown,
};

type Parsed<T> = Result<T, Error>;

impl Edit {
    /// The edit to `scenario` that `flag` makes with the value `text`.
    pub fn parse(flag: EditFlag, text: &str, scenario: &Scenario) -> Parsed<Self> {
        Reader(scenario).edit(flag, text).map_err(|error| error.about(&format!("--{flag}")))
    }
}

struct Reader<'a>(&'a Scenario);

impl<'a> Reader<'a> {
    fn edit(&self, flag: EditFlag, text: &str) -> Parsed<Edit> {
        let halves = |example: &str| {
            let (place, change) = text.rsplit_once(ARROW.trim()).ok_or_else(|| {
                Error::new(format!("expected a place, `->` and a change, as in '{example}'"))
            })?;
            Ok::<_, Error>((place.trim(), change.trim()))
        };
        match flag {
            EditFlag::NoLimits => Ok(Edit::NoLimits),
            EditFlag::Pin => {
                let (place, change) = halves("my_test: work uniform(1ms, 9ms) -> 9ms")?;
                self.pin(place, change)
            }
            EditFlag::Stretch => {
                let (place, change) = halves("my_test: work 2ms -> 10x")?;
                let (steps, sites) = self.steps(place)?;
                let why = "has no time to stretch; name a `work`, or a `sleep` on the real clock";
                fitting(Edit::Stretch(steps, pace(change)?), &sites, why)
            }
            EditFlag::Plant => {
                let (place, change) = halves("write done = true -> drop")?;
                let (steps, sites) = self.steps(place)?;
                let fault = self.fault(change, &sites)?;
                fitting(
                    Edit::Plant(steps, fault),
                    &sites,
                    &format!("cannot take {}", quote(change)),
                )
            }
            EditFlag::Mark => {
                let (name, mark) = halves("my_test -> parallel")?;
                self.mark(name, mark)
            }
        }
    }

    fn pin(&self, place: &str, change: &str) -> Parsed<Edit> {
        if let Some(name) = place.strip_prefix("resources.") {
            let resource = self.resource(name)?;
            return Ok(Edit::Start(resource, value(change, self.0[resource].initial.ty)?));
        }
        let (steps, sites) = self.steps(place)?;
        let numbered = change.strip_prefix("draw ").and_then(|rest| rest.split_once('='));
        let (number, change) = numbered.unwrap_or(("1", change));
        let index = number.trim().parse::<usize>().ok().and_then(|number| number.checked_sub(1));
        let draw =
            index.and_then(|index| sites.iter().find_map(|it| it.draws().get(index).copied()));
        let (Some(index), Some(draw)) = (index, draw) else {
            return Err(Error::new(format!("{} has no draw {}", quote(place), number.trim())));
        };
        let counts = change.rsplit_once(" for ").and_then(|(change, share)| {
            let (times, of) = share.split_once(" in ")?;
            Some((change, times.trim().parse().ok()?, of.trim().parse().ok()?, share))
        });
        let Some((change, times, of, text)) = counts else {
            return Ok(Edit::Pin(steps, index, value(change.trim(), draw.ty)?));
        };
        let wanted = || {
            expected(
                format!("a share from 1 in {0} to {1} in {0}", Share::MOST, Share::MOST - 1),
                text,
            )
        };
        let share = Share::new(times, of).ok_or_else(wanted)?;
        Ok(Edit::PinSome(steps, index, value(change.trim(), draw.ty)?, share))
    }

    fn fault(&self, text: &str, sites: &[Site]) -> Parsed<Fault> {
        if let Some(text) = text.strip_prefix("change to ") {
            let old = sites.iter().find_map(Site::value);
            let old = old.ok_or_else(|| Error::new("that step has no value to change"))?;
            return Ok(Fault::ChangeTo(value(text.trim(), old.ty)?));
        }
        if let Some((cell, text)) =
            text.strip_prefix("first write ").and_then(|it| it.split_once('='))
        {
            let keyed = cell.trim().strip_suffix(']').and_then(|cell| cell.split_once('['));
            let resource = self.resource(keyed.map_or(cell, |(name, _)| name).trim())?;
            let key = keyed.and_then(|(_, key)| key.trim().parse().ok());
            if key.is_some() != self.0[resource].keyed {
                return Err(Error::new(
                    "a keyed resource needs a whole number as its key, and no other has one",
                ));
            }
            let value = value(text.trim(), self.0[resource].initial.ty)?;
            return Ok(Fault::FirstWrite { resource, key, value });
        }
        if let Some((low, high)) = text.strip_prefix("late by ").and_then(times) {
            return Ok(Fault::Late(low, high));
        }
        match text {
            "drop" => Ok(Fault::Drop),
            "double" => Ok(Fault::Double),
            "unlock" => Ok(Fault::Unlock),
            "change" => Ok(Fault::Change),
            "lower" => Ok(Fault::Lower),
            _ => Err(expected(
                "`drop`, `double`, `unlock`, `change`, `lower`, `change to VALUE`, `late by TIME` or `first write NAME = VALUE`",
                text,
            )),
        }
    }

    fn mark(&self, name: &str, mark: &str) -> Parsed<Edit> {
        let group = self.0.group_ids().skip(1).find(|&group| self.0[group].name == name);
        let member = match group {
            Some(group) => Member::Group(group),
            None => Member::Test(self.0.find_test(name)?),
        };
        match mark {
            "parallel" => Ok(Edit::Mark(member, Some(true))),
            "serial" => Ok(Edit::Mark(member, Some(false))),
            "unmarked" => Ok(Edit::Mark(member, None)),
            _ => Err(expected("`parallel`, `serial` or `unmarked`", mark)),
        }
    }

    fn resource(&self, name: &str) -> Parsed<ResourceId> {
        let names = self.0.resources.iter().map(|resource| &*resource.name);
        let index = names.clone().position(|known| known == name);
        let index =
            index.ok_or_else(|| unknown("resource", name, names).within(&self.0.sources))?;
        if self.0.resources[index].queue.is_some() {
            return Err(Error::new(format!("{} is a queue, and so has no one value", quote(name))));
        }
        Ok(ResourceId(index as u32))
    }

    /// The steps that `place` names, of which there is at least one.
    fn steps(&self, place: &str) -> Parsed<(Steps, Vec<Site<'a>>)> {
        let scenario = self.0;
        let all = || scenario.owners().flat_map(|owner| scenario.sites(owner));
        // Names and steps may both hold `: `, so each owner's name is tried.
        let own = |owner: Owner| {
            let text = place.strip_prefix(&owner.name(scenario))?.strip_prefix(": ")?;
            Some(named(scenario.sites(owner), text))
        };
        let listed: Vec<_> = scenario.owners().filter_map(own).flatten().collect();
        if !listed.is_empty() {
            return Ok((listed.iter().map(|site| site.id).collect(), listed));
        }
        let steps = if place == "*" { Steps::Delays } else { Steps::Written(place.into()) };
        let sites: Vec<_> = all().filter(|site| steps.has(site)).collect();
        if sites.is_empty() {
            let spell = |site: Site| match place.contains(": ") {
                true => format!("{}: {}", site.id.owner.name(scenario), site.step.text),
                false => site.step.text.to_string(),
            };
            let places: Vec<_> = all().map(spell).collect();
            let problem = unknown("step", place, places.iter().map(String::as_str));
            return Err(problem.within(&scenario.sources));
        }
        Ok((steps, sites))
    }
}

/// Those of `sites` that have this text or, if it ends in `#2`, the second of them.
fn named<'a>(sites: Vec<Site<'a>>, text: &str) -> Vec<Site<'a>> {
    let numbered =
        text.rsplit_once(" #").and_then(|(text, n)| Some((text, n.parse::<usize>().ok()?)));
    let wanted = numbered.map_or(text, |(text, _)| text);
    let same = sites.into_iter().filter(|site| *site.step.text == *wanted).zip(1..);
    same.filter(|(_, n)| numbered.is_none_or(|it| it.1 == *n)).map(|(site, _)| site).collect()
}

/// `edit`, unless it changes none of `sites`.
fn fitting(edit: Edit, sites: &[Site], why_not: &str) -> Parsed<Edit> {
    if sites.iter().any(|site| edit.fits(site)) {
        return Ok(edit);
    }
    Err(Error::new(format!("{} {why_not}", quote(&sites[0].step.text))))
}

fn value(text: &str, ty: Type) -> Parsed<Value> {
    let word = match ty {
        Type::Label => {
            let quoted =
                ['"', '\''].into_iter().find_map(|it| text.strip_prefix(it)?.strip_suffix(it));
            return Ok(Value::Label(quoted.unwrap_or(text).into()));
        }
        Type::Integer => text.parse().ok(),
        Type::Number => text.parse().ok().filter(|it: &f64| it.is_finite()).map(from_number),
        Type::Bool => text.parse::<bool>().ok().map(Into::into),
        Type::Duration => match text.strip_prefix('-') {
            Some(size) => parse_duration(size).ok().map(|size| -size),
            None => parse_duration(text).ok(),
        },
    };
    word.map(|word| Value::Word(ty, word)).ok_or_else(|| expected(ty.with_article(), text))
}

/// A time, or the ends of a range.
fn times(text: &str) -> Option<(Nanos, Nanos)> {
    let (low, high) = text.split_once("..").unwrap_or((text, text));
    let (low, high) = (parse_duration(low.trim()).ok()?, parse_duration(high.trim()).ok()?);
    (0 <= low && low <= high).then_some((low, high))
}

fn pace(text: &str) -> Parsed<Pace> {
    let factor = |text: &str| {
        let factor: f64 = text.trim().strip_suffix('x')?.parse().ok()?;
        (factor.is_finite() && factor >= 0.0).then_some(factor)
    };
    let factors = |text: &str| text.split(" or ").map(factor).collect::<Option<Vec<_>>>();
    let parts = match text.split_once('+') {
        Some((left, right)) => factors(left).zip(times(right)),
        None => factors(text).zip(Some((0, 0))).or(Some(vec![0.0]).zip(times(text))),
    };
    let pace = parts.map(|(factors, (low, high))| Pace::any_of(&factors).plus(low, high));
    pace.ok_or_else(|| expected("a pace such as `10x`, `0.5x`, `4ms` or `10x + 1s..2s`", text))
}

fn expected(wanted: impl std::fmt::Display, found: &str) -> Error {
    Error::new(format!("expected {wanted}, found {}", quote(found)))
}
