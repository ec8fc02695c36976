//! The marks in a panel of bars, and their key.

use super::{Bar, Bars, Row};
use crate::render::{figure::kit::*, format::plural};

/// How a value is drawn.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    Bar,
    Dot,
    Bound(Bound),
}

impl Form {
    /// None for a true zero on a log axis, which has no place there.
    fn of(measure: Measure, axis: &Axis) -> Option<Self> {
        match (measure.bound(), axis.scale == Scale::Log, measure.value > 0.0) {
            (Some(bound), ..) => Some(Self::Bound(bound)),
            (None, false, true) => Some(Self::Bar),
            (None, true, false) => None,
            _ => Some(Self::Dot),
        }
    }

    /// Draws from the left of `area` to the value at its right.
    fn draw(self, canvas: &mut Canvas, area: Area, paint: Paint) {
        let y = area.centre().1;
        match self {
            Self::Bar => {
                canvas.fill(Area { right: area.right.max(area.left + 2.0), ..area }, paint)
            }
            Self::Dot => canvas.disc((area.right, y), 5.0, paint.ink),
            Self::Bound(Bound::AtLeast) => canvas.pointer((area.right, y), (1.0, 0.0), paint.ink),
            Self::Bound(Bound::Under) => {
                canvas.pointer((area.right.max(area.left + POINTER), y), (-1.0, 0.0), paint.ink);
            }
        }
    }
}

impl Bars {
    pub(super) fn key(&self, rows: &[Row], shown: &[usize]) -> Key {
        let (mut key, mut seen) = (Key::default(), Vec::new());
        let measures = || rows.iter().filter_map(|row| Some((row.bar.ink, row.bar.values[0]?)));
        for ((ink, meaning), measure) in measures() {
            if let Some(form) =
                Form::of(measure, &self.panels[0]).filter(|&form| !seen.contains(&(ink, form)))
            {
                seen.push((ink, form));
                let (reach, remark) = match form {
                    Form::Bar => (8.0, ""),
                    Form::Dot => (0.0, ""),
                    Form::Bound(Bound::Under) => (4.0, " (upper bound)"),
                    Form::Bound(Bound::AtLeast) => (-4.0, " (lower bound)"),
                };
                key.add(format!("{meaning}{remark}"), move |canvas, (x, y)| {
                    form.draw(
                        canvas,
                        Area::new((x - 8.0, x + reach), (y - 5.5, y + 5.5)),
                        ink.into(),
                    );
                });
            }
        }
        if measures().any(|(_, measure)| measure.has_interval()) {
            key.add(INTERVAL, |canvas, (x, y)| whisker(canvas, x - 8.0, x + 8.0, y));
        }
        let mut hidden = self.rows.iter().enumerate().filter(|(index, _)| !shown.contains(index));
        if shown.len() < self.rows.len() {
            let more = plural((self.rows.len() - shown.len()) as u64, "more row");
            let is_quiet = hidden.all(|(_, row)| row.interest() == 0.0);
            let remark = if is_quiet { ", with no failures" } else { "" };
            key.add_text(format!("The data file has {more}{remark}."));
        }
        key
    }

    pub(super) fn written(&self, row: &Bar, panel: usize) -> String {
        let axis = &self.panels[panel];
        match row.values[panel] {
            None => "–".into(),
            Some(measure) if Form::of(measure, axis).is_none() => "exactly 0%".into(),
            Some(measure) => axis.unit.write_measure(measure),
        }
    }

    /// Draws one panel, with each row's bar centred on its `y` and twice `half` thick.
    pub(super) fn draw_panel(
        &self,
        canvas: &mut Canvas,
        panel: usize,
        area: Area,
        rows: &[(&Bar, f64)],
        half: f64,
    ) {
        let axis = &self.panels[panel];
        let font = if panel == 0 { Font::LABEL.bold() } else { Font::LABEL };
        let measures = || rows.iter().filter_map(|(row, _)| row.values[panel]);
        let mut fitted = axis.fit_measures(measures(), (area.width() / 80.0).clamp(2.0, 5.0));
        if panel > 0 && measures().all(|measure| measure.value == 0.0) {
            fitted.ticks.truncate(1);
        }
        // The longest axis that leaves each value room after its bar.
        let lengths = rows.iter().filter_map(|(row, _)| {
            let room = area.width() - font.width(&self.written(row, panel)) - 13.0;
            Some(room.max(1.0) / fitted.share(row.values[panel]?.high))
        });
        let length = lengths.fold(area.width() - 18.0, f64::min);
        let grid = Grid::for_bars(canvas, Area { right: area.left + length, ..area }, &fitted);

        for &(row, y) in rows {
            let mut end = area.left;
            let measure = row.values[panel].filter(|measure| panel == 0 || measure.value > 0.0);
            if let Some((measure, form)) = measure.and_then(|it| Some((it, Form::of(it, axis)?))) {
                let [low, place, high] =
                    [measure.low, measure.place(), measure.high].map(|it| grid.x(it));
                let paint = if panel == 0 { row.ink.0.into() } else { Ink::Muted.faded(0.45) };
                if measure.bound().is_some() {
                    canvas.line([(low, y), (high, y)], Pen::new(paint, 1.25).dashed(true));
                } else if axis.scale == Scale::Log {
                    canvas.line([(area.left, y), (low, y)], Pen::new(Ink::Grid, 1.0));
                }
                form.draw(canvas, Area::new((area.left, place), (y - half, y + half)), paint);
                // A short whisker would only blot its dot.
                if measure.has_interval() && (form == Form::Bar || high - low > 10.0) {
                    whisker(canvas, low, high, y);
                }
                end = high.max(match form {
                    Form::Bar => place,
                    Form::Dot => place + 5.0,
                    Form::Bound(Bound::Under) => area.left + POINTER,
                    Form::Bound(Bound::AtLeast) => place + POINTER,
                });
            }
            let text = font.elide(&self.written(row, panel), area.right - end - 7.0);
            canvas.fill(
                Area::new((end + 4.0, end + 10.0 + font.width(&text)), (y - 9.0, y + 9.0)),
                Ink::Paper,
            );
            canvas.text(&text, (end + 7.0, y), Align::Left, font);
        }
    }
}

fn whisker(canvas: &mut Canvas, low: f64, high: f64, y: f64) {
    let cap = |x| [(x, y), (x, y - 4.0), (x, y + 4.0), (x, y)];
    canvas.line([cap(low), cap(high)].concat(), Pen::new(Ink::Text, 1.25));
}
