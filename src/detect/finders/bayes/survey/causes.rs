//! The kinds of cause that a survey weighs, and their priors.

use crate::detect::finders::bayes::{
    Role,
    noise::{GRID, POINTS, least_effect},
};
use std::sync::LazyLock;

/// Prior: no other test is to blame.
pub(super) const NOBODY: f64 = 0.5;
/// Prior: the rate grows with the length of the run, and no test stands out.
pub(super) const GROWTH: f64 = 0.03;

/// Causes that differ only in their strength.
#[derive(Clone, Copy)]
pub(super) struct Family {
    pub role: Role,
    pub shape: Shape,
    pub prior: f64,
    /// The chances that the cause takes, each with its share of the prior.
    strengths: &'static [(f64, f64)],
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    /// One test, whose effect survives each later test with this chance.
    Single(f64),
    /// One test, while the rate also grows with the length of the run, as with many weak polluters.
    AmongMany,
    /// Several tests together, in this share of their orders.
    Joint(f64),
    /// Something that only the failing order has, such as an overlap.
    FailingOrder,
}

const ANY: &[(f64, f64)] =
    &[(1.0, 0.5), (0.7, 0.13), (0.45, 0.14), (0.27, 0.1), (0.14, 0.08), (0.06, 0.05)];
const MOST: &[(f64, f64)] = &[(1.0, 0.6), (0.5, 0.3), (0.2, 0.1)];
const STRONG: &[(f64, f64)] = &[(1.0, 0.8), (0.5, 0.2)];
/// A setter ends only the failures that its absence causes, so it often ends most but not all.
const HELPS: &[(f64, f64)] = &[(1.0, 0.6), (0.85, 0.15), (0.65, 0.12), (0.4, 0.08), (0.2, 0.05)];
const WEAK: &[(f64, f64)] = &[(1.0, 0.1), (0.45, 0.2), (0.2, 0.35), (0.08, 0.35)];

const fn family(role: Role, shape: Shape, prior: f64, strengths: &'static [(f64, f64)]) -> Family {
    Family { role, shape, prior, strengths }
}

pub(super) const FAMILIES: [Family; 14] = {
    use {Role::*, Shape::*};
    [
        family(Polluter, Single(1.0), 0.28, ANY),
        family(Polluter, Single(0.9), 0.04, MOST),
        family(Polluter, Single(0.62), 0.03, MOST),
        family(Polluter, Single(0.0), 0.01, STRONG),
        family(Setter, Single(1.0), 0.1, HELPS),
        family(Setter, Single(0.9), 0.02, HELPS),
        family(Setter, Single(0.62), 0.015, STRONG),
        family(Setter, Single(0.0), 0.01, STRONG),
        family(Polluter, AmongMany, 0.05, WEAK),
        family(Polluter, Joint(1.0), 0.05, MOST),
        family(Polluter, Joint(0.3), 0.01, STRONG),
        family(Setter, Joint(1.0), 0.01, STRONG),
        family(Setter, Joint(0.3), 0.005, STRONG),
        family(Polluter, FailingOrder, 0.02, MOST),
    ]
};

/// A family at one strength.
#[derive(Clone, Copy)]
pub(super) struct Cause {
    pub family: usize,
    pub role: Role,
    pub shape: Shape,
    pub takes: f64,
    pub prior: f64,
}

/// Those of one test come first.
pub(super) static CAUSES: LazyLock<Vec<Cause>> = LazyLock::new(|| {
    let causes = FAMILIES.iter().enumerate().flat_map(|(family, it)| {
        let Family { role, shape, prior, strengths } = *it;
        strengths.iter().map(move |&(takes, share)| Cause {
            family,
            role,
            shape,
            takes,
            prior: prior * share,
        })
    });
    causes.collect()
});

impl Shape {
    /// Whether it names one test.
    pub fn is_single(self) -> bool {
        matches!(self, Self::Single(_) | Self::AmongMany)
    }

    /// The chance that one test's effect survives a later test.
    pub fn survival(self) -> f64 {
        if let Self::Single(survival) = self { survival } else { 1.0 }
    }

    /// Whether cleaners can hide it, so that only a probe with the test near its end shows it.
    pub fn is_hidden(self) -> bool {
        self.survival() < 1.0
    }

    /// The chance that a cause of several tests is at work in a run with this `share` of all tests.
    pub fn at_work(self, share: f64, is_failing_order: bool) -> f64 {
        match self {
            Self::Joint(orders) => orders * share * share * share,
            Self::FailingOrder if is_failing_order => 1.0,
            Self::FailingOrder | Self::Single(_) | Self::AmongMany => 0.0,
        }
    }
}

impl Cause {
    /// The chance of failing where it would be `otherwise`, if the cause is at work with a `chance`.
    pub fn fails(self, otherwise: f64, chance: f64) -> f64 {
        let takes = chance * self.takes * (1.0 - 1e-4);
        match self.role {
            Role::Polluter => otherwise + (1.0 - otherwise) * takes,
            Role::Setter => otherwise * (1.0 - takes),
        }
    }

    /// Whether it has to be ruled out for a victim that fails at the rate `alone`. Without a floor,
    /// no number of probes could clear the other tests.
    pub fn is_looked_for(self, alone: f64) -> bool {
        let with =
            self.fails(alone, self.shape.at_work(1.0, true).max(f64::from(self.shape.is_single())));
        let (low, high) = (alone.min(with), alone.max(with));
        let is_visible = least_effect(GRID.nearest(low)) <= GRID.nearest(high).min(POINTS - 1);
        match (self.shape, self.role) {
            (Shape::Single(0.0), _) => self.takes == 1.0 && high - low > 0.4,
            (Shape::Single(..1.0), Role::Polluter) => {
                is_visible && high > (4.0 * low).clamp(0.4, 0.95)
            }
            (Shape::Single(..1.0), Role::Setter) => self.takes > 0.8 && high - low > 0.3,
            (_, Role::Setter) => is_visible && (self.takes == 1.0 || high - low > 0.23),
            (Shape::FailingOrder, _) => is_visible && self.takes > 0.4,
            _ => is_visible,
        }
    }
}
