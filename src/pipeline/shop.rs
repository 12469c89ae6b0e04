//! The `export` and `verify` stages.

use super::folder::{Record, Subject};
use super::keys;
use super::names::{FAB, PLOTS, TOLERANCE, VERIFY};
use super::{Existing, Pipeline};
use crate::data::Images;
use crate::design::Design;
use crate::engine::Scene;
use crate::error::{Error, Result};
use crate::fab::{self, Assembly, Brief, Manifest};
use crate::files::{checksum_of, file_checksum};
use crate::process::Fabrication;
use crate::profile::Reach;
use crate::report::tables;
use crate::score::Scorer;
use crate::tolerance::Findings;
use crate::units::show_share;
use crate::verify::{Verification, Verifier, makeable_parts};

/// Files are withheld if the parts that they hold lose more accuracy than this, on so many images.
const COLLAPSE: (f64, usize) = (0.1, 200);
/// The files of an export that no shop would send back.
const PAPERS: [&str; 3] = ["assembly.txt", "assembly.json", Manifest::FILE];

/// Why files are wanted, which decides what becomes of those that have changed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// They are set aside and written anew.
    Export,
    /// Parts are left to be checked, and anything missing is written anew.
    Report,
    /// They are checked as they are.
    Verify,
}

/// What is in `fab/` for the profile.
#[derive(Default)]
pub(super) struct Delivery {
    /// Why there are no files although the profile has a process.
    withheld: Option<String>,
    /// `None` without files.
    record: Option<Record>,
    /// The names of those that are missing or not as they were written.
    changed: Vec<String>,
    pub assembly: Option<Assembly>,
}

impl Pipeline<'_> {
    /// Why no files are written for this design, if none are.
    fn withheld(&self, fabrication: &Fabrication) -> Result<Option<String>> {
        let design = self.design()?;
        let Some(made) = makeable_parts(design).filter(|_| !fabrication.insist) else {
            return Ok(None);
        };
        let scorer = Scorer::new(&self.engine, design, self.test_images()?, COLLAPSE.1)?;
        let score = |design: &Design| scorer.score(&self.engine, &Scene::nominal(design));
        let (whole, parts) = (score(design)?.accuracy, score(&made)?.accuracy);
        let stale = if self.has_run(FAB) { " What is in fab/ is from an earlier run." } else { "" };
        Ok((whole - parts > COLLAPSE.0).then(|| {
            format!(
                "No files are exported: they cannot hold the nonlinear steps, without which the {} falls from {} to {}. Set fabrication.insist = true to export the layers anyway.{stale}",
                design.network.merit(), show_share(whole), show_share(parts)
            )
        }))
    }

    /// Parts for other images than the profile's must be asked for.
    pub(super) fn refuse_other_source(&self) -> Result<()> {
        let changes = self.stored_design()?.changes.iter();
        let stops = |reach| reach == Reach::Source && self.existing != Existing::Keep;
        self.refuse_changes(&Vec::from_iter(changes.filter(|change| stops(change.reach))))
    }

    /// The source and the tolerances, for the assembly sheet. A budget counts once it has been found.
    fn bench_brief(&self) -> Result<Brief> {
        let (settings, is_asked) = (&self.profile.tolerance, self.profile.asks_for_tolerance);
        let key = settings.budget.then(|| self.study_key(settings)).transpose()?;
        let findings = key.and_then(|key| self.last_result::<Findings>(TOLERANCE, &key));
        let budget =
            findings.and_then(|findings| findings.budget).filter(|budget| budget.confirmed);
        let tolerances = match budget {
            Some(budget) => tables::budget(&budget, self.profile.network.merit()),
            None => {
                let whose = if is_asked {
                    "The tolerances that the profile assumes"
                } else {
                    "The process's typical tolerances, not studied"
                };
                tables::tolerances(whose, &settings.errors.sources)
            }
        };
        Ok(Brief {
            provenance: Vec::new(),
            beam_power: settings.errors.beam_power,
            tolerances: Some(tolerances),
        })
    }

    /// The last export, if it serves `purpose` as it is. The key of the `parts` leaves out the bench's
    /// brief, for which alone no part that came back is replaced.
    fn standing(
        &self,
        last: Record,
        [parts, key]: [&str; 2],
        purpose: Purpose,
    ) -> Result<Option<Delivery>> {
        let folder = self.folder.path(FAB);
        let name = |file: String| file[FAB.len() + 1..].to_owned();
        let changed = Vec::from_iter(self.folder.changed(&last).into_iter().map(name));
        let (mut proofs, missing): (Vec<_>, Vec<_>) =
            changed.iter().map(String::as_str).partition(|name| folder.join(name).is_file());
        proofs.retain(|name| !PAPERS.contains(name));
        let assembly = serde_json::from_value(last.result.clone())
            .ok()
            .filter(|_| last.key.starts_with(parts));
        let is_whole = changed.is_empty() && last.key == key;
        let serves = match purpose {
            Purpose::Export => assembly.is_some() && is_whole,
            Purpose::Report => {
                assembly.is_some() && missing.is_empty() && (is_whole || !proofs.is_empty())
            }
            // No profile matches an export without a record, yet its proofs must be checked.
            Purpose::Verify => {
                assembly.is_some() || (last.subject == Subject::Unknown && !proofs.is_empty())
            }
        };
        // A file that came back from the shop must be checked, never quietly made right.
        if !serves && purpose != Purpose::Export && !proofs.is_empty() {
            return Err(Error::file(
                &folder,
                format!(
                    "is out of date or incomplete, and writing it anew would replace what was changed since the export: {}. To check those files, run `d2fab verify` with the profile and --set of that export; to set them aside, run `d2fab export`",
                    proofs.join(", ")
                ),
            ));
        }
        Ok(serves.then_some(Delivery { withheld: None, record: Some(last), changed, assembly }))
    }

    /// The files, if the profile has a process and they are not withheld.
    pub(super) fn deliver(&self, purpose: Purpose) -> Result<Delivery> {
        let Some(fabrication) = &self.profile.fabrication else { return Ok(Delivery::default()) };
        self.refuse_other_source()?;
        if let withheld @ Some(_) = self.withheld(fabrication)? {
            return Ok(Delivery { withheld, ..Delivery::default() });
        }
        let stored = self.stored_design()?;
        let provenance = [stored.origin(), stored.cautions()].concat();
        let test = (fabrication.objects > 0).then(|| self.test_set()).transpose()?;
        let (names, objects) = (self.class_names()?, test.map(|test| &test.checksum));
        let parts = self.stage_key(&(fabrication, objects, names, &provenance))?;
        let brief = Brief { provenance, ..self.bench_brief()? };
        let key = format!("{parts} {}", checksum_of(&brief));
        let last = self.folder.record(FAB);
        let is_other = last.as_ref().is_some_and(|last| !last.key.starts_with(&parts));
        if let Some(last) = last
            && let Some(delivery) = self.standing(last, [&parts, &key], purpose)?
        {
            delivery.assembly.iter().for_each(|_| self.note_up_to_date(FAB));
            return Ok(delivery);
        }
        let objects = match test.and_then(|test| test.images.as_ref()) {
            Some(images) => images.first(fabrication.objects),
            None => Images { class_names: names.clone(), ..Images::default() },
        };
        let assembly = self.publish(FAB, &key, |out| {
            let folder = out.join(FAB);
            fab::export_with_brief(&stored.design, fabrication, &objects, &brief, &folder)
        })?;
        // The page has its own copy of the assembly sheet, with depths that no longer hold.
        let checked_the_last = |name: &str, _: &Record| {
            name == PLOTS || (name == VERIFY && purpose == Purpose::Export)
        };
        if is_other && self.folder.withdraw_if(checked_the_last)? {
            self.progress
                .note("fab: replacing the files, and removing the report, of another profile");
        }
        Ok(Delivery {
            record: self.folder.record(FAB),
            assembly: Some(assembly),
            ..Delivery::default()
        })
    }

    /// Writes `fab/`, again if any of its files has been altered.
    pub fn export(&self) -> Result<Assembly> {
        self.refuse_unbuildable()?;
        let Delivery { assembly, withheld, .. } = self.deliver(Purpose::Export)?;
        assembly.ok_or_else(|| match withheld {
            Some(why) => Error::Failed(why),
            None => Error::Invalid("fabrication: missing; export needs [fabrication] with a process or a preset, such as preset = \"polyjet\"".into()),
        })
    }

    pub(super) fn refuse_unbuildable(&self) -> Result<()> {
        let mut process = self.profile.fabrication.iter();
        process.try_for_each(|fabrication| fab::enforce(&self.profile.network, fabrication))
    }

    /// The ladder up to the files as they now are. It fails if they do not hold the design.
    pub fn verify(&self) -> Result<Verification> {
        self.refuse_unbuildable()?;
        self.verify_delivery(&self.deliver(Purpose::Verify)?)
    }

    pub(super) fn verify_delivery(&self, delivery: &Delivery) -> Result<Verification> {
        let Delivery { withheld, record, changed, .. } = delivery;
        let folder = self.folder.path(FAB);
        let exported = self.profile.fabrication.as_ref().filter(|_| record.is_some());
        let as_written = record.as_ref().map(|record| {
            Vec::from_iter(
                record
                    .files
                    .iter()
                    .filter(|file| !PAPERS.iter().any(|paper| file.0.ends_with(paper))),
            )
        });
        let as_now = changed.iter().map(|name| (name, file_checksum(&folder.join(name)).ok()));
        let (settings, simulator) = (self.profile.verify, self.profile.simulator);
        let key = self.stage_key(&(
            (&self.test_set()?.checksum, keys::verify(settings), keys::simulator(simulator)),
            (exported, withheld, as_written, Vec::from_iter(as_now)),
        ))?;
        self.stage(VERIFY, &key, |out| {
            let (design, mut read_back, mut altered) = (self.design()?, Vec::new(), Vec::new());
            if let Some(fabrication) = exported {
                read_back = fab::read_back(&design.network, fabrication, &folder)?;
                let mut causes = fab::disagreements(design, fabrication, &folder, &read_back)?;
                // Another program may rewrite a drawing, but has no reason to touch an array.
                for name in changed {
                    if name.ends_with(".npy") {
                        causes.push(format!("{name} is not the one that was exported"));
                    } else if !name.starts_with("layer_") && name != fab::WAFER_FILE {
                        altered.push(name.clone());
                    }
                }
                if !causes.is_empty() {
                    let causes = causes.join("\n  ");
                    let why = format!("the files do not hold the design:\n  {causes}\n`d2fab export` writes them anew");
                    return Err(Error::file(&folder, why));
                }
            }
            let untrained = self.profile.import.is_some() && self.stored_design()?.history.is_empty();
            let (baseline, images) = (self.baseline()?, self.test_images()?);
            let verifier = Verifier { engine: &self.engine, settings, images, perfect: baseline.perfect()?, progress: self.progress };
            let ladder = verifier.ladder(design, &read_back, untrained.then_some(simulator))?;
            let (files_checked, withheld) = (exported.is_some(), withheld.clone());
            let verification = Verification { ladder, files_checked, withheld, altered };
            self.write_summary(&out.join(VERIFY), &verification)?;
            Ok(verification)
        })
    }
}
