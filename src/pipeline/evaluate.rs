//! The `evaluate` stage.

use super::Pipeline;
use super::keys;
use super::names::EVALUATE;
use crate::data::Images;
use crate::engine::Scene;
use crate::error::{InFile, Result};
use crate::evaluate::{Evaluation, detector_plane};
use crate::files::write_npy;
use crate::score::{Baseline, Perfect};
use crate::verify::Diagnosis;
use ndarray::Array2;
use std::path::Path;

const READINGS: &str = "detectors.npy";

impl Pipeline<'_> {
    pub(super) fn evaluation_key(&self) -> Result<String> {
        let imported = self.imported()?.map(|design| design.parameters.checksum());
        let simulator = keys::simulator(self.profile.simulator);
        self.stage_key(&(&self.test_set()?.checksum, simulator, imported))
    }

    /// Accuracy, efficiency and confusion on the test images, with the material and the process.
    pub fn evaluate(&self) -> Result<Evaluation> {
        self.stage(EVALUATE, &self.evaluation_key()?, |out| {
            let folder = &out.join(EVALUATE);
            let (design, images) = (self.design()?, self.test_images()?);
            let (scene, baseline) =
                (Scene::nominal(design), Baseline::new(&self.engine, design, images, None)?);
            let Perfect { readings, score, .. } = baseline.perfect()?;
            let mut evaluation = Evaluation::new(&scene, score.clone(), readings, images);
            if let Some(imported) = self.imported()? {
                let real = match imported == *design {
                    true => score.accuracy,
                    false => {
                        baseline.scorer.score(&self.engine, &Scene::nominal(&imported))?.accuracy
                    }
                };
                let simulator = self.profile.simulator;
                evaluation.diagnosis =
                    Some(Diagnosis::new(&self.engine, &imported, simulator, images, real)?);
            }
            self.write_build(folder, &scene, readings, images)?;
            self.write_summary(folder, &evaluation)?;
            Ok(evaluation)
        })
    }

    /// The perfect build's readings, if `evaluate` has left them.
    pub(super) fn perfect_readings(&self) -> Result<Option<Array2<f32>>> {
        let path = self.folder.path(EVALUATE).join(READINGS);
        let is_known = self.is_up_to_date(EVALUATE, &self.evaluation_key()?);
        is_known.then(|| ndarray_npy::read_npy(&path).in_file(&path)).transpose()
    }

    /// The design on its test images, with the perfect build of `evaluate`.
    pub(super) fn baseline(&self) -> Result<Baseline<'_>> {
        self.evaluate()?;
        Baseline::new(&self.engine, self.design()?, self.test_images()?, self.perfect_readings()?)
    }

    /// The readings of one build, and the light on its detector plane.
    pub(super) fn write_build(
        &self,
        folder: &Path,
        scene: &Scene,
        shares: &Array2<f32>,
        images: Option<&Images>,
    ) -> Result<()> {
        write_npy(&folder.join(READINGS), shares)?;
        write_npy(&folder.join("plane.npy"), &detector_plane(&self.engine, scene, images)?)
    }
}

/// What [`Pipeline::write_build`] wrote of the detector plane.
pub(super) fn read_plane(folder: &Path) -> Result<ndarray::Array3<f32>> {
    let path = folder.join("plane.npy");
    ndarray_npy::read_npy(&path).in_file(&path)
}
