//! `report`: its pages, and the care that it takes of the folder.

use crate::support::{Ran, files_in, flakesim};
use resvg::usvg::roxmltree;
use std::{fs, path::Path};
use tempfile::tempdir;

fn report(out: &Path, arguments: &[&str]) -> Ran {
    flakesim([&["report", "--runs", "200", "--out", out.to_str().unwrap()], arguments].concat())
}

#[test]
fn check_passes_only_on_what_the_same_command_wrote() {
    let folder = tempdir().unwrap();
    let out = &folder.path().join("site");
    assert_eq!((report(out, &["env-race", "--check"]).status, out.exists()), (1, false));
    assert_eq!(report(out, &["env-race", "--jobs", "1"]).status, 0);
    assert_eq!(report(out, &["env-race", "--check", "--jobs", "3"]).status, 0);
    assert_eq!(report(out, &["env-race", "--check", "--seed", "1"]).status, 1);

    fs::write(out.join("env-race/rates.svg"), "edited").unwrap();
    let ran = report(out, &["env-race", "--check"]);
    assert!(ran.status == 1 && ran.stderr.lines().count() == 1 && ran.stderr.contains("rates.svg"));
}

#[test]
fn only_its_own_files_are_replaced_or_removed() {
    let folder = tempdir().unwrap();
    let out = folder.path();
    fs::write(out.join("index.md"), "mine").unwrap();
    assert_eq!(report(out, &["env-race"]).status, 2);
    assert_eq!(fs::read_dir(out).unwrap().count(), 1);

    fs::rename(out.join("index.md"), out.join("notes.md")).unwrap();
    assert_eq!(report(out, &["env-race", "deadlock"]).status, 0);
    fs::write(out.join("env-race/index.md"), "edited").unwrap();
    assert_eq!(report(out, &["sleep-vs-poll", "no-such-lesson"]).status, 2);
    assert!(!out.join("sleep-vs-poll").exists());

    assert_eq!(report(out, &["sleep-vs-poll"]).status, 0);
    assert!(!out.join("deadlock").exists());
    assert_eq!(fs::read_dir(out.join("env-race")).unwrap().count(), 1);
    assert_eq!(fs::read(out.join("notes.md")).unwrap(), b"mine");
}

#[test]
fn a_page_states_the_cause_and_shows_the_cure() {
    let folder = tempdir().unwrap();
    assert_eq!(report(folder.path(), &["proving-a-fix"]).status, 0);
    let page = fs::read_to_string(folder.path().join("proving-a-fix/index.md")).unwrap();
    let section = |title| page.split("\n## ").find(|it| it.starts_with(title)).unwrap();
    let cause = section("What is to blame").split("<details>").next().unwrap();
    assert!(cause.contains("can come too late"), "{cause}");
    assert!(section("The cure").contains("-sleep pause\n+wait indexed timeout 30s"), "{page}");
}

#[test]
fn names_stay_text_in_every_file() {
    const NAME: &str = r#""=<script>alert(\"x\")</script> & 'y'\n# [z](u) ```""#;
    let folder = tempdir().unwrap();
    let (file, out) = (folder.path().join("a <b>.toml"), folder.path().join("site"));
    let scenario = format!(
        "title = {NAME}\nabout = {NAME}\nrunner.order = 'shuffle'\nresources.dirty = false\n\
         tests.{NAME} = 'expect not dirty \"<script>\"'\ntests.polluter = 'write dirty = true'\n\
         variants.{NAME} = {{ about = {NAME}, resources.dirty.scope = 'test' }}"
    );
    fs::write(&file, scenario).unwrap();
    let ran = report(&out, &[file.to_str().unwrap()]);
    assert_eq!(ran.status, 0, "{}", ran.stderr);

    let page = out.join("a--b-");
    for folder in [&out, &page] {
        let html = fs::read_to_string(folder.join("index.html")).unwrap();
        assert!(html.contains("&lt;script&gt;") && !html.contains("<script"));
        let markdown = fs::read_to_string(folder.join("index.md")).unwrap();
        let rendered = pulldown_cmark::Parser::new(&markdown);
        let is_injected = |event: &pulldown_cmark::Event| match event {
            pulldown_cmark::Event::Html(html) | pulldown_cmark::Event::InlineHtml(html) => {
                html.contains("script")
            }
            pulldown_cmark::Event::Start(pulldown_cmark::Tag::Link { dest_url, .. }) => {
                !dest_url.ends_with("index.md")
            }
            _ => false,
        };
        assert_eq!(rendered.into_iter().find(is_injected), None);
    }
    let figures = files_in(&page, "svg");
    assert_eq!(figures.len(), 5);
    for figure in figures {
        let svg = fs::read_to_string(&figure).unwrap();
        let svg = roxmltree::Document::parse(&svg).unwrap();
        assert!(!svg.descendants().any(|node| node.has_tag_name("script")));
        let mut data = csv::Reader::from_path(figure.with_extension("csv")).unwrap();
        let records: Vec<_> = data.records().map(Result::unwrap).collect();
        assert!(records.iter().flatten().any(|field| field.starts_with("'=<script>")));
        assert!(!records.iter().flatten().any(|field| field.starts_with('=')));
    }
}

#[test]
fn the_command_under_each_figure_draws_that_figure() {
    let folder = tempdir().unwrap();
    assert_eq!(report(folder.path(), &["env-race", "--seed", "3", "--threads", "3"]).status, 0);
    let page = folder.path().join("env-race");
    let markdown = fs::read_to_string(page.join("index.md")).unwrap();
    let commands: Vec<_> = markdown.lines().filter(|line| line.contains(" --plot ")).collect();
    assert_eq!(commands.len(), 5);
    for command in commands {
        let mut words = shlex::split(command).unwrap();
        let file = page.join(words.pop().unwrap());
        words.extend([file.to_str().unwrap().into(), "--check".into()]);
        assert_eq!(flakesim(&words[1..]).status, 0, "{command}");
    }
}

#[test]
fn a_fault_that_only_an_experiment_meets_comes_with_its_command() {
    let folder = tempdir().unwrap();
    let file = folder.path().join("divide.toml");
    fs::write(&file, "resources.d = 0\n[tests]\np = 'write d = 1'\nv = 'expect 4 % d == 0'")
        .unwrap();
    let (file, out) = (file.to_str().unwrap(), folder.path().join("site"));
    let ran = report(&out, &[file]);
    assert!(ran.stderr.contains("in the run: flakesim replay"), "{}", ran.stderr);
    assert_eq!(ran, flakesim(["diagnose", file]));
}

#[test]
fn a_page_warns_of_an_unfair_shuffle_as_run_does() {
    let folder = tempfile::tempdir().unwrap();
    let [file, out] = ["s.toml", "site"].map(|name| folder.path().join(name).display().to_string());
    // Vitest reaches only two of the eight orders of these four tests.
    let scenario = "runner = { profile = 'vitest', order = 'shuffle' }\nresources.last = 0\n[tests]\n\
        'f::A::x' = 'write last = 1'\n'f::A::y' = 'write last = 2'\n\
        'f::B::x' = 'expect last != 1; write last = 3'\n'f::B::y' = 'write last = 4'";
    std::fs::write(&file, scenario).unwrap();
    let warning = "shuffle does not give every order the same chance";
    assert!(flakesim(["run", &file]).stdout.contains(warning));
    assert_eq!(flakesim(["report", &file, "--out", &out]).status, 0);
    for page in ["index.html", "index.md"] {
        assert!(std::fs::read_to_string(format!("{out}/s/{page}")).unwrap().contains(warning));
    }
}

#[test]
fn a_page_links_to_the_lab_only_when_asked() {
    let out = tempfile::tempdir().unwrap();
    let page = |name: &str| fs::read_to_string(out.path().join("shared-registry").join(name));
    report(out.path(), &["shared-registry"]);
    assert!(!page("index.html").unwrap().contains("lab.html"));
    report(out.path(), &["shared-registry", "--link-lab"]);
    for name in ["index.html", "index.md"] {
        assert!(page(name).unwrap().contains("../lab.html#lesson=shared-registry"));
    }
}
