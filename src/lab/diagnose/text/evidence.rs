//! The evidence for a finding: the changes that show its facts, and the rates under other settings.

use super::paragraph;
use crate::{
    estimate::Rate,
    experiment::Plan,
    lab::diagnose::{Cause, Condition, Evidence, Experiment, Finding, LOAD, RETRIES, Tool},
    render::{
        format::{self, list},
        text::{
            Align::{Left, Right},
            Cell, DIM, Table, say,
        },
    },
    scenario::{Loaded, Scenario, TestId},
};

pub(super) fn evidence(input: &Loaded, finding: &Finding) -> String {
    let (scenario, test, mut out) = (&**input, finding.test, String::new());
    for cause in &finding.causes {
        say!(out, "    A run that fails:");
        say!(out, "      {}", cause.reproduce.command(input));
        out += &tool(scenario, cause);
        let mut changes = Vec::from_iter(&cause.evidence);
        changes.dedup_by_key(|it| &it.change);
        for Evidence { change, ended, control, .. } in changes {
            let sentence = match (ended, control) {
                (Some((1, 1)), _) | (None, Some(_)) => format!("It passes {change}:"),
                (Some((ended, tried)), _) => {
                    format!("{ended} of {tried} failing runs pass {change}:")
                }
                (None, None) => format!("{change}."),
            };
            out += &paragraph(&sentence, "    ");
            control.iter().for_each(|plan| say!(out, "      {}", plan.command(input)));
        }
        let shared =
            if std::ptr::eq(cause, &finding.causes[0]) { &finding.experiments[..] } else { &[] };
        let is_alone = cause.reproduce.order.len() == 1
            && label(scenario, Condition::Reproducer, &cause.reproduce, test) == "alone";
        let shared = shared.iter().filter(|it| !(is_alone && it.condition == Condition::Alone));
        say!(out, "    How often:");
        out += &table(
            scenario,
            &Vec::from_iter(shared.chain(&cause.experiments).cloned()),
            &cause.reproduce,
            test,
            "      ",
        );
    }
    out
}

fn tool(scenario: &Scenario, cause: &Cause) -> String {
    let (profile, mut out) = (scenario.runner.profile, String::new());
    let label = format!("  under {profile}: ");
    match &cause.tool {
        Tool::Command(words) => {
            say!(out, "    {label}{}", format::command(words));
            let busy = if cause.reproduce.setup.runner.load != scenario.runner.load {
                ", on a busy machine"
            } else {
                ""
            };
            if cause.experiments[0].rate.value() < 1.0 || !busy.is_empty() {
                say!(out, "      {DIM}repeat it until it fails{busy}{DIM:#}");
            }
        }
        Tool::Withheld(reason) => say!(out, "    {label}{reason}"),
        Tool::NoSeed(seeds) => say!(
            out,
            "    {label}its shuffle gave this order for none of {}",
            format::plural(*seeds, "seed")
        ),
        Tool::None => {}
    }
    out
}

fn table(
    scenario: &Scenario,
    experiments: &[Experiment],
    plan: &Plan,
    test: TestId,
    indent: &str,
) -> String {
    let mut table = Table::new([("", Left), ("", Left), ("", Right), ("", Left)]);
    for Experiment { condition, rate } in experiments {
        let verb = match condition {
            Condition::RaceDetector | Condition::LeakDetector => "reports",
            _ => "fails",
        };
        let (share, basis) = match *rate {
            Rate::Exact(_) => {
                (if rate.value() > 0.0 { "always" } else { "never" }.into(), String::new())
            }
            Rate::Sampled { runs, .. } => (
                format::percent(rate.value()),
                format!("{} in {}", format::interval(rate), format::plural(runs, "run")),
            ),
        };
        let name = label(scenario, *condition, plan, test);
        table.row([name.into(), verb.into(), share.into(), Cell::styled(basis, DIM)]);
    }
    table.to_string().lines().flat_map(|line| [indent, line, "\n"]).collect()
}

fn label(scenario: &Scenario, condition: Condition, plan: &Plan, test: TestId) -> String {
    let (Plan { order, setup, .. }, retries) = (plan, scenario.runner.retries);
    match condition {
        Condition::AsWritten => "the scenario as it is".into(),
        Condition::ManySeeds => "many shuffles".into(),
        Condition::OneSeed => "one failing shuffle, repeated".into(),
        Condition::Alone => "alone".into(),
        Condition::Reproducer => {
            let others: Vec<_> = order.iter().filter(|&&other| other != test).collect();
            let names = list(others.iter().map(|&&other| scenario[other].name.clone()), "and");
            let company = match () {
                _ if others.is_empty() => "alone".into(),
                _ if setup.is_parallel() => format!("beside {names}"),
                _ => format!("after {names}"),
            };
            let notes = [
                (setup.runner.count > 1)
                    .then(|| format!(", {}", format::plural(setup.runner.count.into(), "pass"))),
                (setup.runner.cores != scenario.runner.cores).then(|| ", one core".into()),
                (setup.runner.load != scenario.runner.load).then(|| format!(", load {LOAD}")),
                (setup.runner.clock != scenario.runner.clock)
                    .then(|| ", at any time of day".into()),
            ];
            company + &notes.into_iter().flatten().collect::<String>()
        }
        Condition::AfterSetter => "with the set-up".into(),
        Condition::OneAtATime => "one at a time".into(),
        Condition::OneCore => "on one core".into(),
        Condition::Loaded => format!("under load {LOAD}"),
        Condition::FixedClock => "starting at noon".into(),
        Condition::RaceDetector => "the race detector".into(),
        Condition::LeakDetector => "the leak detector".into(),
        Condition::Retries if retries == 1 => "with 1 retry".into(),
        Condition::Retries => {
            format!("with {} retries", if retries == 0 { RETRIES } else { retries })
        }
        Condition::LongerSleep => "sleeping twice as long".into(),
    }
}
