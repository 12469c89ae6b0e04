//! Plots and pages. Nothing here simulates: it shows what the other modules found.

mod comparison;
mod design_figures;
mod draw;
mod figure;
mod page;
mod render;
mod study_figures;
pub mod tables;
mod verdict;

pub use comparison::differences;
pub use page::PAGE;
pub use verdict::{Advice, Verdict};

pub(crate) use comparison::write_comparison;
pub(crate) use render::FORMATS;

use crate::design::Design;
use crate::error::Result;
use crate::evaluate::Evaluation;
use crate::fab::Assembly;
use crate::light_budget::LightBudget;
use crate::score::{Guess, Score};
use crate::table::Table;
use crate::tolerance::{Findings, ToleranceSettings};
use crate::train::{Epoch, TrainSettings};
use crate::verify::Verification;
use ndarray::Array3;
use page::{Section, write_page};
use std::path::Path;

/// All the curves of a comparison in one figure.
pub const SHEET: &str = "figure.svg";

/// An accuracy from elsewhere, drawn on the robustness curves.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Reference {
    pub name: String,
    pub accuracy: f64,
}

/// Everything that is known of one design.
pub struct Dossier<'a> {
    pub name: &'a str,
    /// The resolved profile that the design was made with.
    pub profile: &'a str,
    /// What it was trained for, and on which images.
    pub origin: &'a [String],
    /// What is not as it was then.
    pub warnings: &'a [String],
    pub design: &'a Design,
    pub history: &'a [Epoch],
    pub evaluation: &'a Evaluation,
    /// `[class, row, column]`: the mean light on the detector plane.
    pub plane: &'a Array3<f32>,
    pub findings: Option<&'a Findings>,
    /// The Monte Carlo trials behind `findings`.
    pub trials: &'a [Score],
    pub tolerance: &'a ToleranceSettings,
    /// `None` for masks that shape a beam.
    pub guess: Option<Guess>,
    pub light: &'a LightBudget,
    /// `None` for masks that are only imported.
    pub train: Option<&'a TrainSettings>,
    pub training_images: usize,
    /// Whether training would now give other masks.
    pub is_outdated: bool,
    /// What gives the profile to a command.
    pub path: &'a Path,
    pub overrides: &'a [String],
    pub verification: Option<&'a Verification>,
    pub assembly: Option<&'a Assembly>,
    pub references: &'a [Reference],
}

fn performance(design: &Design, evaluation: &Evaluation, plane: &Array3<f32>) -> Section {
    let light = design_figures::light(&design.network, evaluation, plane);
    Section {
        heading: "Performance",
        tables: vec![tables::evaluation(evaluation)],
        figures: design_figures::confusion(evaluation).into_iter().chain(light).collect(),
        notes: vec!["The light is the mean over a few test images of the class, as a share of the light that passes the object. The bold outline is the detector that counts for it.".to_owned()]
            .into_iter().filter(|_| design.network.classifies()).collect(),
        ..Section::default()
    }
}

impl Dossier<'_> {
    fn tolerances(&self, findings: &Findings) -> Section {
        let merit = self.design.network.merit();
        let mut figures = vec![study_figures::yields(&[("simulated builds", self.trials)], merit)];
        if let Some(ranked) = &findings.sensitivity {
            let all = [
                ("sensitivity", "Each error alone", &ranked.errors),
                ("sensitivity_by_layer", "Each layer alone", &ranked.layers),
            ];
            figures.extend(all.iter().filter_map(|(name, title, effects)| {
                study_figures::sensitivity(name, title, effects, merit)
            }));
        }
        figures.extend(study_figures::sweeps(&[("mean", findings)], 1, merit, self.references));
        figures.extend(findings.map.iter().map(|map| study_figures::map(map, merit)));
        for sweep in &findings.directions {
            figures.push(study_figures::directions(sweep, merit));
            figures.push(design_figures::correlation(self.design, sweep.layer - 1));
        }
        figures.extend(study_figures::classes(findings, &self.evaluation.class_names));
        Section {
            heading: "Tolerances",
            tables: tables::findings(findings, merit),
            figures,
            ..Section::default()
        }
    }

    /// Writes `report.html` and `plots/` into `folder`.
    pub fn write(&self, folder: &Path) -> Result<()> {
        let (design, merit) = (self.design, self.design.network.merit());
        let Verdict { warnings, findings, caveats, advice, .. } = self.verdict();
        let mut sections = vec![Section {
            heading: "Verdict",
            warnings,
            paragraphs: findings,
            advice,
            notes: caveats,
            ..Section::default()
        }];
        sections.push(Section {
            heading: "Light",
            tables: vec![tables::light_budget(self.light, self.tolerance.errors.beam_power)],
            figures: vec![design_figures::light_budget(self.light)],
            notes: vec![match design.network.skips.is_empty() {
                true => "What the material passes and still does not arrive has missed the aperture, or fallen on a dark pixel.",
                false => "The layers' rows are for the main path, which gains light where a skip path rejoins it. The material's part is given for all layers together.",
            }.to_owned(), "Efficiency, elsewhere on this page, is counted from behind the object.".to_owned()],
            ..Section::default()
        });
        sections.extend(self.verification.map(|verification| Section {
            heading: "As built",
            tables: vec![tables::ladder(&verification.ladder, merit)],
            figures: vec![design_figures::ladder(&verification.ladder, merit)],
            notes: vec![format!(
                "Each step adds one piece of reality to the one before, so only the last is a part that can be built.{}",
                if design.network.slices().is_some() { " The earlier ones take the layers as thin, as a paper's simulator would." } else { "" }
            )],
            ..Section::default()
        }));
        sections.extend(self.findings.map(|findings| self.tolerances(findings)));
        let mut results = performance(design, self.evaluation, self.plane);
        results.figures.splice(..0, design_figures::training(self.history));
        sections.push(results);
        sections.push(Section {
            heading: "Design",
            paragraphs: self.origin.to_vec(),
            tables: vec![tables::network(&design.network)],
            figures: design_figures::masks(design).into_iter().chain(design_figures::heights(design)).collect(),
            notes: vec!["Seen looking back towards the source, with row 0 at the top and column 0 at the left.".to_owned()],
            listing: Some(("The profile that the design was made with, and its defaults", self.profile.to_owned())),
            ..Section::default()
        });
        sections.extend(self.assembly.map(|assembly| Section {
            heading: "Assembly",
            tables: assembly.tables.clone(),
            notes: assembly.notes.clone(),
            ..Section::default()
        }));
        write_page(self.name, &sections, folder)
    }
}

/// Writes the page of one build, with the errors that it `drew`.
pub(crate) fn write_trial(
    title: &str,
    design: &Design,
    evaluation: &Evaluation,
    plane: &Array3<f32>,
    drew: Table,
    warnings: Vec<String>,
    folder: &Path,
) -> Result<()> {
    let errors = Section { heading: "Errors", tables: vec![drew], ..Section::default() };
    let results = Section { warnings, ..performance(design, evaluation, plane) };
    write_page(title, &[results, errors], folder)
}
