//! TOML into the checked settings of the other modules.

mod built_in;
pub(crate) mod data;
#[doc(hidden)]
pub mod document;
mod errors;
#[doc(hidden)]
pub mod fabrication;
pub(crate) mod import;
mod material;
mod network;
mod planes;
mod resolved;
#[doc(hidden)]
pub mod section;
mod stored;
mod tolerance;
mod train;

pub use built_in::{BUILT_IN, built_in};
pub use stored::{Change, Reach, StoredProfile};

use crate::data::{DataSettings, Source};
use crate::design::Network;
use crate::design::errors::ErrorModel;
use crate::error::{Error, Result};
use crate::files::read_text;
use crate::import::ImportSettings;
use crate::optics::{Boundary, Kernel, Simulator};
use crate::process::Fabrication;
use crate::report::Reference;
use crate::tolerance::ToleranceSettings;
use crate::train::TrainSettings;
use crate::units::Dimension;
use crate::verify::{Thick, VerifySettings};
use document::Document;
use section::{Section, suggest};
use std::path::{Path, PathBuf};

/// Bytes; a profile with a thousand detectors has a fiftieth of this.
const LARGEST_PROFILE: u64 = 1 << 20;
/// The most images, trials or epochs that a key may ask for.
const MANY: usize = 100_000_000;

/// A job: the network, its images, its training, how it is made and what is studied. Every key
/// has been checked, and no image has been downloaded yet.
///
/// ```
/// use d2fab::profile::Profile;
///
/// let profile = Profile::built_in("lwir")?.with(&["optics.layers=4", "optics.gaps=8 mm"])?;
/// assert_eq!(profile.network.gaps, [8e-3; 5]);
///
/// let refusal = profile.with(&["optics.pitch=20"]).unwrap_err();
/// assert!(refusal.to_string().contains("optics.pitch: 20 has no unit"));
/// # Ok::<(), d2fab::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Profile {
    /// The file's name without its ending.
    pub name: String,
    /// Fixes every random choice.
    pub seed: u64,
    /// The geometry and the material.
    pub network: Network,
    /// `None` for masks that shape a beam.
    pub data: Option<DataSettings>,
    /// `None` for masks that are only imported.
    pub train: Option<TrainSettings>,
    /// `None` for masks that are trained from the start.
    pub import: Option<ImportSettings>,
    /// What imported masks were trained in.
    pub simulator: Simulator,
    /// `None` for layers that are thin and continuous.
    pub fabrication: Option<Fabrication>,
    /// The defaults, where the profile has no `[tolerance]`.
    pub tolerance: ToleranceSettings,
    /// Whether `run` includes the tolerance studies.
    pub asks_for_tolerance: bool,
    /// How the ladder is climbed.
    pub verify: VerifySettings,
    /// Accuracies from elsewhere, for the report's curves.
    pub references: Vec<Reference>,
    document: Document,
}

impl Profile {
    /// Reads a file, or the built-in profile of that name, with `section.key=value` overrides.
    pub fn load(path: &Path, overrides: &[String]) -> Result<Self> {
        let refuse = |why: &str| Error::Invalid(format!("{}: {why}", path.display()));
        let text = match (
            path.metadata().ok().filter(|about| !about.is_dir()),
            path.to_str().and_then(built_in),
        ) {
            (Some(about), _) if about.len() > LARGEST_PROFILE => {
                return Err(refuse("is over 1 MB, so it is not a profile"));
            }
            (Some(_), _) => read_text(path)?,
            (None, Some(text)) => text.to_owned(),
            (None, None) => {
                return Err(refuse("no such profile; `d2fab init` lists the built-in ones"));
            }
        };
        Self::parse(&text, path, overrides)
    }

    /// Reads `text`, whose name and relative paths come from `path`.
    pub fn parse(text: &str, path: &Path, overrides: &[String]) -> Result<Self> {
        Self::read(Document::parse(text, path)?, overrides)
    }

    /// One of [`BUILT_IN`], whatever files the working folder holds.
    pub fn built_in(name: &str) -> Result<Self> {
        let text = built_in(name).ok_or_else(|| {
            let names: Vec<&str> = BUILT_IN.iter().map(|profile| profile.0).collect();
            Error::Invalid(format!("{name}: no such built-in profile; {}", suggest(name, &names)))
        })?;
        Self::parse(text, name.as_ref(), &[])
    }

    /// This profile's text read again with more `section.key=value` overrides, as `--set` takes
    /// them. Prefer it to changing a field, which is neither checked nor recorded in `design.npz`.
    pub fn with(&self, overrides: &[&str]) -> Result<Self> {
        Self::read(self.document.clone(), overrides)
    }

    /// The file, or the name of a built-in profile.
    pub fn path(&self) -> &Path {
        self.document.path()
    }

    /// Each `section.key=value` that was set over its text.
    pub fn overrides(&self) -> &[String] {
        self.document.assignments()
    }

    /// Every file that the profile names, and its own.
    pub fn files_read(&self) -> Vec<PathBuf> {
        let root = Section::root(&self.document);
        let named = [("material", "file"), ("fabrication", "curve"), ("train", "start")];
        let path = |(section, key)| root.child(section).ok()?.path(key).ok()?;
        let mut files = Vec::from_iter(named.into_iter().filter_map(path));
        files.extend(self.import.iter().flat_map(ImportSettings::all_files));
        if let Some(DataSettings { source: Source::Path(path), .. }) = &self.data {
            files.push(path.clone());
        }
        files.push(self.document.path().to_owned());
        files
    }

    fn read(mut document: Document, overrides: &[impl AsRef<str>]) -> Result<Self> {
        for assignment in overrides {
            document.set(assignment.as_ref())?;
        }
        let mut root = Section::root(&document);
        root.allow(&[
            "seed",
            "optics",
            "network",
            "data",
            "input",
            "detectors",
            "train",
            "import",
            "material",
            "fabrication",
            "tolerance",
            "verify",
            "report",
        ])?;
        let seed = root.count("seed", 0..=i64::MAX as usize)?.unwrap_or(1) as u64;
        let wavelength = network::wavelength(&root)?;
        root.wavelength = Some(wavelength);
        let (data, import) = (data::read(&root)?, import::read(&root)?);
        let (plate, fabrication) = fabrication::read(&root, wavelength)?;
        let network =
            network::read(&root, plate, data.as_ref(), import.as_ref(), fabrication.as_ref())?;
        let typical = ErrorModel {
            sources: errors::typical(&network, fabrication.as_ref()),
            beam_power: root.child("input")?.positive("beam_power", Dimension::Power)?,
        };
        let trains = root.has("train") || import.is_none();
        if trains && data.is_none() {
            return Err(root.refuse("data", "missing; training needs [data] with source = \"mnist-sample\" or your own, and masks that exist need [import]"));
        }
        Ok(Self {
            name: document.path().file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            train: trains.then(|| train::read(&root, &network, &typical)).transpose()?,
            simulator: simulator(&root.child("import")?.child("simulator")?)?,
            tolerance: tolerance::read(&root, &network, &typical, seed)?,
            asks_for_tolerance: root.has("tolerance"),
            verify: verify(&root.child("verify")?)?,
            references: references(&root.child("report")?)?,
            document: document.clone(),
            seed,
            network,
            data,
            import,
            fabrication,
        })
    }
}

fn simulator(section: &Section) -> Result<Simulator> {
    section.allow(&["kernel", "boundary"])?;
    let boundaries =
        [("open", Boundary::Open), ("padded", Boundary::Padded), ("periodic", Boundary::Periodic)];
    Ok(Simulator {
        kernel: section
            .choice("kernel", &[("exact", Kernel::Exact), ("fresnel", Kernel::Fresnel)])?
            .unwrap_or_default(),
        boundary: section.choice("boundary", &boundaries)?.unwrap_or_default(),
    })
}

fn verify(section: &Section) -> Result<VerifySettings> {
    section.allow(&["images", "thick", "thick_images"])?;
    let defaults = VerifySettings::default();
    Ok(VerifySettings {
        images: section.count("images", 1..=MANY)?,
        thick: section
            .flag("thick")?
            .map_or(defaults.thick, |wanted| if wanted { Thick::Always } else { Thick::Never }),
        thick_images: section.count("thick_images", 1..=MANY)?.unwrap_or(defaults.thick_images),
    })
}

fn references(section: &Section) -> Result<Vec<Reference>> {
    section.allow(&["references"])?;
    let reference = |table: &Section| {
        table.allow(&["name", "accuracy"])?;
        let name = table.text("name")?.ok_or_else(|| table.missing("name", "\"on the bench\""))?;
        let accuracy = table
            .number("accuracy", 0.0..=1.0)?
            .ok_or_else(|| table.missing("accuracy", "0.927"))?;
        Ok(Reference { name: name.to_owned(), accuracy })
    };
    match section.tables("references") {
        None if section.has("references") => {
            Err(section.refuse("references", "give tables, each with a name and an accuracy"))
        }
        tables => tables.iter().flatten().map(reference).collect(),
    }
}
