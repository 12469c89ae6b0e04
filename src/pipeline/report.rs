//! The `report` stage, which needs all the others.

use super::Pipeline;
use super::evaluate::read_plane;
use super::stage::Redo;
use crate::error::Result;
use crate::report::{Dossier, PAGE, Verdict};

impl Pipeline<'_> {
    /// Runs every stage that the profile asks for or that has run here before, and writes the page.
    pub fn report(&self) -> Result<Verdict> {
        self.refuse_unbuildable()?;
        let (profile, made) = (&self.profile, self.made()?);
        self.masks()?;
        let evaluation = self.evaluate()?;
        let studied = profile.asks_for_tolerance || self.has_run("tolerance");
        let findings = studied.then(|| self.tolerance()).transpose()?;
        let trials = if studied { self.trial_scores()? } else { Vec::new() };
        let assembly = self.files(Redo::IfFilesAreMissing)?;
        let verified = profile.fabrication.is_some() || self.has_run("verify");
        let verification = verified.then(|| self.verify()).transpose()?;
        let dossier = Dossier {
            name: &profile.name,
            profile: &profile.resolved()?,
            design: &made.design,
            history: &made.history,
            evaluation: &evaluation,
            plane: &read_plane(&self.out.join("evaluate"))?,
            findings: findings.as_ref(),
            trials: &trials,
            verification: verification.as_ref(),
            assembly: assembly.as_ref(),
            references: &profile.references,
        };
        let shown = format!(
            "{} {} {evaluation:?} {findings:?} {verification:?} {assembly:?}",
            dossier.name, dossier.profile
        );
        let redo =
            if self.out.join(PAGE).exists() { Redo::IfFilesAreMissing } else { Redo::Always };
        self.stage("plots", &shown, redo, |_| dossier.write(&self.out))?;
        Ok(dossier.verdict())
    }
}
