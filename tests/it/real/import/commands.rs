//! From a real tool's logs to a scenario, and from its printed commands back to the real tool.

use super::strings;
use crate::{real::run_in, support::Ran};
use serde_json::Value;
use std::fs;
use tempfile::{TempDir, tempdir};

/// A real suite, in a folder of its own.
struct Suite(TempDir);

impl Suite {
    fn new(files: &[(&str, &str)]) -> Self {
        let folder = tempdir().unwrap();
        for (name, text) in files {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        Self(folder)
    }

    fn run(&self, words: &[impl AsRef<str>]) -> Ran {
        run_in(self.0.path(), words)
    }

    fn flakesim(&self, words: &[&str]) -> Value {
        self.run(&[&[env!("CARGO_BIN_EXE_flakesim")], words, &["--json"]].concat()).json()
    }

    /// The order and the command that the imported scenario has for `seed`.
    fn replay(&self, seed: u32, more: &[&str]) -> (Vec<String>, Vec<String>) {
        let seed = seed.to_string();
        let json = self.flakesim(&[&["replay", "imported.toml", "--seed", &seed], more].concat());
        (strings(&json["order"]), strings(&json["command"]))
    }

    /// The tests that a pytest command runs, in order.
    fn pytest(&self, mut command: Vec<String>) -> Vec<String> {
        command.push("--verbose".into());
        let ran = self.run(&command);
        let ids = ran.stdout.lines().filter_map(|line| Some(line.split_once(" PASSED")?.0.into()));
        ids.collect()
    }

    fn pytest_report(&self, seed: u32) {
        let [seed, report] =
            [format!("--randomly-seed={seed}"), format!("--junitxml=reports/{seed}.xml")];
        self.run(&["pytest", &seed, &report]);
    }

    /// The tests that a Go command starts, in order, with `/` before a subtest.
    fn go(&self, mut command: Vec<String>) -> Vec<String> {
        command.insert(2, "-v".into());
        let ran = self.run(&command);
        assert_eq!(ran.status, 0, "{command:?}: {}{}", ran.stdout, ran.stderr);
        let started = ran.stdout.lines().filter_map(|line| line.strip_prefix("=== RUN   "));
        let all: Vec<_> = started.collect();
        let is_leaf = |name: &&&str| !all.iter().any(|it| it.starts_with(&format!("{name}/")));
        all.iter().filter(is_leaf).map(ToString::to_string).collect()
    }
}

#[test]
#[ignore = "needs pytest and pytest-randomly"]
fn pytest_takes_the_imported_order_from_the_command_and_from_the_seed() {
    let one = "def test_one(): pass";
    let around_a_class = "def test_first(): pass\ndef test_second_one(): pass\n\
        class TestK:\n    def test_k(self): pass\n\
        def test_last_of_all(): pass\ndef test_z(): pass";
    let colons = "import pytest\n\
        @pytest.mark.parametrize('a', ['::1', '10.0.0.1', 'fe80::2', 'localhost'])\n\
        def test_ip(a): pass";
    let suite = Suite::new(&[
        ("tests/__init__.py", ""),
        ("tests/test_cart.py", one),
        ("tests/test_orders.py", one),
        ("tests/test_users_api.py", one),
        ("test_m.py", around_a_class),
        ("test_ip.py", colons),
    ]);
    suite.pytest_report(1);
    suite.flakesim(&["import", "reports"]);
    for seed in 1..=4 {
        let (order, command) = suite.replay(seed, &[]);
        assert_eq!(order.len(), 12);
        assert_eq!(suite.pytest(command), order);
        assert_eq!(suite.pytest(vec!["pytest".into(), format!("--randomly-seed={seed}")]), order);
    }
}

#[test]
#[ignore = "needs pytest and pytest-randomly"]
fn tied_leads_are_given_as_their_file_and_their_number() {
    let others = "import pytest, shared\n@pytest.mark.parametrize('n', range(12))\n\
        def test_other(n): shared.DIRTY |= n == 7";
    let suite = Suite::new(&[
        ("shared.py", "DIRTY = False"),
        ("test_others.py", others),
        ("test_victim.py", "import shared\ndef test_victim(): assert not shared.DIRTY"),
    ]);
    (1..=8).for_each(|seed| suite.pytest_report(seed));
    let json = suite.flakesim(&["import", "reports"]);
    let victim =
        json["tests"].as_array().unwrap().iter().find(|it| it["failed_runs"] != 0).unwrap();
    let [lead] = &victim["suspects"].as_array().unwrap()[..] else { panic!("{victim}") };
    assert!(
        lead["name"] == "test_others.py" && lead["tests"] == 12 && lead["tied"] == 12,
        "{lead}"
    );
}

const GO_TESTS: &str = r#"package cart

import (
	"fmt"
	"testing"
)

func TestA(t *testing.T) {}
func Example() {
	fmt.Println(1)
	// Output: 1
}
func TestB(t *testing.T) {}
func TestSlowC(t *testing.T) {}
func TestD(t *testing.T) {}
func TestAddr(t *testing.T) {
	t.Run("::1", func(t *testing.T) {})
	t.Run("a/b c", func(t *testing.T) {})
}
func FuzzX(f *testing.F) { f.Add(1); f.Fuzz(func(t *testing.T, i int) {}) }
"#;

/// As Go prints them.
fn go_names(order: &[String]) -> Vec<String> {
    let own = order.iter().map(|name| name.strip_prefix("myapp/cart::").unwrap());
    own.map(|name| name.replace("::", "/").replace('∶', ":")).collect()
}

#[test]
#[ignore = "needs Go"]
fn go_takes_the_imported_order_though_the_log_lacks_a_test() {
    let suite =
        Suite::new(&[("go.mod", "module myapp\ngo 1.22\n"), ("cart/cart_test.go", GO_TESTS)]);
    let log = suite.run(&["go", "test", "-json", "-shuffle=1", "-skip=Slow", "./..."]).stdout;
    fs::write(suite.0.path().join("log.jsonl"), &log).unwrap();
    assert_eq!(suite.flakesim(&["import", "log.jsonl"])["real_orders"], "all");
    for (seed, more) in
        [(1, &[][..]), (2, &[]), (3, &["--order", "declared"]), (4, &["--only", "*1"])]
    {
        let (order, command) = suite.replay(seed, more);
        assert_eq!(suite.go(command), go_names(&order));
    }

    // Away from the sources, only the logged order is known.
    let elsewhere = Suite::new(&[("log.jsonl", &log)]);
    assert_eq!(strings(&elsewhere.flakesim(&["import", "log.jsonl"])["real_orders"]), ["1"]);
    assert!(elsewhere.flakesim(&["replay", "imported.toml", "--seed", "2"])["command"].is_null());
    let json = elsewhere.flakesim(&["replay", "imported.toml", "--seed", "1"]);
    assert_eq!(suite.go(strings(&json["command"])), go_names(&strings(&json["order"])));
}
