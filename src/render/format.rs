//! Numbers, conditions and commands as people read them.

pub(crate) use crate::scenario::{count, grouped, plural};

use crate::{
    estimate::{Rate, Sampling, Streak},
    scenario::{Nanos, Runner, RunnerKey, SECOND, format_duration, round_duration},
    sim::Seed,
};
use std::borrow::Cow;

/// `text` with its control characters spelt out, so that it cannot steer a terminal or break XML.
pub fn inert(text: &str) -> Cow<'_, str> {
    let steers = |c: char| {
        c.is_control()
            || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    if !text.contains(steers) {
        return text.into();
    }
    text.chars()
        .map(|c| if steers(c) { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}

/// `text` with its lines and tabs, and every other control character spelt out.
pub fn inert_lines(text: &str) -> String {
    let line = |line: &str| line.split('\t').map(inert).collect::<Vec<_>>().join("\t");
    text.lines().map(line).collect::<Vec<_>>().join("\n")
}

/// `a, b and c`; a long list ends with a count.
pub fn list(names: impl ExactSizeIterator<Item = String>, conjunction: &str) -> String {
    const MOST_NAMES: usize = 6;
    let all = names.len();
    let shown = if all > MOST_NAMES { MOST_NAMES - 1 } else { all };
    let mut names: Vec<_> = names.take(shown).map(|name| inert(&name).into_owned()).collect();
    names.extend((shown < all).then(|| plural((all - shown) as u64, "other")));
    match names.split_last() {
        Some((last, rest)) if !rest.is_empty() => {
            format!("{} {conjunction} {last}", rest.join(", "))
        }
        _ => names.concat(),
    }
}

/// `10,000 runs from seed 0`, with `each` after the runs.
pub fn batch(sampling: Sampling, each: &str) -> String {
    format!("{}{each} from seed {}", plural(sampling.runs, "run"), sampling.seed)
}

/// A share as a percentage. Only 0 and 1 themselves show as `0%` and `100%`.
pub fn percent(share: f64) -> String {
    let margin = 100.0 * share.min(1.0 - share);
    let decimals =
        if margin <= 0.0 { 0 } else { (1.0 - libm::floor(libm::log10(margin))).max(1.0) as usize };
    format!("{:.decimals$}%", 100.0 * share)
}

/// A positive share as `1 in 980 million`, whose count `round` brings to two digits.
pub fn one_in_rounded(share: f64, round: fn(f64) -> f64) -> String {
    super::figure::one_in(1.0 / two_digits(1.0 / share, round))
}

/// A positive `number` to two digits.
pub(crate) fn two_digits(number: f64, round: fn(f64) -> f64) -> f64 {
    let unit = libm::pow(10.0, libm::floor(libm::log10(number)) - 1.0);
    round(number / unit) * unit
}

/// A finder's confidence in its answer, which is never shown as a certainty.
pub fn confidence(probability: f64) -> String {
    percent(probability.min(0.9999))
}

/// A suspect's name, with the probability that it is a culprit if that is known.
pub fn suspect(name: &str, blame: Option<f64>) -> String {
    match blame {
        Some(blame) => format!("{} ({})", inert(name), percent(blame)),
        None => inert(name).into_owned(),
    }
}

/// A sampled rate's 95% interval; nothing for an exact one.
pub fn interval(rate: &Rate) -> String {
    match *rate {
        Rate::Exact(_) => String::new(),
        Rate::Sampled { hits: 0, .. } => format!("under {}", percent(rate.high())),
        Rate::Sampled { hits, runs } if hits == runs => format!("over {}", percent(rate.low())),
        Rate::Sampled { .. } => format!("{} to {}", percent(rate.low()), percent(rate.high())),
    }
}

/// A rate with what backs it: `50.1% (49.1% to 51.1%)`, or `1/2` if it is exact.
pub fn rate(rate: &Rate) -> String {
    match rate {
        Rate::Exact(_) => fraction(rate).unwrap_or_else(|| rate_percent(rate)),
        Rate::Sampled { .. } => format!("{} ({})", percent(rate.value()), interval(rate)),
    }
}

/// A rate as the object of "fails in".
pub fn share_of_runs(share: &Rate) -> String {
    match fraction(share).as_deref() {
        Some("0") => "no run".into(),
        Some("1") => "every run".into(),
        _ => format!("{} of runs", rate(share)),
    }
}

/// A rate as a percentage. An exact one can be nearer to a certainty than a float can tell.
pub fn rate_percent(rate: &Rate) -> String {
    const NEAREST: f64 = 1e-10;
    let certain = rate.is_zero() || rate.is_one();
    match rate.value() {
        share if !certain && share < NEAREST => "<0.00000001%".into(),
        share if !certain && share > 1.0 - NEAREST => ">99.99999999%".into(),
        share => percent(share),
    }
}

/// An exact rate as a fraction, if that is short enough to read.
pub fn fraction(rate: &Rate) -> Option<String> {
    match rate {
        Rate::Exact(fraction) if fraction.denom().bits() <= 64 => Some(fraction.to_string()),
        _ => None,
    }
}

/// The runs that show a flake at this `rate` 95 times in 100. Nothing if the rate is zero.
pub fn runs_to_see(rate: &Rate, noun: &str) -> String {
    Streak::of(rate).map(|runs| streak(runs, noun)).unwrap_or_default()
}

/// `17 runs` if that is known; else `260 to 410 runs` or `at least 140 runs`, rounded outwards.
pub fn streak(Streak { low, high, .. }: Streak, noun: &str) -> String {
    let step = |runs: u64| 10_u64.pow(runs.ilog10().saturating_sub(1));
    let least = low / step(low) * step(low);
    match high {
        Some(high) if high == low => plural(low, noun),
        Some(high) => {
            let most = high.div_ceil(step(high)).saturating_mul(step(high));
            format!("{} to {}", count(least), plural(most, noun))
        }
        None => format!("at least {}", plural(least, noun)),
    }
}

/// A time in seconds, to three significant digits, or to the second from 100 s up.
pub fn seconds(seconds: f64) -> String {
    let nanos = (seconds * SECOND as f64).round();
    // The times of many runs can add up to more than a duration holds.
    if nanos >= Nanos::MAX as f64 {
        return format!("{:.0}h", seconds / 3600.0);
    }
    format_duration(round_duration(nanos as Nanos, SECOND))
}

/// The order and the threads, then every other condition that is not the plain default.
pub fn conditions(runner: &Runner) -> String {
    condition_list(runner).join(", ")
}

/// The conditions that all of `runners` have.
pub(crate) fn shared_conditions<'a>(runners: impl IntoIterator<Item = &'a Runner>) -> Vec<String> {
    let shared = runners.into_iter().map(condition_list).reduce(|mut shared, own| {
        shared.retain(|condition| own.contains(condition));
        shared
    });
    shared.unwrap_or_default()
}

/// The conditions, with a fair shuffle in place of a tool's own.
pub fn idealised_conditions(runner: &Runner) -> String {
    let mut conditions = condition_list(runner);
    if runner.uses_own_shuffle() {
        conditions[0] = format!("{} profile with a fair shuffle", runner.profile);
    }
    conditions.join(", ")
}

pub fn condition_list(runner: &Runner) -> Vec<String> {
    let usual = runner.profile.defaults();
    RunnerKey::ALL.iter().filter_map(|&key| runner.phrase(key, &usual)).collect()
}

/// What a sampled figure rests on.
pub fn basis(sampling: Sampling, each: &str, conditions: &str) -> String {
    let separator = if conditions.is_empty() { "" } else { "; " };
    format!("{}{each}, 95% intervals{separator}{conditions}.", plural(sampling.runs, "run"))
}

/// A long test name without its groups, for a title.
pub fn short(name: &str) -> &str {
    let leaf = name.rsplit_once("::").filter(|_| name.chars().count() > 32);
    leaf.map_or(name, |(_, leaf)| leaf)
}

/// `words` as a command that a POSIX shell reads back unchanged.
pub fn command<W: AsRef<str>>(words: impl IntoIterator<Item = W>) -> String {
    let quote = |(index, word): (usize, W)| {
        let word = word.as_ref();
        let plain = |c: char| {
            c.is_alphanumeric()
                || "-_./:,+@%".contains(c)
                || c == '=' && index > 0 && !word.starts_with('=')
        };
        match inert(word) {
            _ if !word.is_empty() && word.chars().all(plain) => word.to_owned(),
            Cow::Borrowed(_) => format!("'{}'", word.replace('\'', r"'\''")),
            Cow::Owned(_) => format!("$'{}'", word.as_bytes().escape_ascii()),
        }
    };
    words.into_iter().enumerate().map(quote).collect::<Vec<_>>().join(" ")
}

/// `flakesim replay` with the words that name a scenario, then those that pick a run of it.
pub fn replay(source: &[String], run: &[String]) -> String {
    command(["flakesim", "replay"].into_iter().chain(source.iter().chain(run).map(String::as_str)))
}

/// The command that replays the run with this `seed`.
pub fn replay_seed(source: &[String], seed: Seed) -> String {
    replay(source, &["--seed".into(), seed.to_string()])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_total_time_may_be_longer_than_any_duration() {
        assert_eq!([0.012345, 123.4, 3.6e10].map(seconds), ["12.3ms", "2m3s", "10000000h"]);
    }

    #[test]
    fn percentages_never_round_to_a_certainty() {
        let shown = [0.0, 0.000_004, 0.0037, 0.5, 0.999_96, 1.0].map(percent);
        assert_eq!(shown, ["0%", "0.00040%", "0.37%", "50.0%", "99.9960%", "100%"]);
    }

    #[test]
    fn conditions_state_every_departure_from_the_profile() {
        let stated = |profile: &str, key: &str| {
            let text = format!("tests.t = 'work 1ms'\n[runner]\nprofile = '{profile}'\n{key}");
            conditions(&text.parse::<crate::scenario::Scenario>().unwrap().runner)
        };
        for (profile, key) in [
            ("generic", "timeout = 'none'"),
            ("generic", "timeout_stops = false"),
            ("generic", "crash_unwinds = true"),
            ("go", "parallel = 'all'"),
            ("go", "isolate = 'none'"),
            ("go", "process_timeout = 'none'"),
            ("jest", "timeout_stops = true"),
            ("pytest", "distribute = 'unit'"),
            ("nextest", "processes = 1"),
        ] {
            assert_ne!(stated(profile, key), stated(profile, ""), "{profile}: {key}");
        }
    }

    #[test]
    fn commands_survive_a_shell() {
        let words = ["run", "a b", "it's", "$(x)", "k=v", "", "[\"a\", \"b\"]", "*"];
        assert_eq!(shlex::split(&command(words)).unwrap(), words);
        assert_eq!(command(["a\n\u{1b}'"]), r"$'a\n\x1b\''");
    }
}
