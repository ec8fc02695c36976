use super::*;
use crate::detect::{NamedFinder, Outcome, Rng, Verdict};

/// A suite of `t0` to `t19` in which a function decides how `t9` fares after some tests.
struct Pretend<F>(Vec<String>, F);

impl<F: FnMut(&[Test]) -> Result<Verdict, HuntError>> RealSuite for Pretend<F> {
    fn names(&self) -> &[String] {
        &self.0
    }

    fn run(&mut self, order: &[Test], _: Option<Test>) -> Result<Trial, HuntError> {
        let mut outcome = Outcome::default();
        match (self.1)(through(order, Some(Test(9))))? {
            Verdict::Passed => {}
            Verdict::Failed => outcome.failed.push(Test(9)),
            Verdict::NotRun => outcome.not_run.push(Test(9)),
        }
        Ok(Trial {
            order: order.into(),
            outcome,
            ending: "it was pretended".into(),
            ..Trial::default()
        })
    }

    fn reproduction(&mut self, order: &[Test]) -> Reproduction {
        Reproduction::new(Vec::new(), order, &self.0)
    }
}

fn hunt(
    victim: Option<&str>,
    budget: u64,
    fare: impl FnMut(&[Test]) -> Result<Verdict, HuntError>,
) -> Result<HuntReport, HuntError> {
    let mut suite = Pretend((0..20).map(|test| format!("t{test}")).collect(), fare);
    let hunt = Hunt { victim: victim.map(Into::into), budget, ..Hunt::default() };
    hunt.run(&mut suite, &mut NamedFinder::default(), &mut |_| {})
}

fn fails_if(condition: bool) -> Result<Verdict, HuntError> {
    Ok(if condition { Verdict::Failed } else { Verdict::Passed })
}

#[test]
fn finds_the_victim_and_its_polluter_by_itself() {
    let report = hunt(None, 1000, |order| fails_if(order.contains(&Test(15)))).unwrap();
    assert_eq!(
        (report.victim.unwrap(), report.culprits.unwrap()),
        ("t9".into(), vec!["t15".into()])
    );
    assert_eq!(report.reproduce.unwrap().order, ["t15", "t9"]);
    assert!(report.alone.runs > 0 && report.alone.failed == 0);
}

#[test]
fn a_brittle_test_is_reproduced_without_its_setter() {
    let report = hunt(Some("t9"), 1000, |order| fails_if(!order.contains(&Test(2)))).unwrap();
    assert_eq!(
        (report.conclusion, report.culprits.unwrap()),
        (Conclusion::NeedsSetup, vec!["t2".into()])
    );
    assert_eq!(report.reproduce.unwrap().order, ["t9"]);
}

#[test]
fn a_probe_without_a_result_is_no_evidence() {
    let mut runs = 0;
    let report = hunt(Some("t9"), 1000, |order| {
        runs += 1;
        if runs % 2 == 0 { Ok(Verdict::NotRun) } else { fails_if(order.contains(&Test(4))) }
    });
    let report = report.unwrap();
    assert_eq!(report.culprits.unwrap(), ["t4"]);
    assert_eq!(report.probes_without_result, report.probes / 2);
    assert_eq!(report.with_culprits.failed, report.with_culprits.runs);
}

#[test]
fn a_victim_that_never_runs_is_an_error() {
    let error = hunt(Some("t9"), 1000, |_| Ok(Verdict::NotRun)).unwrap_err().to_string();
    assert!(error.contains("t9 had no result") && error.contains("it was pretended"), "{error}");
}

#[test]
fn an_early_end_still_reports_the_suspects() {
    let spent = hunt(Some("t9"), 2, |order| fails_if(order.contains(&Test(4)))).unwrap();
    let mut runs = 0;
    let interrupted = hunt(Some("t9"), 1000, |order| {
        runs += 1;
        if runs > 3 { Err(HuntError::Interrupted) } else { fails_if(order.contains(&Test(4))) }
    });
    for (report, cut) in [(spent, Cut::Budget), (interrupted.unwrap(), Cut::Interrupted)] {
        assert_eq!((report.cut_short, report.culprits, report.probes), (Some(cut), None, 2));
        assert!(report.suspects.iter().any(|suspect| suspect.name == "t4"));
    }
}

#[test]
fn an_answer_that_its_alternatives_refute_is_looked_for_again() {
    // About one search in 250 takes a bystander for half of the cause.
    let mut wrong = 0;
    for seed in 0..2000 {
        let mut rng = Rng::new(seed);
        let fare = |order: &[Test]| fails_if(order.contains(&Test(4)) && rng.below(2) == 0);
        let report = hunt(Some("t9"), 1000, fare).unwrap();
        assert_eq!(report.alternatives.unwrap(), [[""; 0]; 0], "seed {seed}");
        wrong += u32::from(report.culprits.unwrap() != ["t4"]);
    }
    assert!(wrong <= 10, "{wrong}: at 99.8%, three standard errors above the 4 to expect");
}
