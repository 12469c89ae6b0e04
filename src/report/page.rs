//! One self-contained HTML page.

use super::Advice;
use super::figure::{Figure, Plot, write_figures};
use crate::error::Result;
use crate::files::write_bytes;
use crate::table::Table;
use crate::units::Dimension;
use maud::{DOCTYPE, Html, html};
use std::path::Path;

/// The page's name in an output folder.
pub const PAGE: &str = "report.html";
/// On a narrow screen, a table with more columns becomes a list for each row.
const PHONE_COLUMNS: usize = 5;

#[derive(Default)]
pub struct Section {
    pub heading: &'static str,
    pub warnings: Vec<String>,
    pub paragraphs: Vec<String>,
    pub advice: Vec<Advice>,
    pub tables: Vec<Table>,
    pub figures: Vec<Figure>,
    pub notes: Vec<String>,
    /// Text to show as it is, folded away under a label.
    pub listing: Option<(&'static str, String)>,
}

/// Text in which no line ends between a number and its unit.
fn unbroken(text: &str) -> Html {
    use Dimension::*;
    let is_quantity = |number: &&str, next: &&str| {
        let unit = next.trim_end_matches(['.', ',', ';', ':', ')']);
        let measures = |kind: &Dimension| kind.unit_size(unit, Some(1.0)).is_some();
        number.ends_with(|letter: char| letter.is_ascii_digit())
            && [Length, Angle, Power, Time, Ratio].iter().any(measures)
    };
    let words: Vec<&str> = text.split(' ').collect();
    html! {
        @for (index, run) in words.chunk_by(is_quantity).enumerate() {
            @if index > 0 { " " }
            @if let [word] = run { (word) } @else { span.quantity { (run.join(" ")) } }
        }
    }
}

fn table(table: &Table) -> Html {
    let is_wide = table.columns.len() > PHONE_COLUMNS;
    html! {
        div.table {
            h3 { (unbroken(&table.heading)) }
            table.wide[is_wide].facts[!table.has_header()] {
                @if table.has_header() { thead { tr { @for column in &table.columns { th { (column) } } } } }
                tbody { @for row in &table.rows { tr {
                    @for (cell, column) in row.iter().zip(&table.columns) {
                        td data-column=[is_wide.then_some(column)] { (unbroken(cell)) }
                    }
                } } }
            }
        }
    }
}

/// Writes `report.html` into `folder`, and its figures into `plots` there.
pub fn write_page(title: &str, sections: &[Section], folder: &Path) -> Result<()> {
    let figures: Vec<&Figure> = sections.iter().flat_map(|section| &section.figures).collect();
    let mut drawn = write_figures(&figures, &folder.join("plots"))?.into_iter();
    let anchor = |section: &Section| section.heading.to_lowercase().replace(' ', "-");
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                style { (Html::from_already_escaped_const(include_str!("style.css"))) }
            }
            body {
                h1 { (title) }
                @if sections.len() > 1 {
                    nav { @for section in sections { a href={ "#" (anchor(section)) } { (section.heading) } } }
                }
                @for section in sections {
                    section id=(anchor(section)) {
                        h2 { (section.heading) }
                        @for warning in &section.warnings { p.warning { (unbroken(warning)) } }
                        @for paragraph in &section.paragraphs { p.finding { (unbroken(paragraph)) } }
                        @if !section.advice.is_empty() { h3 { "What to do" } }
                        @for advice in &section.advice { p { (unbroken(&advice.text)) } pre.command { (advice.command) } }
                        @for shown in &section.tables { (table(shown)) }
                        div.figures {
                            @for (figure, svg) in section.figures.iter().zip(&mut drawn) {
                                figure.small[matches!(figure.plot, Plot::Picture(_))] aria-label=(figure.title) {
                                    (Html::from_already_escaped(svg.clone()))
                                    @if !figure.caption.is_empty() { figcaption { (unbroken(&figure.caption)) } }
                                }
                            }
                        }
                        @if !section.notes.is_empty() { ul { @for note in &section.notes { li { (unbroken(note)) } } } }
                        @if let Some((label, text)) = &section.listing { details { summary { (label) } pre { (text) } } }
                    }
                }
                footer { "d2fab " (env!("CARGO_PKG_VERSION")) ". Each figure is also in plots/ as SVG, PDF and PNG, with its numbers as CSV." }
            }
        }
    };
    write_bytes(&folder.join(PAGE), page.into_string())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_number_stays_with_its_unit_and_nothing_else_changes() {
        assert_eq!(
            super::unbroken("layer 2 is <b> (±0.1 mm), in 30 builds").into_string(),
            "layer 2 is &lt;b&gt; <span class=\"quantity\">(±0.1 mm),</span> in 30 builds"
        );
    }
}
