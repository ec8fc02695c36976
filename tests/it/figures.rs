//! `--plot`, `sweep` and `compare`, as a user runs them.

use crate::support::flakesim;
use flakesim::{
    estimate::Sampling,
    lab::{
        Options,
        compare::Comparison,
        graph::Dependencies,
        replay::Replay,
        run::{Chart, Run},
    },
    render::figure::Style,
    scenario::{Input, LESSONS},
    sim::Seed,
};
use resvg::usvg::roxmltree;
use std::fs;
use tempfile::tempdir;

/// Runs a command whose words hold no spaces, then `rest`.
fn run(command: &str, rest: &[&str]) -> crate::support::Ran {
    flakesim(command.split(' ').chain(rest.iter().copied()))
}

/// The title of the figure that `command` draws, and the figure's data.
fn plotted(command: &str) -> (String, String) {
    let folder = tempdir().unwrap();
    let path = folder.path().join("figure.svg");
    let ran = run(command, &["--plot", path.to_str().unwrap()]);
    assert_eq!(ran.status, 0, "{}", ran.stderr);
    let svg = fs::read_to_string(&path).unwrap();
    let svg = roxmltree::Document::parse(&svg).unwrap();
    let title = svg.descendants().find(|node| node.has_tag_name("title"));
    let data = fs::read_to_string(path.with_extension("csv")).unwrap();
    (title.unwrap().text().unwrap().to_owned(), data)
}

#[test]
fn check_notices_a_missing_or_changed_file_and_writes_nothing() {
    for name in ["rates.svg", "rates.png"] {
        let folder = tempdir().unwrap();
        let path = folder.path().join(name);
        let plot = |extra: &[&str]| {
            run("run sleep-vs-poll --runs 200 --plot", &[&[path.to_str().unwrap()], extra].concat())
                .status
        };
        assert_eq!((plot(&["--check"]), path.exists()), (1, false));
        assert_eq!(plot(&["--jobs", "1"]), 0);
        assert_eq!(plot(&["--check", "--jobs", "3"]), 0);
        assert_eq!(plot(&["--check", "--theme", "dark"]), 1);
        fs::write(path.with_extension("csv"), "edited").unwrap();
        assert_eq!(plot(&["--check"]), 1);
        assert_eq!(fs::read(path.with_extension("csv")).unwrap(), b"edited");
    }
}

#[test]
fn the_data_tells_a_lower_bound_from_a_rate() {
    let job = "sleep-vs-poll --set params.job=exponential(5ms) --show sleeps --rare";
    let (_, data) = plotted(&format!("sweep {job} --over params.pause=5ms,100ms"));
    let bounds: Vec<_> = data.lines().skip(1).map(|row| row.ends_with(",at least")).collect();
    assert_eq!(bounds, [false, true], "{data}");
    let (_, data) = plotted(&format!("run {job} --set params.pause=100ms"));
    assert!(data.lines().nth(1).unwrap().ends_with(",at least"), "{data}");
}

#[test]
fn a_timeline_names_the_guilty_write() {
    let (title, data) = plotted("replay shared-registry --order reverse");
    assert_eq!(title, "first_registration failed after another_registration changed registry");
    assert!(data.contains("another_registration,cause,registry = 1,0,0"));

    let (title, _) = plotted("replay sleep-vs-poll --set params.job=7ms");
    assert_eq!(title, "sleeps failed: its task wrote done 3ms too late");
}

#[test]
fn a_graph_folds_tests_that_stand_alike() {
    let folder = tempdir().unwrap();
    let file = folder.path().join("many.toml");
    let scenario = "resources.registry = 0\ntests.first_registration = 'expect registry == 0'\n\
                    tests.other = { copies = 30, steps = 'write registry = 1' }";
    fs::write(&file, scenario).unwrap();
    let (title, data) = plotted(&format!("graph {}", file.display()));
    assert_eq!(title, "30 tests can break first_registration through registry");
    let rows = |kind| data.lines().filter(|line| line.starts_with(kind)).count();
    assert_eq!([rows("node,"), rows("alike,"), rows("pollutes,")], [2, 29, 1]);
}

#[test]
fn each_point_of_a_sweep_is_what_run_gives() {
    let sweep = run("sweep sleep-vs-poll --variant busy_ci --runs 300 --seed 5 --json --over params.pause=2ms..6ms:2ms --over runner.load=1,1.5", &[]).json();
    let points = sweep["points"].as_array().unwrap();
    assert_eq!(points.len(), 6);
    for point in points {
        let settings = point["set"].as_object().unwrap().iter();
        let settings: Vec<String> = settings
            .map(|(key, value)| format!("--set={key}={}", value.as_str().unwrap()))
            .collect();
        let alone = run(
            "run sleep-vs-poll --variant busy_ci --runs 300 --seed 5 --json",
            &[&settings[0], &settings[1]],
        )
        .json();
        for field in ["rate", "low", "high", "first_seed", "mean_seconds"] {
            assert_eq!(point["tests"][0][field], alone["tests"][0][field]);
            assert_eq!(point["suite"][field], alone["suite"][field]);
        }
    }
}

#[test]
fn a_sweep_follows_the_closed_form_and_never_rises_by_luck() {
    let sweep = run("sweep sleep-vs-poll --json --over params.pause=500us..7500us:1ms", &[]).json();
    let rates = sweep["points"].as_array().unwrap().iter();
    let rates: Vec<f64> = rates.map(|point| point["suite"]["rate"].as_f64().unwrap()).collect();
    for (whole_ms, rate) in (0..).zip(&rates) {
        // Jobs take 1 to 7 ms. Four standard errors of 10,000 runs are at most 0.02.
        assert!((rate - f64::from(7 - whole_ms) / 7.0).abs() < 0.02);
    }
    let (_, data) = plotted("sweep proving-a-fix --runs 50 --over params.pause=50ms..99ms:1ms");
    let rates =
        data.lines().skip(1).map(|line| -line.split(',').nth(2).unwrap().parse::<f64>().unwrap());
    assert!(rates.is_sorted());
}

#[test]
fn a_bad_sweep_is_refused_with_its_cause() {
    for (over, cause) in [
        ("params.pause=1ms..1h:1ns", "limit"),
        ("params.pause=1ms..101ms:1ms --over runner.count=1..100", "limit"),
        ("params.puase=1ms,2ms", "did you mean"),
        ("params.pause=1ms --over params.pause=2ms", "twice"),
        ("runner.threads=0..2", "threads"),
    ] {
        let ran = run(&format!("sweep sleep-vs-poll --over {over}"), &[]);
        assert!(ran.status == 2 && ran.stderr.contains(cause), "{ran:?}");
    }
}

#[test]
fn compare_tells_a_fix_from_a_cover_up_and_counts_the_green_runs() {
    let comparison = run(
        "compare sleep-vs-poll --variant tempting --variant busy_ci --variant fixed --json",
        &[],
    )
    .json();
    let effects = comparison["variants"]
        .as_array()
        .unwrap()
        .iter()
        .map(|each| each["effect"].as_str().unwrap());
    assert_eq!(effects.collect::<Vec<_>>(), ["original", "hides", "higher", "fixes"]);

    let comparison =
        run("compare proving-a-fix --variant tempting --runs 100000 --json", &[]).json();
    // Both rates are sampled, and 17% lies within noise of the step from 17 runs to 16.
    let holds = |green: &serde_json::Value, runs| {
        (green["low"].as_u64()..=green["high"].as_u64()).contains(&Some(runs))
    };
    assert!(holds(&comparison["green_runs"], 17));
    assert!(holds(&comparison["variants"][1]["green_runs"], 299));
}

#[test]
fn green_runs_are_exact_where_the_rate_is() {
    let folder = tempdir().unwrap();
    let file = folder.path().join("coin.toml");
    let scenario =
        "params.p = 0.17\ntests.t = 'expect not chance(p)'\nvariants.rare.params.p = 0.01";
    fs::write(&file, scenario).unwrap();
    let comparison = run("compare --json", &[file.to_str().unwrap()]).json();
    let runs = |variant: usize| comparison["variants"][variant]["green_runs"]["runs"].as_u64();
    assert_eq!([runs(0), runs(1)], [Some(17), Some(299)]);
}

#[test]
fn a_fix_is_proved_against_the_rarest_flake() {
    let folder = tempdir().unwrap();
    let file = folder.path().join("coins.toml");
    let scenario = "tests.often = 'expect chance(50%)'\ntests.seldom = 'expect chance(99%)'\n\
        variants.half.tests.often = 'work 1ms'";
    fs::write(&file, scenario).unwrap();
    let comparison = run("compare --json", &[file.to_str().unwrap()]).json();
    // 299 for a 1% flake. Five standard errors of its rate span 0.5% to 1.5%.
    assert!((199..=598).contains(&comparison["green_runs"]["runs"].as_u64().unwrap()));
}

/// The SVG that `command` draws.
fn drawn(command: &str) -> String {
    let folder = tempdir().unwrap();
    let path = folder.path().join("figure.svg");
    let ran = run(command, &["--plot", path.to_str().unwrap()]);
    assert_eq!(ran.status, 0, "{}", ran.stderr);
    fs::read_to_string(&path).unwrap()
}

/// The size of the smallest text, as a share of the figure's width.
fn smallest_text(svg: &str) -> f64 {
    let svg = roxmltree::Document::parse(svg).unwrap();
    let width = svg.root_element().attribute("viewBox").unwrap().split(' ').nth(2).unwrap();
    let sizes = svg.descendants().filter_map(|node| node.attribute("font-size")?.parse().ok());
    sizes.fold(f64::MAX, f64::min) / width.parse::<f64>().unwrap()
}

#[test]
fn the_scale_is_logarithmic_where_a_rate_would_look_like_zero() {
    let is_log = |command: &str| drawn(command).contains("Failure rate (log scale)");
    let sweep = "sweep sleep-vs-poll --variant busy_ci --over params.pause=8ms,16ms";
    assert!(!is_log(sweep) && is_log(&format!("{sweep} --scale log")));
    let longer = format!("{sweep},32ms,64ms");
    assert!(is_log(&longer) && !is_log(&format!("{longer} --scale linear")));

    let folder = tempdir().unwrap();
    let path = folder.path().join("graph.svg");
    let ran = run("graph shared-registry --scale log --plot", &[path.to_str().unwrap()]);
    assert!(ran.status == 2 && ran.stderr.contains("no axis of rates") && !path.exists());
}

#[test]
fn a_rates_chart_has_the_suite_and_calls_only_a_true_zero_zero() {
    let (_, data) = plotted("run polluter-and-cleaner --exact");
    assert_eq!(data.lines().last(), Some("whole suite,0.25,0.25,0.25,"));
    let count = |command, text: &str| drawn(command).matches(&format!(">{text}</text>")).count();
    // Three tests never fail, and a linear axis starts at 0%.
    assert_eq!(count("run polluter-and-cleaner --exact", "0%"), 4);
    assert_eq!(count("run polluter-and-cleaner", "0%"), 1);
    assert_eq!(count("run polluter-and-cleaner", "under 0.037%"), 3);
}

#[test]
fn every_lesson_has_text_of_18_points_on_a_slide_and_12_pixels_on_a_phone() {
    let options = Options::from(Sampling { runs: 200, seed: Seed(0) });
    for lesson in LESSONS {
        let input = || Input::lesson(lesson.name).unwrap();
        let run = Run::sampled(input(), &options).unwrap();
        let figures = [
            run.figure(Chart::Rates),
            run.figure(Chart::Chance),
            Replay::of(input(), run.first_seed().unwrap_or_default(), &[]).unwrap().figure(),
            Dependencies::of(input(), &options).unwrap().figure(),
            Comparison::of(input(), &options).unwrap().figure(),
        ];
        // A slide is 960 points wide, and a phone 390 pixels.
        let targets = [
            ((1280, Some(720)), 18.0 / 960.0),
            ((1920, Some(1080)), 18.0 / 960.0),
            ((360, None), 12.0 / 390.0),
        ];
        for (figure, (size, least)) in
            figures.iter().flat_map(|it| targets.map(|target| (it, target)))
        {
            let svg = figure.to_svg(&Style { size: Some(size), ..Style::default() });
            assert!(smallest_text(&svg) >= least, "{} at {size:?}: {}", lesson.name, figure.title);
        }
    }
}

#[test]
fn a_trace_has_the_attempts_and_an_arrow_from_the_cause() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("run.json");
    let ran = run("replay sleep-vs-poll --set params.job=7ms --trace", &[path.to_str().unwrap()]);
    assert_eq!(ran.status, 0, "{}", ran.stderr);
    let trace: serde_json::Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    let events = trace["traceEvents"].as_array().unwrap();
    let find =
        |key: &str, value: serde_json::Value| events.iter().find(|it| it[key] == value).unwrap();
    let micros = |event: &serde_json::Value, key: &str| event[key].as_f64().unwrap().round();
    assert_eq!(micros(find("name", "sleeps (failed)".into()), "dur"), 4000.0);
    // The write comes too late, and arrows run forwards in time.
    let (failure, write) = (find("flow_out", true.into()), find("flow_in", true.into()));
    assert_eq!([micros(failure, "ts"), micros(write, "ts")], [4000.0, 7000.0]);
    assert!(failure["bind_id"] == write["bind_id"] && failure["tid"] != write["tid"]);

    let scenario = folder.path().join("mine.toml");
    assert_eq!(run("replay sleep-vs-poll --trace", &[scenario.to_str().unwrap()]).status, 2);
}

/// Perfetto drops a slice that overlaps another on its track without lying inside it.
#[test]
fn the_slices_of_a_trace_nest() {
    for (lesson, seed) in LESSONS.iter().flat_map(|it| (0..5).map(move |seed| (it, seed))) {
        let replay = Replay::of(Input::lesson(lesson.name).unwrap(), Seed(seed), &[]).unwrap();
        let trace: serde_json::Value = serde_json::from_str(&replay.perfetto_trace()).unwrap();
        let slices = trace["traceEvents"].as_array().unwrap().iter().filter(|it| it["ph"] == "X");
        let slices = Vec::from_iter(slices.map(|slice| {
            let [from, took] =
                ["ts", "dur"].map(|key| (slice[key].as_f64().unwrap() * 1e3).round());
            (slice["tid"].as_u64(), from, from + took)
        }));
        assert!(slices.len() > replay.trace.results.executions.len());
        for a in &slices {
            let crosses = |b: &&(_, f64, f64)| a.0 == b.0 && a.1 < b.1 && b.1 < a.2 && a.2 < b.2;
            assert_eq!(slices.iter().find(crosses), None, "{}, seed {seed}", lesson.name);
        }
    }
}
