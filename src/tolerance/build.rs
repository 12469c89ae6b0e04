//! One build on the bench: adjusted, read with the detectors' noise, and scored.

use super::{Compensation, Limits, Study};
use crate::design::errors::Draw;
use crate::engine::Scene;
use crate::error::Result;
use crate::score::Score;
use ndarray::Array2;
use serde::{Deserialize, Serialize};

/// The least power is sought within so many doublings of the source's, to 3 %.
const DOUBLINGS: (f64, usize) = (40.0, 11);

/// What one build did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// On all the test images, as [`Baseline::score`](crate::score::Baseline::score) gives it.
    pub score: Score,
    pub compensation: Option<Compensation>,
    /// The share of its images that only one of it and the perfect build got right.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub disagreement: f64,
    /// The weakest source with which it meets the limits, in watts, if that was sought and any will do.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub least_power: Option<f64>,
}

/// A shard's checksum is of its trials as they are written, so older ones must be written as they were.
fn is_zero(share: &f64) -> bool {
    *share == 0.0
}

/// One build after its compensators.
pub struct Build<'a> {
    pub scene: Scene<'a>,
    /// `[image, detector]`, with noise and gains.
    pub readings: Array2<f32>,
    pub outcome: Outcome,
}

/// The least factor on the source's power that `passes`, if a source without noise does.
fn least_factor(passes: impl Fn(f64) -> Result<bool>) -> Result<Option<f64>> {
    if !passes(f64::INFINITY)? {
        return Ok(None);
    }
    let [mut low, mut high] = [-DOUBLINGS.0, DOUBLINGS.0];
    for _ in 0..DOUBLINGS.1 {
        let middle = (low + high) / 2.0;
        *(if passes(middle.exp2())? { &mut high } else { &mut low }) = middle;
    }
    Ok((high < DOUBLINGS.0).then(|| high.exp2()))
}

impl<'a> Study<'a> {
    /// The build of `draw` on the `shown` images. With `limits`, it also finds its least power.
    pub fn build(&self, draw: Draw, shown: &[usize], limits: Option<Limits>) -> Result<Build<'a>> {
        let (baseline, mut scene) = (&self.baseline, Scene::with(self.design, draw));
        let adjust = |images| self.settings.compensators.adjust(self.engine, &mut scene, images);
        let compensation = self.calibration.as_ref().map(adjust).transpose()?;
        let gains = compensation.as_ref().map_or(&[][..], |compensation| &compensation.gains);
        let read = |draw: &Draw, image: usize, shares: &mut [f32]| {
            baseline.scorer.stimuli().add_noise(draw, image, shares);
            shares.iter_mut().zip(gains).for_each(|(share, gain)| *share *= gain);
        };
        let light =
            baseline.readings(&scene, shown, |image, shares| read(&scene.draw, image, shares))?;
        let of_light = baseline.score(&scene, shown, &light)?;
        let judge = |draw: &Draw| {
            let mut readings = light.as_standard_layout().into_owned();
            if !draw.has_noise() && gains.is_empty() {
                return Ok((of_light.clone(), readings));
            }
            for (mut row, &image) in readings.outer_iter_mut().zip(shown) {
                read(draw, image, row.as_slice_mut().expect("the layout is standard"));
            }
            // Noise and gain are electronic: they change the answers, not the light.
            let (score, disagreement) = baseline.score(&scene, shown, &readings)?;
            Result::Ok((
                (Score { efficiency: of_light.0.efficiency, ..score }, disagreement),
                readings,
            ))
        };
        let ((score, disagreement), readings) = judge(&scene.draw)?;
        let mut least_power = None;
        if let Some((limits, power)) = limits.zip(self.settings.errors.beam_power) {
            let passes = |factor| Ok(limits.met_by(&judge(&scene.draw.brightened(factor))?.0.0));
            least_power = least_factor(passes)?.map(|factor| factor * power);
        }
        Ok(Build {
            outcome: Outcome { score, compensation, disagreement, least_power },
            scene,
            readings,
        })
    }
}
