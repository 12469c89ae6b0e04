//! One self-contained HTML page.

use super::figure::{Figure, Plot, write_figures};
use crate::error::Result;
use crate::files::write_bytes;
use crate::table::Table;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use std::path::Path;

pub const PAGE: &str = "report.html";

#[derive(Default)]
pub struct Section {
    pub heading: &'static str,
    pub warnings: Vec<String>,
    pub paragraphs: Vec<String>,
    pub tables: Vec<Table>,
    pub figures: Vec<Figure>,
    pub notes: Vec<String>,
    /// Text to show as it is, folded away under a label.
    pub listing: Option<(&'static str, String)>,
}

fn table(table: &Table) -> Markup {
    html! {
        h3 { (table.heading) }
        div.scroll { table {
            @if table.has_header() { thead { tr { @for column in &table.columns { th { (column) } } } } }
            tbody { @for row in &table.rows { tr { @for cell in row { td { (cell) } } } } }
        } }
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
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                h1 { (title) }
                nav { @for section in sections { a href={ "#" (anchor(section)) } { (section.heading) } } }
                @for section in sections {
                    section id=(anchor(section)) {
                        h2 { (section.heading) }
                        @for warning in &section.warnings { p.warning { (warning) } }
                        @for paragraph in &section.paragraphs { p.finding { (paragraph) } }
                        @for shown in &section.tables { (table(shown)) }
                        div.figures {
                            @for (figure, svg) in section.figures.iter().zip(&mut drawn) {
                                figure.small[matches!(figure.plot, Plot::Picture(_))] aria-label=(figure.title) {
                                    (PreEscaped(svg))
                                    @if !figure.caption.is_empty() { figcaption { (figure.caption) } }
                                }
                            }
                        }
                        @if !section.notes.is_empty() { ul { @for note in &section.notes { li { (note) } } } }
                        @if let Some((label, text)) = &section.listing { details { summary { (label) } pre { (text) } } }
                    }
                }
                footer { "d2fab " (env!("CARGO_PKG_VERSION")) ". Each figure is also in plots/, with its numbers as CSV." }
            }
        }
    };
    write_bytes(&folder.join(PAGE), page.into_string())
}
