//! Tables of numbers as NumPy, pandas, MATLAB and spreadsheets save them.

use super::{Array, Fallible};
use crate::units::counted;
use num_complex::Complex64;
use std::collections::BTreeMap;

/// In order of preference. A space stands for any run of white space.
const SEPARATORS: [char; 5] = [';', '\t', ',', '|', ' '];
const MAX_CELLS: usize = 1 << 29;

/// A rectangle of numbers, without its title, header and row numbers.
#[derive(Debug, Default)]
pub struct Table {
    /// Empty where there is none.
    pub header: Vec<String>,
    pub columns: usize,
    /// In row order; NaN where a cell is one of `words`.
    pub values: Vec<f64>,
    /// As far as the last complex cell.
    imaginary: Vec<f64>,
    /// The cells of a labelled table that hold text, by their index into `values`.
    pub words: BTreeMap<usize, String>,
}

impl Table {
    /// Parses UTF-8, or what a byte-order mark announces. In a `labelled` table the first or
    /// the last column may hold text.
    pub fn parse(bytes: &[u8], labelled: bool) -> Fallible<Self> {
        let text = encoding_rs::UTF_8.decode(bytes).0;
        let lines = || content_lines(&text);
        let typical = lines().nth(lines().count() / 2).ok_or(NO_NUMBERS)?.1;
        let separator = separator(typical);
        // Data may begin in column B of a spreadsheet.
        let blank = |line: &str| cells(line, separator).take_while(|cell| cell.is_empty()).count();
        let margin = lines().map(|(_, line)| (line, blank(line))).filter(|(line, _)| {
            cells(line, separator).filter(|cell| !cell.is_empty()).nth(1).is_some()
        });
        let margin = margin.map(|(_, blank)| blank).min().unwrap_or(0);
        let row = |line| {
            let mut row: Vec<&str> = cells(line, separator).skip(margin).collect();
            row.truncate(row.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1));
            row
        };
        let mut rows = lines().map(|(number, line)| (number, row(line))).peekable();
        let mut table = Self { columns: row(typical).len(), ..Self::default() };
        let mut marks = DecimalMarks::default();
        while let Some((line, row)) = rows.next() {
            if table.values.is_empty() {
                let next = rows.peek().map_or(&[][..], |(_, next)| next);
                if table.is_heading(&row, next, labelled) {
                    let names = row.iter().map(|&name| name.to_owned());
                    table.header =
                        if row.len() == table.columns { names.collect() } else { vec![] };
                    continue;
                }
                table.columns = row.len();
            }
            table
                .push(&row, labelled, line, &mut marks)
                .map_err(|why| format!("line {line}{why}"))?;
        }
        marks.check()?;
        if table.values.is_empty() {
            return Err(NO_NUMBERS.into());
        }
        table.drop_row_numbers();
        table.check_column_order()?;
        Ok(table)
    }

    /// Whether a row above the numbers is a title or a header, rather than data with a mistake.
    fn is_heading(&self, row: &[&str], next: &[&str], labelled: bool) -> bool {
        let numbers = |row: &[&str]| -> Vec<f64> {
            row.iter().filter_map(|cell| number(cell)).map(|value| value.re).collect()
        };
        let values = numbers(row);
        let words = row.len() - values.len();
        // pandas heads columns 0, 1, 2; a ramp of levels goes on counting in the next row.
        let numbered = values.len() > 2 && counts_up(&values) && values[0] <= 1.0;
        let is_label = |cell: Option<&&str>| cell.is_some_and(|cell| number(cell).is_none());
        let labels = usize::from(labelled && (is_label(row.first()) || is_label(row.last())));
        values.is_empty()
            || (numbered && (words > 0 || values[0] == 0.0) && !counts_up(&numbers(next)))
            || (words > 0 && row.len() != self.columns)
            || (words > labels && words >= values.len())
    }

    /// An error continues the words "line N".
    fn push(
        &mut self,
        row: &[&str],
        labelled: bool,
        line: usize,
        marks: &mut DecimalMarks,
    ) -> Result<(), String> {
        if row.len() != self.columns {
            return Err(format!(
                " has {} where the rows above have {}; if the file is not cut short, \
                 make the rows equally long and remove any notes",
                counted(row.len(), "value"),
                self.columns
            ));
        }
        if self.values.len() + row.len() > MAX_CELLS {
            return Err(format!(" is past the limit of {MAX_CELLS} cells"));
        }
        for (column, &cell) in row.iter().enumerate() {
            let at_an_end = column == 0 || column + 1 == row.len();
            match number(cell) {
                Some(value) if labelled && !value.is_finite() => {
                    return Err(format!(
                        ", column {}: {cell:?} is no pixel or label; fill it in or remove the row",
                        column + 1
                    ));
                }
                Some(value) => {
                    marks.note(cell, line);
                    if value.im != 0.0 {
                        self.imaginary.resize(self.values.len(), 0.0);
                        self.imaginary.push(value.im);
                    }
                    self.values.push(value.re);
                }
                None if labelled && at_an_end && !cell.is_empty() => {
                    self.words.insert(self.values.len(), cell.to_owned());
                    self.values.push(f64::NAN);
                }
                None => {
                    let cell: String = cell.chars().take(40).collect();
                    return Err(format!(
                        ", column {}: {cell:?} is not a number; write plain numbers, without \
                         units or thousands separators",
                        column + 1
                    ));
                }
            }
        }
        Ok(())
    }

    /// Removes a first column that counts the rows under no heading, or one that says so.
    fn drop_row_numbers(&mut self) {
        let columns = self.columns;
        let heading = self.header.first().map(|name| name.to_lowercase());
        let named = matches!(heading.as_deref(), Some("" | "unnamed: 0" | "index" | "id" | "row"));
        let first: Vec<f64> = self.values.iter().copied().step_by(columns).collect();
        if !(named && columns > 1 && counts_up(&first)) {
            return;
        }
        for values in [&mut self.values, &mut self.imaginary] {
            let mut column = (0..columns).cycle();
            values.retain(|_| column.next() != Some(0));
        }
        let moved = |(index, word): (usize, String)| (index - index / columns - 1, word);
        self.words = std::mem::take(&mut self.words).into_iter().map(moved).collect();
        self.header.remove(0);
        self.columns -= 1;
    }

    /// Sorting columns by name puts pixel10 before pixel2, which would scramble the picture.
    fn check_column_order(&self) -> Result<(), String> {
        fn numbered(name: &str) -> Option<(&str, u64)> {
            let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
            Some((stem, name[stem.len()..].parse().ok()?))
        }
        let misplaced = self.header.windows(2).find(|pair| {
            numbered(&pair[0]).zip(numbered(&pair[1])).is_some_and(|(a, b)| a.0 == b.0 && a.1 > b.1)
        });
        misplaced.map_or(Ok(()), |pair| {
            Err(format!("column {:?} comes before {:?}; put them in order", pair[0], pair[1]))
        })
    }

    pub fn into_array(mut self) -> Fallible<Array> {
        let shape = [self.values.len() / self.columns, self.columns];
        let real = Array::from_values(&self.values, &shape)?;
        if self.imaginary.is_empty() {
            return Ok(real);
        }
        self.imaginary.resize(self.values.len(), 0.0);
        Ok(real.with_imaginary(Array::from_values(&self.imaginary, &shape)?))
    }
}

const NO_NUMBERS: &str = "there are no rows of numbers in it; save a table with one number in \
    each cell, without units or thousands separators, or an array with numpy.save";

fn counts_up(values: &[f64]) -> bool {
    let steps_by_one = values.windows(2).all(|pair| pair[1] == pair[0] + 1.0);
    values.first().is_some_and(|first| first.fract() == 0.0) && steps_by_one
}

/// The lines that are neither blank nor comments, with their numbers.
fn content_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let is_filler = |letter: char| {
        letter.is_whitespace() || SEPARATORS.contains(&letter) || matches!(letter, '"' | '\u{1a}')
    };
    // A row that begins with a spreadsheet's #DIV/0! or #N/A is bad data, not a comment.
    let errors = ["#DIV", "#N/A", "#NUM", "#VALUE", "#REF", "#NAME", "###,", "###;"];
    let is_comment = move |line: &str| {
        line.starts_with(['#', '%']) && !errors.iter().any(|error| line.starts_with(error))
    };
    let lines = text.split(if text.contains('\n') { '\n' } else { '\r' });
    (1..).zip(lines).filter(move |(_, line)| !line.chars().all(is_filler) && !is_comment(line))
}

fn cells(line: &str, separator: char) -> impl Iterator<Item = &str> {
    let mut quoted = false;
    let divides = move |letter: char| {
        quoted ^= letter == '"';
        !quoted && (letter == separator || (separator == ' ' && letter.is_whitespace()))
    };
    let cells = line.split(divides).filter(move |cell| separator != ' ' || !cell.is_empty());
    cells.map(|cell| cell.trim().trim_matches('"').trim())
}

/// The separator that divides `line` into the largest share of numbers.
fn separator(line: &str) -> char {
    let share = |&separator: &char| {
        let filled = cells(line, separator).filter(|cell| !cell.is_empty()).take(1000);
        let numbers: Vec<bool> = filled.map(|cell| number(cell).is_some()).collect();
        let count = numbers.iter().filter(|&&is_number| is_number).count();
        if numbers.len() > 1 { 1 + 1000 * count / numbers.len() } else { 0 }
    };
    SEPARATORS.into_iter().rev().max_by_key(share).unwrap_or(',')
}

/// A real number with either decimal mark, or a complex one as MATLAB or NumPy writes it.
fn number(cell: &str) -> Option<Complex64> {
    if let Ok(real) = cell.parse::<f64>() {
        return Some(real.into());
    }
    let plain = cell.trim_matches(['(', ')']).replace('−', "-").replace(',', ".");
    if plain.ends_with(['i', 'j']) && plain.contains(|letter: char| letter.is_ascii_digit()) {
        return plain.replace("+-", "-").parse().ok();
    }
    // Accountants' brackets mean a negative number, so they are no part of a real one.
    plain.parse::<f64>().ok().filter(|_| !cell.starts_with('(')).map(Complex64::from)
}

/// The first cell of each kind, with its line, to tell decimal commas from thousands.
#[derive(Default)]
struct DecimalMarks {
    point: Option<(usize, String)>,
    comma: Option<(usize, String)>,
    /// Whether some comma cannot be a thousands separator.
    decimal_comma: bool,
}

impl DecimalMarks {
    fn note(&mut self, cell: &str, line: usize) {
        if let Some((before, after)) = cell.split_once(',') {
            let before = before.trim_start_matches(['-', '−', '+']);
            let grouped = (1..=3).contains(&before.len()) && !before.starts_with('0');
            self.decimal_comma |= !grouped || after.len() != 3;
            self.comma.get_or_insert_with(|| (line, cell.to_owned()));
        } else if self.point.is_none() && cell.contains('.') {
            self.point = Some((line, cell.to_owned()));
        }
    }

    fn check(&self) -> Result<(), String> {
        let remedy = "save it with decimal points and without thousands separators";
        match (&self.comma, &self.point) {
            (Some((line, comma)), Some((other, point))) => {
                Err(format!("line {line} has {comma} but line {other} has {point}; {remedy}"))
            }
            (Some((line, comma)), None) if !self.decimal_comma => Err(format!(
                "line {line}: the comma in {comma} could mark decimals or thousands; {remedy}"
            )),
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Fallible<Array> {
        Table::parse(text.as_bytes(), false)?.into_array()
    }

    #[test]
    fn tables_read_alike_however_they_were_saved() {
        for text in [
            "0.5,-1.25,3\n4,0.005,6\n",
            "\u{feff}0.5,-1.25,3\r\n4,5E-03,6\r\n,,\r\n,,\r\n",
            "0.5,-1.25,3\r4,0.005,6",
            "sep=;\n0,5;-1,25;3\n4;0,005;6\n",
            "0,5\t−1,25\t3\t\n4\t0,005\t6\t\n",
            "0,5 -1,25 3\n4 0,005 6\n",
            "   5.0e-01  -1.25e+00   3.0e+00\n   4.0e+00   5.0e-03   6.0e+00\n",
            "\"0,5\",\"-1,25\",3\n4,\"0,005\",6\n",
            "Layer 1,,\n\nVar1,Var2,Var3\n0.5, -1.25, 3\n4, 0.005, 6\n",
            "# phase\n0,1,2\n0.5,-1.25,3\n4,0.005,6\n",
            ",0,1,2\n0,0.5,-1.25,3\n1,4,0.005,6\n",
            ";;;\n;0,5;-1,25;3\n;4;0,005;6\n",
        ] {
            let array = parse(text).unwrap_or_else(|why| panic!("{text:?}: {why}"));
            assert_eq!(array.shape(), [2, 3], "{text:?}");
            assert_eq!(array.values(), [0.5, -1.25, 3.0, 4.0, 0.005, 6.0], "{text:?}");
        }
    }

    #[test]
    fn a_ramp_of_levels_is_not_a_header() {
        assert_eq!(parse("0,1,2,3\n0,1,2,3\n0,1,2,3\n").unwrap().shape(), [3, 4]);
    }

    #[test]
    fn complex_cells_are_read_in_both_notations() {
        for text in ["1,0.5-2i\n1e-1+3e-1i,2\n", " (1+0j) (0.5-2j)\n (1e-1+3e-1j) (2+-0j)\n"] {
            let mut values = Vec::new();
            parse(text).unwrap().for_each(|value| values.push((value.re, value.im)));
            assert_eq!(values, [(1.0, 0.0), (0.5, -2.0), (0.1, 0.3), (2.0, 0.0)]);
        }
    }

    #[test]
    fn doubtful_tables_are_refused_with_their_cause() {
        for (text, cause) in [
            ("5,2,3\n4,5,6\n7,8\n", "line 3 has 2 values"),
            ("5,2,3\n4,5,6\n7\n", "line 3 has 1 value where"),
            ("5,x,3\n4,5,6\n7,8,9\n", "line 1, column 2"),
            ("5,2,3\n4,,6\n7,8,9\n", "line 2, column 2"),
            ("5,2,3\n#DIV/0!,5,6\n7,8,9\n", "line 2, column 1"),
            ("1,234\t12\n7\t65,535\n", "decimals or thousands"),
            ("0,5;1.234\n2;3\n", "line 1 has 0,5 but"),
            ("p1,p10,p2\n5,2,3\n4,5,6\n", "\"p10\" comes before \"p2\""),
            ("just words\n", "no rows of numbers"),
        ] {
            let message = parse(text).unwrap_err().to_string();
            assert!(message.contains(cause), "{text:?}: {message}");
        }
    }
}
