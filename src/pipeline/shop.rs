//! The `export` and `verify` stages.

use super::Pipeline;
use super::stage::{Redo, files_in, remove_stale};
use crate::data::{self, Images};
use crate::design::Design;
use crate::engine::Scene;
use crate::error::{Error, Result};
use crate::fab::{self, Assembly};
use crate::files::file_checksum;
use crate::process::Fabrication;
use crate::report::PAGE;
use crate::score::Exam;
use crate::units::show_share;
use crate::verify::{Climb, Verification, makeable_parts};
use rayon::prelude::*;

const FOLDER: &str = "fab";
/// Files are withheld if the parts that they hold lose more accuracy than this, on so many images.
const COLLAPSE: (f64, usize) = (0.1, 200);

impl Pipeline<'_> {
    /// Why no files are written for this design, if none are.
    fn withheld(&self, fabrication: &Fabrication) -> Result<Option<String>> {
        let design = self.design()?;
        let Some(made) = makeable_parts(design).filter(|_| !fabrication.insist) else {
            return Ok(None);
        };
        let exam = Exam::new(&self.engine, design, self.test_images()?, COLLAPSE.1);
        let score = |design: &Design| exam.score(&self.engine, &Scene::nominal(design)).accuracy;
        let (whole, parts) = (score(design), score(&made));
        let stale = match files_in(&self.out.join(FOLDER)).is_empty() {
            true => "",
            false => " What is in fab/ is from an earlier run.",
        };
        Ok((whole - parts > COLLAPSE.0).then(|| {
            format!(
                "No files are exported: they cannot hold the nonlinear steps, without which the {} falls from {} to {}. Set fabrication.insist = true to export the layers anyway.{stale}",
                design.network.merit(), show_share(whole), show_share(parts)
            )
        }))
    }

    /// A file that came back from the shop must be checked, never quietly made right.
    fn refuse_to_replace_proofs(&self) -> Result<()> {
        let folder = self.out.join(FOLDER);
        let mut proofs = fab::altered(&folder);
        proofs.retain(|name| folder.join(name).exists());
        if proofs.is_empty() {
            return Ok(());
        }
        Err(Error::file(
            &folder,
            format!(
                "is out of date or incomplete, and writing it anew would replace what was changed since the export: {}. To check those files, run `d2fab verify` with the profile and --set of that export; to replace them, run `d2fab export`",
                proofs.join(", ")
            ),
        ))
    }

    fn write_files(&self, fabrication: &Fabrication, redo: Redo) -> Result<Assembly> {
        let objects = if fabrication.objects > 0 { self.test_identity() } else { String::new() };
        let names = self.profile.data.as_ref().map(data::class_names).transpose()?;
        let inputs = format!("{fabrication:?} {objects} {names:?}");
        if redo != Redo::Always && self.stored::<Assembly>(FOLDER, &inputs, redo)?.is_none() {
            self.refuse_to_replace_proofs()?;
        }
        if self.has_run(FOLDER) && !self.is_up_to_date(FOLDER, &inputs)? {
            // The page has its own copy of the assembly sheet, with depths that no longer hold.
            remove_stale(&self.out, &[PAGE])?;
            self.progress.note(
                "fab: replacing the files, and removing the report, of another design or profile",
            );
        }
        self.stage(FOLDER, &inputs, redo, |folder| {
            let images = if fabrication.objects > 0 { self.test_images()? } else { None };
            let none = Images { class_names: names.unwrap_or_default(), ..Images::default() };
            let objects = images.map_or(none, |images| images.first(fabrication.objects));
            fab::export(self.design()?, fabrication, &objects, folder)
        })
    }

    /// The files, if the profile has a process and they are not withheld.
    pub(super) fn files(&self, redo: Redo) -> Result<Option<Assembly>> {
        match &self.profile.fabrication {
            Some(fabrication) if self.withheld(fabrication)?.is_none() => {
                self.write_files(fabrication, redo).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// Writes `fab/`, again if any of its files has been altered.
    pub fn export(&self) -> Result<Assembly> {
        let fabrication = self.profile.fabrication.as_ref().ok_or_else(|| {
            Error::Invalid("fabrication: missing; export needs [fabrication] with a process or a preset, such as preset = \"polyjet\"".into())
        })?;
        self.refuse_unbuildable()?;
        if let Some(why) = self.withheld(fabrication)? {
            return Err(Error::Failed(why));
        }
        let intact = fab::altered(&self.out.join(FOLDER)).is_empty();
        self.write_files(fabrication, if intact { Redo::IfFilesAreMissing } else { Redo::Always })
    }

    pub(super) fn refuse_unbuildable(&self) -> Result<()> {
        let mut process = self.profile.fabrication.iter();
        process.try_for_each(|fabrication| fab::enforce(&self.profile.network, fabrication))
    }

    /// The ladder up to the files as they now are. It fails if they do not hold the design.
    pub fn verify(&self) -> Result<Verification> {
        self.refuse_unbuildable()?;
        let (folder, fabrication) = (self.out.join(FOLDER), self.profile.fabrication.as_ref());
        let withheld = fabrication.map(|process| self.withheld(process)).transpose()?.flatten();
        let exported = fabrication.filter(|_| withheld.is_none());
        exported.map(|process| self.write_files(process, Redo::Never)).transpose()?;
        let checksum = |name: &String| Ok(format!("{name} {}", file_checksum(&folder.join(name))?));
        // Where every file is as the manifest says, the manifest's checksum stands for them all.
        let (changed, names) = (fab::altered(&folder), files_in(&folder));
        let hashed =
            names.par_iter().filter(|name| !changed.is_empty() || *name == "manifest.json");
        let files = (&names, hashed.map(checksum).collect::<Result<Vec<String>>>()?);
        let (settings, simulator) = (self.profile.verify, self.profile.simulator);
        let inputs =
            format!("{} {settings:?} {simulator:?} {exported:?} {files:?}", self.test_identity());
        self.stage("verify", &inputs, Redo::IfFilesAreMissing, |out| {
            let (design, mut read_back, mut altered) = (self.design()?, Vec::new(), Vec::new());
            if let Some(fabrication) = exported {
                read_back = fab::read_back(&design.network, fabrication, &folder)?;
                let mut causes = fab::disagreements(design, fabrication, &folder, &read_back)?;
                // Another program may rewrite a drawing, but has no reason to touch an array.
                for name in changed {
                    if name.ends_with(".npy") {
                        causes.push(format!("{name} is not the one that was exported"));
                    } else if !name.starts_with("layer_") && name != fab::WAFER_FILE {
                        altered.push(name);
                    }
                }
                if !causes.is_empty() {
                    let causes = causes.join("\n  ");
                    let why = format!("the files do not hold the design:\n  {causes}\n`d2fab export` writes them anew");
                    return Err(Error::file(&folder, why));
                }
            }
            let untrained = self.profile.import.is_some() && self.made()?.history.is_empty();
            let climb = Climb { engine: &self.engine, settings, images: self.test_images()?, progress: self.progress };
            let ladder = climb.ladder(design, &read_back, untrained.then_some(simulator));
            let verification = Verification { ladder, files_checked: exported.is_some(), withheld, altered };
            self.write_summary(out, &verification)?;
            Ok(verification)
        })
    }
}
