//! Properties of every kind of chart, with names that are hard to lay out or to escape.

use super::*;

const HOSTILE: &str = "=<script>alert(\"x\")</script> & 'y'\n\u{1}\u{202E}";

/// A common rate, a rare one, one that was never seen, one that is at least tiny, and a true zero.
const RARE: [Measure; 5] = [
    Measure { value: 0.3, low: 0.29, high: 0.31 },
    Measure { value: 0.002, low: 0.001, high: 0.003 },
    Measure { value: 0.0, low: 0.0, high: 1e-4 },
    Measure { value: 1e-12, low: 1e-12, high: 1e-4 },
    Measure { value: 0.0, low: 0.0, high: 0.0 },
];

fn rare_curve(name: &str) -> Plot {
    let points = (1..).zip(RARE).map(|(x, rate)| Point::new(f64::from(x), rate));
    let series = vec![Series::new(name, points.collect())];
    Plot::new(Axis::new("Step", Unit::Count), Axis::for_rates("Rate", RARE), series)
}

fn labels(chart: impl Draw + 'static) -> Vec<kit::Label> {
    Figure::new("", "", chart).lay_out(&Style::default()).canvas.labels
}

fn names() -> [String; 5] {
    [
        "sleeps".into(),
        "net.sf.marineapi.nmea.parser.SentenceFactoryTest::testRegisterInvalidParserWithAlt".into(),
        "W".repeat(80),
        "注册表在测试之间共享".repeat(8),
        HOSTILE.into(),
    ]
}

/// One figure of each kind, in which every name starts with `name`.
fn gallery(name: &str) -> Vec<Figure> {
    let named = |index: usize| format!("{name}_{index}");
    let rate = |index: usize| {
        let value = (index % 5) as f64 / 4.0;
        Measure { value, low: value * 0.95, high: value * 0.98 + 0.02 }
    };
    let share = || Axis::new("Failure rate", Unit::Share);
    let time = || Axis::new(name, Unit::Seconds);
    let bar = |index| Bar {
        label: named(index),
        note: if index == 1 { named(index) } else { String::new() },
        ink: (Ink::series(index), "fails"),
        values: vec![(index != 3).then(|| rate(index)), Some((index as f64 * 0.004).into())],
    };
    let series = |index: usize, count: usize| {
        let point = |step: usize| {
            Point::new(
                (step + 1 + index / 3 * usize::from(count == 1)) as f64 * 1e-3,
                rate(step * index / 6 + index),
            )
        };
        Series::new(named(index), (0..count).map(point).collect())
    };
    let lane = |kind, index: usize, activity, mark| Lane {
        kind,
        name: named(index),
        verdict: (kind == LaneKind::Test).then(|| ("failed".into(), Ink::Red)),
        stretches: vec![Stretch { from: index, to: index + 3, activity }],
        marks: vec![Mark { step: index + 2, kind: mark, label: named(index) }],
    };
    let node = |index| Node {
        name: named(index),
        alike: Vec::new(),
        note: "victim".into(),
        ink: (Ink::series(index), "can fail"),
    };
    let link = |(from, to): (usize, usize)| Link {
        from: vec![from],
        to: vec![to],
        verb: "pollutes".into(),
        through: name.into(),
        ink: Ink::Red,
        dashed: from == 1,
    };
    let charts: [Box<dyn Draw>; 9] = [
        Box::new(Bars {
            subject: "Test".into(),
            panels: vec![share(), time()],
            rows: (0..5).map(bar).collect(),
            total: None,
            may_omit: false,
        }),
        Box::new(Bars {
            subject: "Test".into(),
            panels: vec![Axis::for_rates("Failure rate", RARE)],
            rows: (0..20)
                .map(|index| Bar { values: vec![Some(RARE[index % 5])], ..bar(index) })
                .collect(),
            total: Some(Bar { values: vec![Some(RARE[0])], ..bar(20) }),
            may_omit: true,
        }),
        Box::new(rare_curve(name)),
        Box::new(Strips {
            tests: 128,
            marked: vec![(3, named(0), Ink::Text), (120, named(1), Ink::Muted)],
            rows: (0..30)
                .map(|row| Strip { ran: vec![0..2, row + 3..90], failed: Some(row % 3 == 0) })
                .collect(),
        }),
        Box::new(Plot::new(time(), share(), (0..6).map(|index| series(index, 7)).collect())),
        Box::new(Plot::new(
            time().scaled(Scale::Log),
            share(),
            (0..9).map(|index| series(index, 1)).collect(),
        )),
        Box::new(HeatMap {
            column_title: name.into(),
            columns: (0..7).map(named).collect(),
            row_title: name.into(),
            rows: (0..4).map(named).collect(),
            value: share(),
            cells: (0..28).map(|index| (index != 9).then(|| rate(index))).collect(),
        }),
        Box::new(Timeline {
            cursor: None,
            seconds: vec![0.0, 0.0, 0.0, 0.001, 0.004, 0.004, 0.009],
            lanes: vec![
                lane(LaneKind::Test, 0, Activity::Working, MarkKind::Cause),
                lane(LaneKind::Task, 1, Activity::Sleeping, MarkKind::Write),
                lane(LaneKind::Test, 2, Activity::Paused, MarkKind::Read),
                lane(LaneKind::Test, 3, Activity::Waiting, MarkKind::Failure),
            ],
            arrows: vec![[(0, 2), (3, 5)]],
        }),
        Box::new(Network {
            nodes: (0..5).map(node).collect(),
            links: [(0, 2), (1, 2), (0, 3), (3, 3)].map(link).into(),
            meanings: ["affects", "would affect"],
        }),
    ];
    charts
        .map(|chart| Figure {
            title: format!("{name} fails"),
            subtitle: "10,000 runs".into(),
            chart,
        })
        .into()
}

#[test]
fn no_text_is_clipped_or_overlaps_at_any_size() {
    let sizes = [
        None,
        Some((360, None)),
        Some((500, None)),
        Some((1920, Some(1080))),
        Some((600, Some(200))),
    ];
    for name in names() {
        for (kind, figure) in gallery(&name).iter().enumerate() {
            for size in sizes {
                let drawing = figure.lay_out(&Style { size, ..Style::default() });
                let labels = &drawing.canvas.labels;
                for (index, label) in labels.iter().enumerate() {
                    assert!(drawing.view.holds(label.area()), "{kind} {size:?}: {label:?}");
                    let hit =
                        labels[..index].iter().find(|other| other.area().overlaps(label.area()));
                    assert!(hit.is_none(), "{kind} {size:?}: {label:?} on {hit:?}");
                }
            }
        }
    }
}

#[test]
fn a_bound_is_drawn_at_its_level_on_a_log_axis() {
    let canvas = Figure::new("", "", rare_curve("t")).lay_out(&Style::default()).canvas;
    let level = |text| canvas.labels.iter().find(|label| label.text == text).unwrap().at.1;
    let (floor, top) = (level("1 in a trillion"), level("always"));
    // A bound's triangle is the only polygon that is hollow, and its first corner is on the flat side.
    let hollow =
        canvas.shapes.lines().filter(|it| it.starts_with("<polygon") && it.contains("#FFFFFF"));
    let decades = hollow.take(2).map(|shape| {
        let y: f64 = shape.split([',', ' ']).nth(2).unwrap().parse().unwrap();
        (120.0 * (y / 4.0 - top) / (floor - top)).round() / 10.0
    });
    assert_eq!(decades.collect::<Vec<_>>(), [4.0, 12.0]);
    for remark in ["none seen: under 0.010%", "at least this", "95% interval", "Exact zeros"] {
        assert!(canvas.labels.iter().any(|label| label.text.starts_with(remark)), "{remark}");
    }
}

#[test]
fn points_that_coincide_share_a_label() {
    let point =
        |(x, label): (f64, &str)| Point { label: Some(label.into()), ..Point::new(x, x / 10.0) };
    let points = [(1.0, "a"), (5.0, "b"), (5.0, "c"), (5.001, "d"), (9.0, "e")].map(point);
    let [x, y] = [Unit::Count, Unit::Share].map(|unit| Axis::new("", unit));
    let labels = labels(Plot::new(x, y, vec![Series::new("t", points.into())]));
    let texts = labels
        .iter()
        .map(|label| &*label.text)
        .filter(|it| it.starts_with(['a', 'b', 'c', 'd', 'e']));
    assert_eq!(texts.collect::<Vec<_>>(), ["a", "b to d", "e"]);
}

#[test]
fn names_stay_text_in_svg_and_csv() {
    for figure in gallery(HOSTILE) {
        let svg = figure.to_svg(&Style::default());
        let document = resvg::usvg::roxmltree::Document::parse(&svg).unwrap();
        let plain = ["svg", "title", "desc", "rect", "circle", "polygon", "polyline", "text"];
        for element in document.descendants().filter(|node| node.is_element()) {
            assert!(plain.contains(&element.tag_name().name()), "{element:?}");
        }
        let title = document.descendants().find(|node| node.has_tag_name("title")).unwrap();
        assert_eq!(
            title.text(),
            Some(r#"=<script>alert("x")</script> & 'y'\n\u{1}\u{202e} fails"#)
        );

        let csv = figure.to_csv();
        let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(&csv[..]);
        let records: Vec<_> = reader.records().map(Result::unwrap).collect();
        assert!(records.iter().flatten().all(|field| !field.starts_with('=')));
        let name = crate::render::format::inert(HOSTILE);
        let has_name = records.iter().flatten().any(|field| field.contains(&*name));
        assert!(has_name || records[0].as_slice().starts_with("probe"));
    }
}

#[test]
fn a_png_has_the_chosen_size_and_never_shows_boxes() {
    let style = Style { size: Some((300, Some(200))), ..Style::default() };
    let png = gallery("проверка_δοκιμή")[0].to_png(&style, None).unwrap();
    let image = resvg::tiny_skia::Pixmap::decode_png(&png).unwrap();
    assert_eq!((image.width(), image.height()), (300, 200));

    let chinese = &gallery("测试")[0];
    assert_eq!(chinese.to_png(&style, None), Err(PngError::MissingGlyphs("测试".into())));
    assert_eq!(chinese.to_png(&style, Some(b"no font")), Err(PngError::BadFont));
}
