//! The commands with which a user can run some tests in order, the plainest first.

use super::{PytestSuite, plugin::Mode};
use crate::{
    detect::Test,
    real::hunt::{HuntError, Reproduction, Trial},
};
use indexmap::IndexSet;

/// More tests than this may not fit on a command line.
const MOST_NAMED: usize = 1000;

/// Runs pytest with the arguments after the first, which lists the node ids to run.
const SCRIPT: &str = "import json, sys, pytest; ids = json.loads(sys.argv.pop(1)); \
    pick = lambda _, session: setattr(session, \"items\", \
    [item for id in ids for item in session.items if item.nodeid == id]); \
    sys.exit(pytest.main(plugins=[type(\"Order\", (), {\"pytest_collection_finish\": pick})()]))";

#[derive(Clone, Copy)]
pub(super) enum Form {
    /// It names the tests.
    Tests,
    /// It names their functions, with all their cases.
    Functions,
    /// It collects the whole suite, and then picks the tests.
    Script,
}

impl PytestSuite {
    pub(super) fn printed(&self, form: Form, order: &[Test]) -> Reproduction {
        let mut words = vec![self.plugin.python.clone()];
        let caveat = match form {
            Form::Tests => None,
            Form::Functions => Some(
                "The ids of some cases change at each collection, so this runs all the cases of their functions.",
            ),
            Form::Script => Some(
                "Naming the tests is not enough: something reorders them, or the suite's other files matter.",
            ),
        };
        if let Form::Script = form {
            let ids: Vec<_> = order.iter().map(|test| &self.names[test.index()]).collect();
            words.extend(["-c".into(), SCRIPT.into(), serde_json::json!(ids).to_string()]);
        } else {
            words.extend(["-m".into(), "pytest".into()]);
        }
        words.extend(self.arguments(form, order));
        Reproduction {
            caveat: caveat.map(Into::into),
            ..Reproduction::new(words, order, &self.names)
        }
    }

    /// Runs such a command in a fresh process. The plug-in stands in for the script.
    pub(super) fn run_printed(&self, form: Form, order: &[Test]) -> Result<Trial, HuntError> {
        let (mode, form) = match form {
            Form::Tests | Form::Functions if order.len() <= MOST_NAMED => (Mode::Watch, form),
            _ => (Mode::Order, Form::Script),
        };
        self.plugin.request(order, &self.addresses, false)?;
        self.plugin.launch(mode, &self.arguments(form, order), order)
    }

    fn arguments(&self, form: Form, order: &[Test]) -> Vec<String> {
        let addresses = order.iter().map(|test| self.addresses[test.index()].clone());
        let targets: IndexSet<_> = match form {
            Form::Tests => addresses.map(|address| address.argument()).collect(),
            Form::Functions => {
                let functions = addresses.map(|mut address| {
                    address.1.truncate(address.1.find('[').unwrap_or(address.1.len()));
                    address.argument()
                });
                functions.collect()
            }
            Form::Script => self.paths.iter().cloned().collect(),
        };
        self.flags.iter().chain(&self.calming).cloned().chain(targets).collect()
    }
}
