//! Properties of every kind of chart, with names that are hard to lay out or to escape.

use super::*;

const HOSTILE: &str = "=<script>alert(\"x\")</script> & 'y'\n\u{1}\u{202E}";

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
        ink: Ink::series(index),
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
        ink: Ink::series(index),
    };
    let link = |(from, to): (usize, usize)| Link {
        from: vec![from],
        to: vec![to],
        verb: "pollutes".into(),
        through: name.into(),
        ink: Ink::Red,
        dashed: from == 1,
    };
    let charts: [Box<dyn Draw>; 6] = [
        Box::new(Bars {
            subject: "Test".into(),
            panels: vec![share(), time()],
            rows: (0..5).map(bar).collect(),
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
    let sizes = [None, Some((400, None)), Some((1920, Some(1080))), Some((600, Some(200)))];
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
        assert!(
            records
                .iter()
                .flatten()
                .any(|field| field.contains(&*crate::render::format::inert(HOSTILE)))
        );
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
