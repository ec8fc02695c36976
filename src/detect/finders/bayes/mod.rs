//! A finder that weighs evidence, so that noise costs it probes and not its accuracy.
//!
//! Two searches propose candidates: [`narrow`] shrinks one order that has an effect, and [`survey`]
//! looks among all tests when none clearly has. Only [`confirm`] turns a candidate into an answer.
//! The survey can also end in "nobody", or hand over to [`gradual`] for tests that add up.

mod chain;
mod confirm;
mod evidence;
mod gradual;
mod narrow;
mod noise;
mod others;
mod survey;

pub(super) use others::alternatives;

use crate::detect::{Answer, Effect, FindTask, Finding, Oracle, Stop, Suspect, Test};
use confirm::{Verdict, confirm};
use evidence::Evidence;
use gradual::Climb;
use narrow::Narrowing;
use noise::Tally;
use survey::{Lead, Survey};

/// The probes that narrowing gets to find one culprit.
const PATIENCE: usize = 40;
/// The probes that a chain gets for each test: where the effect is strong, and where it may be weak.
const CLEAN_STEP: usize = 24;
const NOISY_STEP: usize = 100;
/// So many results in a row show that an order has a strong effect.
const STREAK: u32 = 4;
/// An order of at most so many tests is short.
const SHORT: usize = 8;
/// When the probes run out, "nobody" or "they add up" is the answer if it is this likely.
const LAST_WORD: f64 = 0.85;
/// How many suspects an undecided search lists.
const MAX_SUSPECTS: usize = 10;

/// What culprits are guilty of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    /// Their presence makes the victim fail.
    Polluter,
    /// Their absence does.
    Setter,
}

impl Role {
    /// Whether a result is the one that such tests bring about.
    fn shows_in(self, failed: bool) -> bool {
        failed == (self == Self::Polluter)
    }

    /// How many results are.
    fn count_in(self, tally: Tally) -> u32 {
        if self == Self::Polluter { tally.failed } else { tally.passed }
    }

    fn answer(self, tests: Vec<Test>) -> Answer {
        if self == Self::Polluter { Answer::Polluters(tests) } else { Answer::Setters(tests) }
    }
}

/// Tests that a search takes for a cause.
struct Candidate {
    tests: Vec<Test>,
    role: Role,
    /// The probability of that under the search's model, and of no test having any effect.
    probability: f64,
    no_effect: f64,
    /// Whether many other tests seem to move the rate too.
    is_one_of_many: bool,
}

pub(super) fn find(task: &FindTask, oracle: &mut dyn Oracle) -> Finding {
    let mut search =
        Search { evidence: Evidence::new(task, oracle), narrowing: None, survey: None };
    search.conclude(task.budget).unwrap_or_else(|Stop| search.last_word())
}

/// The cause that a short search finds likeliest, unconfirmed; none if it sees no clear effect.
pub(in crate::detect) fn quick_guess(
    task: &FindTask,
    oracle: &mut dyn Oracle,
) -> Result<Option<Answer>, Stop> {
    let mut evidence = Evidence::new(task, oracle);
    let Some(mut narrowing) = first_narrowing(&mut evidence)? else {
        return Ok(None);
    };
    let candidate = narrowing.run(&mut evidence, task.budget as usize)?;
    Ok(candidate.map(|it| it.role.answer(it.tests)))
}

/// Runs the victim alone, unless that was done, and takes an order that ended the other way.
fn first_narrowing(evidence: &mut Evidence) -> Result<Option<Narrowing>, Stop> {
    if evidence.alone().total() == 0 {
        evidence.probe(Vec::new())?;
    }
    let role = if evidence.alone().rate() > 0.5 { Role::Setter } else { Role::Polluter };
    Ok(evidence.cheapest(role).map(|order| Narrowing::new(order, role, evidence)))
}

struct Search<'a> {
    evidence: Evidence<'a>,
    narrowing: Option<Narrowing>,
    survey: Option<Survey>,
}

impl Search<'_> {
    fn conclude(&mut self, budget: u64) -> Result<Finding, Stop> {
        let evidence = &mut self.evidence;
        self.narrowing = first_narrowing(evidence)?;
        if let Some(narrowing) = &mut self.narrowing
            && let Some(cause) = cause_within(narrowing, evidence)?
        {
            return Ok(cause.into());
        }
        let survey = self.survey.insert(Survey::new(evidence, budget));
        let mut least = 0;
        loop {
            let candidate = match survey.run(evidence, least)? {
                Lead::Test(candidate) => Some(candidate),
                Lead::Order(order, role) => within(order, role, evidence)?,
                Lead::Growth(evenly) => {
                    // The failing order comes last, where no other test can undo what it does.
                    let mut tests = evidence.others.clone();
                    tests.rotate_left(evidence.runs[0].before.len());
                    match gradual::climb(&evidence.runnable(tests), evidence)? {
                        Climb::Gradual(tests, confidence) => {
                            return Ok(answer(Answer::AddUp(tests), evenly * confidence));
                        }
                        Climb::Steep(tests) => within(tests, Role::Polluter, evidence)?,
                        Climb::Unclear => None,
                    }
                }
                Lead::Nobody(confidence, effect) => return Ok(nobody(confidence, effect)),
            };
            if let Some(cause) = confirmed(candidate, evidence)? {
                return Ok(cause.into());
            }
            least += 8;
        }
    }

    fn last_word(&mut self) -> Finding {
        let mut suspects = match (&mut self.survey, &self.narrowing) {
            (Some(survey), _) => {
                if let Some((confidence, effect)) = survey.last_word(&self.evidence) {
                    return nobody(confidence, effect);
                }
                survey.suspects(&self.evidence)
            }
            (None, Some(narrowing)) => narrowing.suspects(),
            (None, None) => self.evidence.cheapest(Role::Polluter).map_or(Vec::new(), |order| {
                Narrowing::new(order, Role::Polluter, &self.evidence).suspects()
            }),
        };
        let blame = |suspect: &Suspect| suspect.blame.unwrap_or(0.0);
        suspects.sort_by(|a, b| blame(b).total_cmp(&blame(a)));
        suspects.truncate(MAX_SUSPECTS);
        Finding { suspects, ..Finding::default() }
    }
}

/// A cause within one order, if a short search finds one or the order has a strong effect.
fn cause_within(
    narrowing: &mut Narrowing,
    evidence: &mut Evidence,
) -> Result<Option<Candidate>, Stop> {
    for _ in 0..3 {
        let Some(candidate) = narrowing.run(evidence, PATIENCE)? else {
            break;
        };
        if let Some(cause) = confirmed(Some(candidate), evidence)? {
            return Ok(Some(cause));
        }
    }
    let Narrowing { order, role, .. } = narrowing;
    if evidence.shows_chance(*role) {
        return Ok(None);
    }
    loop {
        let whole = evidence.tally(|before| before == order);
        if role.count_in(whole) < whole.total() {
            return Ok(None);
        }
        if whole.total() >= STREAK {
            return confirmed(chain::reduce(order, *role, CLEAN_STEP, evidence)?, evidence);
        }
        evidence.probe(order.clone())?;
    }
}

/// A candidate within an order whose effect may be weak.
fn within(
    order: Vec<Test>,
    role: Role,
    evidence: &mut Evidence,
) -> Result<Option<Candidate>, Stop> {
    let mut narrowing = Narrowing::new(order, role, evidence);
    match narrowing.run(evidence, PATIENCE)? {
        None if narrowing.order.len() > SHORT => {
            chain::reduce(&narrowing.order, role, NOISY_STEP, evidence)
        }
        candidate => Ok(candidate),
    }
}

/// The candidate or a part of it, with its new probability, if fresh runs bear it out.
fn confirmed(
    mut candidate: Option<Candidate>,
    evidence: &mut Evidence,
) -> Result<Option<Candidate>, Stop> {
    while let Some(it) = candidate {
        let tests = match confirm(&it, evidence)? {
            Verdict::Confirmed(probability) => return Ok(Some(Candidate { probability, ..it })),
            Verdict::NotMinimal(fewer) => fewer,
            Verdict::Refuted => break,
        };
        candidate = Some(Candidate { tests, probability: 0.5, no_effect: 0.2, ..it });
    }
    Ok(None)
}

impl From<Candidate> for Finding {
    fn from(cause: Candidate) -> Self {
        answer(cause.role.answer(cause.tests), cause.probability)
    }
}

fn answer(answer: Answer, confidence: f64) -> Finding {
    Finding { confidence: Some(confidence), ..answer.into() }
}

fn nobody(confidence: f64, effect: Effect) -> Finding {
    Finding { ruled_out: Some(effect), ..answer(Answer::Nobody, confidence) }
}
