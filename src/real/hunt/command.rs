//! Any runner, through a command that is given the order in a file.

use super::{
    HuntError, RealSuite, Reproduction, Rules, Trial,
    launch::{Ending, Launcher},
    listed_names, through,
};
use crate::detect::{Outcome, Test};
use std::{fs, process::Command, time::Duration};

/// The file that a reproduction asks the user to write.
const ORDER_FILE: &str = "flakesim-order.txt";

/// A command that runs the tests listed in a file, and exits with 0 if the last one passed and 1
/// if it failed. Any other end means that the test has no result.
#[derive(Debug)]
pub struct OrderCommand {
    words: Vec<String>,
    names: Vec<String>,
    launcher: Launcher,
}

impl OrderCommand {
    /// The file's path replaces each `{}` in `words`, or else follows them. `order` names the
    /// suite's tests, one to a line.
    pub fn new(words: &[String], order: &str, timeout: Duration) -> Result<Self, HuntError> {
        let mut words = words.to_vec();
        if words.is_empty() {
            return Err(HuntError::Unusable("the command is empty".into()));
        }
        if !words.iter().any(|word| word.contains("{}")) {
            words.push("{}".into());
        }
        Ok(Self { words, names: listed_names(order)?, launcher: Launcher::new(timeout)? })
    }

    fn words_for(&self, path: &str) -> Vec<String> {
        self.words.iter().map(|word| word.replace("{}", path)).collect()
    }
}

impl RealSuite for OrderCommand {
    fn names(&self) -> &[String] {
        &self.names
    }

    fn run(&mut self, order: &[Test], victim: Option<Test>) -> Result<Trial, HuntError> {
        let Some(victim) = victim else {
            return Err(HuntError::Unusable(
                "an exit status names no test, so name one with --victim".into(),
            ));
        };
        let order = through(order, Some(victim));
        let path = self.launcher.path("order.txt");
        fs::write(
            &path,
            order.iter().map(|test| format!("{}\n", self.names[test.index()])).collect::<String>(),
        )?;
        let words = self.words_for(&path.to_string_lossy());
        let ending = self.launcher.probe(Command::new(&words[0]).args(&words[1..]), None)?;
        let mut outcome = Outcome { failed: Vec::new(), not_run: order[..order.len() - 1].into() };
        match ending {
            Ending::Exited(Some(0)) => {}
            Ending::Exited(Some(1)) => outcome.failed.push(victim),
            _ => outcome.not_run.push(victim),
        }
        let ending = self.launcher.describe(ending);
        Ok(Trial { order: order.into(), outcome, ending, ..Trial::default() })
    }

    fn reports_every_test(&self) -> bool {
        false
    }

    fn set_rules(&mut self, rules: Rules) {
        self.launcher.rules = rules;
    }

    fn reproduction(&mut self, order: &[Test]) -> Reproduction {
        Reproduction {
            order_file: Some(ORDER_FILE.into()),
            ..Reproduction::new(self.words_for(ORDER_FILE), order, &self.names)
        }
    }
}
