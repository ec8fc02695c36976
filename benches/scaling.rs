//! The CPU time and peak memory of each command, at a usual size and at ten times that.
//!
//! `cargo bench --bench scaling -- graph` keeps the rows with that word, and `-- large` prints the
//! tables on large suites instead. `FLAKESIM` in the environment is the absolute path of another binary
//! to measure.

#[path = "common/inputs.rs"]
mod inputs;
#[path = "common/process.rs"]
mod process;
#[path = "common/shapes.rs"]
mod shapes;

use inputs::{go_log, suite};
use nix::sys::resource::{UsageWho, getrusage};
use process::measure;
use shapes::{SHAPES, shape};
use std::{env, process::Command};

/// The best of so many counts, as noise only ever slows a command.
const ROUNDS: usize = 3;
/// No more rounds are begun after so many CPU-seconds.
const PATIENCE: f64 = 20.0;
/// A process learns only the largest peak of all its children, so each command gets a parent of its
/// own: this program, with this first argument.
const PARENT: &str = "--parent";

/// A command, what grows, and its usual number. `IN` is a file with so many, and `N` the number.
const ROWS: [(&str, &str, usize); 26] = [
    ("run IN --runs 200", "tests", 5000),
    ("run IN --runs 200 --plot out.svg", "resources", 2000),
    ("run IN --runs 200", "groups", 1000),
    ("run IN --runs 1000", "tasks", 200),
    ("run IN --runs 200", "polls", 10_000),
    ("run IN --runs 1000", "keyed cells", 1000),
    ("run IN --runs 200 --threads N", "threads", 409),
    ("run IN --runs 200 --race", "tests", 2000),
    ("run IN --runs 10 --race", "tasks", 200),
    ("run IN --runs 200 --set runner.profile=go", "tests", 2000),
    ("run IN --runs 200 --set runner.profile=pytest", "tests", 2000),
    ("run IN --exact", "tests", 5000),
    ("replay IN --plot out.svg", "tests", 5000),
    ("check IN", "tests", 5000),
    ("graph IN --plot out.svg", "tests", 5000),
    ("graph IN", "resources", 2000),
    ("graph IN", "groups", 1000),
    ("diagnose IN", "tests", 5000),
    ("compare IN --runs 1000 --plot out.png", "variants", 50),
    ("sweep sleep-vs-poll --runs 1000 --over params.pause=1us..Nus:1us", "points", 200),
    ("report IN --runs 200 --out out", "tests", 2000),
    ("bisect IN --victim victim", "tests", 2000),
    ("arena finders --algorithm bayes --cases 5 --tests N", "tests in a case", 500),
    ("generate --tests N", "generated tests", 1000),
    ("export IN --to pytest --out out", "tests", 1900),
    ("import IN", "logged runs", 20),
];

/// The text of a file with `size` of `what`.
fn input(what: &str, size: usize) -> String {
    let each = |lines: fn(usize) -> String| (0..size).map(lines).collect::<String>();
    let test = |steps: String| {
        format!(
            "resources = {{ n = 0, rows = {{ initial = 0, keyed = true }} }}\ntests.t = '{steps}'"
        )
    };
    match what {
        "tests" => suite(size),
        "resources" => each(|n| {
            format!("resources.r{n} = 0\ntests.t{n} = 'write r{n} += 1; expect r{n} > 0'\n")
        }),
        "groups" => each(|n| {
            format!(
                "resources.r{n} = 0\ngroups.g{n}.before_all = 'write r{n} = 1'\ntests.'g{n}::t' = 'expect r{n} == 1'\n"
            )
        }),
        "tasks" => test(format!(
            "repeat {size} {{ spawn {{ sleep uniform(1ms, 5ms); lock n {{ write n += 1 }} }} }}; join; expect n == {size}"
        )),
        "polls" => test(format!("wait now >= {size}ms every 1ms")),
        "keyed cells" => test(format!(
            "repeat {size} {{ write n += 1; write rows[n] = 1 }}; expect count(rows) == n"
        )),
        "threads" => format!("tests.t = {{ copies = {size}, steps = 'work uniform(1ms, 5ms)' }}"),
        "variants" => {
            let variants = each(|n| format!("variants.v{n}.params.least = {n}\n"));
            format!("params.least = 0\ntests.t = 'expect uniform(0, 1000) > least'\n{variants}")
        }
        "logged runs" => go_log(size),
        _ => String::new(),
    }
}

/// What one command took, on one thread.
#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
struct Cost {
    cpu: f64,
    megabytes: f64,
    is_cut_short: bool,
}

/// That of `command`, where `IN` is a file with `text`.
fn cost(command: &str, text: &str) -> Cost {
    let mut rounds = Vec::<Cost>::new();
    while rounds.len() < ROUNDS && rounds.iter().map(|it| it.cpu).sum::<f64>() < PATIENCE {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("input.toml"), text).unwrap();
        let line = command.replace("IN", "input.toml");
        let mut parent = Command::new(env::current_exe().unwrap());
        parent.arg(PARENT).args(line.split(' ')).current_dir(&folder).env("RAYON_NUM_THREADS", "1");
        rounds.push(serde_json::from_str(&measure(&mut parent).0).unwrap());
    }
    rounds.into_iter().min_by(|a, b| a.cpu.total_cmp(&b.cpu)).unwrap()
}

/// `graph` and `diagnose` against a default `run` of the same 5,000 tests.
fn against_run() {
    println!("| 5,000 tests | `run`, CPU s | `graph` ÷ `run` | `diagnose` ÷ `run` | cut short |");
    println!("|---|--:|--:|--:|---|");
    for (name, _) in SHAPES {
        let text = shape(name, 5000);
        let [run, graph, diagnose] =
            ["run IN", "graph IN", "diagnose IN"].map(|it| cost(it, &text));
        let cut = if graph.is_cut_short || diagnose.is_cut_short { "yes" } else { "no" };
        let [graph, diagnose] = [graph, diagnose].map(|it| it.cpu / run.cpu);
        println!("| {name} | {:.1} | {graph:.2} | {diagnose:.2} | {cut} |", run.cpu);
    }
}

/// `compare` against a `run` of the file and of each variant. One in five variants is a real fix.
fn against_plain_runs() {
    const VARIANTS: usize = 50;
    let flaky = "'f0::flaky' = 'spawn { work uniform(1ms, 9ms); write done = true }; sleep pause; expect done'";
    let mut text = format!("params.pause = '4ms'\n{}{flaky}\n", shape("healthy", 199));
    for n in 0..VARIANTS {
        let change = match n % 5 {
            0 => format!(
                "tests.{}",
                flaky.replace("sleep pause", &format!("wait done timeout {}s", 30 + n))
            ),
            1 => format!("runner.retries = {}", 1 + n / 5),
            2 => format!("runner.threads = {}", 1 + n / 5),
            _ => format!("params.pause = '{}us'", 4000 + 200 * n),
        };
        text += &format!("[variants.v{n}]\n{change}\n");
    }
    let once = |command: &str| cost(command, &text).cpu;
    let variants = (0..VARIANTS).map(|n| once(&format!("run IN --variant v{n}")));
    let (runs, compare) = (once("run IN") + variants.sum::<f64>(), once("compare IN"));
    println!("| 200 tests | their `run`s, CPU s | `compare` ÷ `run`s |\n|---|--:|--:|");
    println!("| {VARIANTS} variants | {runs:.1} | {:.2} |", compare / runs);
}

/// How the time of each command grows from 500 tests to 5,000, and from there to 50,000.
fn growth() {
    println!("| command | suite | 500 tests, CPU s | 5,000 | 50,000 | ratio | ratio |");
    println!("|---|---|--:|--:|--:|--:|--:|");
    for command in
        ["run IN --runs 500", "run IN --exact", "replay IN", "graph IN", "diagnose IN", "fix IN"]
    {
        // No exact method reaches tests that overlap.
        let names = ["untimed", "victims", "shared"];
        for name in names.into_iter().filter(|&it| it != "shared" || !command.contains("exact")) {
            let text = |tests| if name == "untimed" { suite(tests) } else { shape(name, tests) };
            let [few, more, most] = [500, 5000, 50_000].map(|it| cost(command, &text(it)).cpu);
            let (first, second) = (more / few, most / more);
            println!(
                "| `{command}` | {name} | {few:.3} | {more:.3} | {most:.2} | {first:.1} | {second:.1} |"
            );
        }
    }
}

fn main() {
    let arguments: Vec<_> = env::args().skip(1).collect();
    if arguments.first().is_some_and(|first| first == PARENT) {
        let binary = env::var("FLAKESIM").unwrap_or(env!("CARGO_BIN_EXE_flakesim").into());
        let (out, cpu, _) = measure(Command::new(binary).args(&arguments[1..]));
        let unit = if cfg!(target_os = "macos") { 1.0 } else { 1024.0 };
        let peak = getrusage(UsageWho::RUSAGE_CHILDREN).unwrap().max_rss() as f64 * unit;
        let is_cut_short = out.contains("Cut short") || out.contains("work ran out");
        let cost = Cost { cpu, megabytes: peak / 1e6, is_cut_short };
        return println!("{}", serde_json::to_string(&cost).unwrap());
    }
    let word = arguments.iter().find(|argument| !argument.starts_with('-'));
    if word.is_some_and(|word| word == "large") {
        for table in [against_run, against_plain_runs, growth] {
            table();
            println!();
        }
        return;
    }
    println!("| command | usual size | CPU s | at 10× | ratio | peak MB | at 10× | ratio |");
    println!("|---|---|--:|--:|--:|--:|--:|--:|");
    for (command, what, size) in ROWS {
        if word.is_none_or(|word| command.contains(word) || what.contains(word)) {
            let at = |size: usize| {
                cost(
                    &command.replace("IN", "input.toml").replace('N', &size.to_string()),
                    &input(what, size),
                )
            };
            let [(cpu, peak), (more_cpu, more_peak)] =
                [size, 10 * size].map(at).map(|it| (it.cpu, it.megabytes));
            println!(
                "| `{command}` | {size} {what} | {cpu:.3} | {more_cpu:.3} | {:.1} | {peak:.0} | {more_peak:.0} | {:.1} |",
                more_cpu / cpu,
                more_peak / peak
            );
        }
    }
}
