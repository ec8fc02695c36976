//! Which tests a survey runs next.

use super::{
    Survey,
    causes::{CAUSES, Cause, FAMILIES, Shape},
    posterior::{Background, FAINT, Posterior},
};
use crate::detect::{
    Test,
    finders::bayes::{evidence::Evidence, noise::Forecast},
};
use std::iter::successors;

/// With the whole budget spent, a launch would count this many times more than it does at first.
const SCARCITY: f64 = 30.0;
/// While it clears tests, it chooses as if the open families had this probability between them.
const AT_STAKE: f64 = 0.2;
/// One plan covers at most this share of the blame, so that its probes hardly affect each other.
const PLAN_SHARE: f64 = 0.25;

/// A kind of probe.
#[derive(Clone, Copy, PartialEq)]
enum Probe {
    /// So many tests from the top of the ranking, with the top one last.
    Top(usize),
    FailingOrder,
}

/// What the next probes are to find out.
struct Aim {
    /// How much more each cause counts than its probability says.
    weights: Vec<f64>,
    /// While it clears tests: the weighted blame that keeps a family open.
    unit: Option<f64>,
}

impl Survey {
    /// The next probes: those that tell most for each second that they cost.
    pub(super) fn plan(&mut self, posterior: &Posterior, evidence: &Evidence) -> Vec<Vec<Test>> {
        let (known, others, failing) =
            (evidence.known(), &evidence.others, &evidence.runs[0].before);
        let spent = evidence.probes() as f64 / self.budget as f64;
        let overhead = evidence.overhead() * (1.0 + SCARCITY * spent * spent);
        let aim = self.aim(posterior);
        let blame = posterior.blame_by(|index| aim.weights[index]);

        // A test is cleared once it has less than its share of what keeps a family open. Without
        // this, cheap tests would be cleared ever more surely while a slow one waits.
        let floor = 0.5 * aim.unit.unwrap_or(0.0);
        let worth: Vec<_> = (blame.iter().zip(others).zip(&self.likelihoods.shares))
            .map(|((&blame, &test), share)| {
                // A little noise, so that each test is followed by different ones.
                let noise = 1.0 + self.rng.below(1000) as f64 / 5000.0;
                (blame > floor * share, noise * blame / (known.cost_of(test) + overhead / 4.0))
            })
            .collect();
        let suspects = worth.iter().filter(|it| it.0).count();
        let mut ranking: Vec<_> = (0..others.len()).collect();
        ranking
            .sort_by(|&a, &b| worth[b].0.cmp(&worth[a].0).then(worth[b].1.total_cmp(&worth[a].1)));

        let sizes = successors(Some(1), |size| Some(size + 1 + size / 2));
        let mut probes: Vec<_> =
            sizes.take_while(|&size| size < suspects).map(Probe::Top).collect();
        let is_wanted = |shape: fn(Shape) -> bool| {
            CAUSES
                .iter()
                .zip(&aim.weights)
                .any(|(cause, &weight)| weight > 0.0 && shape(cause.shape))
        };
        let extras = [
            (Probe::Top(suspects), suspects > 0),
            (Probe::Top(0), aim.unit.is_none() || evidence.alone().total() < 8),
            (Probe::Top(others.len()), is_wanted(|shape| matches!(shape, Shape::Joint(_)))),
            (Probe::FailingOrder, !failing.is_empty() && is_wanted(|it| it == Shape::FailingOrder)),
        ];
        probes.extend(extras.into_iter().filter(|it| it.1).map(|it| it.0));
        let value = |probe: Probe| {
            let (tests, length, seconds) = match probe {
                Probe::Top(size) => {
                    let seconds = ranking[..size].iter().map(|&test| known.cost_of(others[test]));
                    (&ranking[..size], size, seconds.sum())
                }
                // What it tells about single tests is left out: other probes tell that as cheaply.
                Probe::FailingOrder => (&[][..], failing.len(), known.cost(failing) - known.launch),
            };
            let share = length as f64 / others.len().max(1) as f64;
            (
                probe,
                information(posterior, &aim.weights, probe, tests, share) / (overhead + seconds),
            )
        };
        let size = match probes.into_iter().map(value).max_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((Probe::Top(size @ 1..), _)) => size,
            Some((Probe::FailingOrder, _)) => return vec![failing.clone()],
            Some((Probe::Top(0), _)) | None => return vec![Vec::new(); 1 + evidence.probes() / 64],
        };

        let (mut plan, mut left) = (Vec::new(), PLAN_SHARE * blame.iter().sum::<f64>());
        for part in ranking[..suspects.max(size)].chunks_exact(size).take(1 + evidence.probes() / 8)
        {
            plan.push(evidence.runnable(part.iter().rev().map(|&test| others[test]).collect()));
            left -= part.iter().map(|&test| blame[test]).sum::<f64>();
            if left < 0.0 {
                break;
            }
        }
        plan
    }

    /// While nobody is the likeliest culprit, the aim is to rule out the families that are still
    /// open. Else it is to tell the causes apart.
    fn aim(&self, posterior: &Posterior) -> Aim {
        let open = self.open_families(posterior);
        let all: f64 = open.iter().filter(|&&open| open > 1.0).sum();
        let rivals = posterior.sum(|cause| cause.is_looked_for(posterior.nobody.alone));
        if all == 0.0 || posterior.nobody.probability <= rivals + posterior.growth.probability {
            return Aim { weights: vec![1.0; CAUSES.len()], unit: None };
        }
        // Hidden causes need a probe or two for each test. If that is most of the budget, they wait.
        let is_open = |it: (&super::causes::Family, f64)| it.1 > 1.0 && !it.0.shape.is_hidden();
        let hidden_wait =
            3 * self.index_of.len() as u64 > self.budget && FAMILIES.iter().zip(open).any(is_open);
        let weight = |cause: &Cause| {
            let is_due = open[cause.family] > 1.0 && !(hidden_wait && cause.shape.is_hidden());
            if is_due { AT_STAKE / all * self.urgency(posterior, cause) } else { 0.0 }
        };
        Aim { weights: CAUSES.iter().map(weight).collect(), unit: Some(AT_STAKE / all) }
    }
}

/// What the result of a probe would tell about the cause. It has this `share` of all tests, and
/// among them `tests`, from the last.
fn information(
    posterior: &Posterior,
    weights: &[f64],
    probe: Probe,
    tests: &[usize],
    share: f64,
) -> f64 {
    let Posterior { nobody, growth, causes, blame } = posterior;
    let weighted = causes.iter().zip(weights).map(|(it, weight)| it.probability * weight);
    let total = nobody.probability + growth.probability + weighted.sum::<f64>();
    let (mut forecast, usual) = (Forecast::default(), Forecast::new(nobody.alone));
    for background @ Background { probability, .. } in [nobody, growth] {
        forecast.add(Forecast::new(background.fails(share)), probability / total);
    }
    for (index, cause) in CAUSES.iter().enumerate() {
        let (weight, mut rest) = (weights[index] / total, causes[index].probability);
        if weight * rest < 1e-4 {
            forecast.add(usual, weight * rest);
            continue;
        }
        let (otherwise, blame) = (causes[index].fails(share), &blame[index]);
        let mut at_work = |chance: f64, probability: f64| {
            forecast.add(Forecast::new(cause.fails(otherwise, chance)), weight * probability);
            rest -= probability;
        };
        match cause.shape {
            Shape::Single(1.0) | Shape::AmongMany => {
                at_work(1.0, tests.iter().map(|&test| blame[test]).sum());
            }
            Shape::Single(survival) => {
                // Tests at about the same distance are taken together.
                let (mut start, mut chance) = (0, 1.0);
                while start < tests.len() && chance >= FAINT {
                    let part = &tests[start..tests.len().min(start + 1 + start / 2)];
                    let next = part.iter().fold(chance, |chance, _| chance * survival);
                    let mean = if part.len() == 1 { chance } else { chance.midpoint(next) };
                    at_work(mean, part.iter().map(|&test| blame[test]).sum());
                    (start, chance) = (start + part.len(), next);
                }
            }
            Shape::Joint(_) | Shape::FailingOrder => {
                at_work(cause.shape.at_work(share, probe == Probe::FailingOrder), blame[0]);
            }
        }
        forecast.add(Forecast::new(otherwise), weight * rest);
    }
    forecast.information()
}
