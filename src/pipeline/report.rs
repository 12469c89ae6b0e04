//! The `report` stage, which needs all the others.

use super::Pipeline;
use super::evaluate::read_plane;
use super::folder::Subject;
use super::names::{EVALUATE, FAB, LIGHT, PLOTS, TOLERANCE, VERDICT, VERIFY};
use super::shop::Purpose;
use crate::error::Result;
use crate::files::write_json;
use crate::light_budget::LightBudget;
use crate::report::{Dossier, PAGE, Verdict};
use crate::score::Guess;

impl Pipeline<'_> {
    fn light_budget(&self) -> Result<LightBudget> {
        self.stage(LIGHT, &self.evaluation_key()?, |_| {
            LightBudget::new(&self.engine, self.design()?, self.test_images()?, &self.baseline()?)
        })
    }

    /// Runs every stage that the profile asks for or that has run here before, and writes the page
    /// and the verdict.
    pub fn report(&self) -> Result<Verdict> {
        self.refuse_unbuildable()?;
        self.folder.refuse_foreign(PLOTS, &[PAGE, VERDICT])?;
        let (profile, stored) = (&self.profile, self.stored_design()?);
        if profile.fabrication.is_some() {
            self.refuse_other_source()?;
        } else {
            // No export will replace them, and they may be any design's.
            self.folder
                .withdraw_if(|name, last| name == FAB && last.subject == Subject::Unknown)?;
        }
        self.masks()?;
        let evaluation = self.evaluate()?;
        let studied = profile.asks_for_tolerance || self.has_run(TOLERANCE);
        let findings = studied.then(|| self.tolerance()).transpose()?;
        let trials = if studied { self.trial_scores()? } else { Vec::new() };
        let delivery = self.deliver(Purpose::Report)?;
        let verified = profile.fabrication.is_some() || self.has_run(VERIFY);
        let verification = verified.then(|| self.verify_delivery(&delivery)).transpose()?;
        let listed = match stored.changes.is_empty() {
            true => profile.resolved()?,
            false => stored.provenance.profile.clone(),
        };
        let dossier = Dossier {
            name: &profile.name,
            profile: &listed,
            origin: &stored.origin(),
            warnings: &self.provenance_warnings()?,
            design: &stored.design,
            history: &stored.history,
            evaluation: &evaluation,
            plane: &read_plane(&self.folder.path(EVALUATE))?,
            findings: findings.as_ref(),
            trials: &trials,
            tolerance: &profile.tolerance,
            guess: self.test_images()?.map(|images| Guess::new(&images.labels)),
            light: &self.light_budget()?,
            train: profile.train.as_ref(),
            training_images: stored.provenance.seen.as_ref().map_or(usize::MAX, |seen| seen.count),
            is_outdated: !stored.changes.is_empty(),
            path: profile.path(),
            overrides: profile.overrides(),
            verification: verification.as_ref(),
            assembly: delivery.assembly.as_ref(),
            references: &profile.references,
        };
        let verdict = dossier.verdict();
        let key = self.stage_key(&(
            (dossier.name, dossier.profile, dossier.origin, dossier.warnings, dossier.references),
            (&verdict, &evaluation, &findings, &verification, dossier.assembly),
        ))?;
        self.stage(PLOTS, &key, |out| {
            write_json(&out.join(VERDICT), &self.to_json(&verdict))?;
            dossier.write(out)
        })?;
        Ok(verdict)
    }
}
