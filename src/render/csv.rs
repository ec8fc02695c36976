//! Tables as CSV that a spreadsheet can open safely.

use super::format;

/// One value in a [`Table`].
#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    /// Text, which stays text in a spreadsheet.
    Text(String),
    /// A number, written in full.
    Number(f64),
    /// No value.
    Empty,
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<f64> for Cell {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Empty, Into::into)
    }
}

/// Rows of cells under named columns.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    /// The header.
    pub columns: Vec<String>,
    /// The rows, each as long as the header.
    pub rows: Vec<Vec<Cell>>,
}

impl Table {
    /// The table as CSV. Text that a spreadsheet would run as a formula gets a leading `'`, and
    /// control characters are spelt out.
    pub fn to_csv(&self) -> Vec<u8> {
        const INFALLIBLE: &str = "rows are as long as the header, and memory takes any write";
        let mut writer = csv::Writer::from_writer(Vec::new());
        let header = self.columns.iter().map(|name| inert(name));
        writer.write_record(header).expect(INFALLIBLE);
        for row in &self.rows {
            let fields = row.iter().map(|cell| match cell {
                Cell::Text(text) => inert(text),
                Cell::Number(number) => number.to_string(),
                Cell::Empty => String::new(),
            });
            writer.write_record(fields).expect(INFALLIBLE);
        }
        writer.into_inner().expect(INFALLIBLE)
    }
}

fn inert(text: &str) -> String {
    let text = format::inert(text);
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']);
    format!("{}{text}", if is_formula { "'" } else { "" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_become_text_and_negative_numbers_stay_numbers() {
        let table = Table {
            columns: vec!["=name".into(), "value".into()],
            rows: vec![
                vec!["=SUM(A1)".into(), (-1.5).into()],
                vec![" @x,\"y\"\nz".into(), Cell::Empty],
            ],
        };
        let expected = "'=name,value\n'=SUM(A1),-1.5\n\"' @x,\"\"y\"\"\\nz\",\n";
        assert_eq!(String::from_utf8(table.to_csv()).unwrap(), expected);
    }
}
