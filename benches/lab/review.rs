//! Judging a fix, which runs every trial when the fix is sound.

use divan::Bencher;
use flakesim::{estimate::Sampling, lab::judge::Judge, scenario::Lesson};

#[divan::bench(args = [10, 100], sample_count = 5)]
fn accept_a_fix(bencher: Bencher, cleaners: u32) {
    let mut fix = Lesson::find("polluter-and-cleaner").unwrap().document().unwrap();
    fix.set(&format!("tests.renders_page.copies={cleaners}")).unwrap();
    let judge = Judge::new(fix.check().unwrap().into(), Sampling::default()).unwrap();
    fix.apply_variant("fixed").unwrap();
    let fix = fix.check().unwrap();
    bencher.bench(|| judge.review(&fix).unwrap());
}
