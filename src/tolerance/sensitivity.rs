//! What each error costs alone.

use super::Study;
use crate::design::errors::ErrorSource;
use crate::error::Result;
use crate::score::Score;
use crate::stats::mean;
use serde::{Deserialize, Serialize};

/// The mean loss from one error alone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Effect {
    pub error: ErrorSource,
    pub accuracy_loss: f64,
    pub contrast_loss: f64,
    pub efficiency_loss: f64,
}

/// The errors, the most harmful first, and what they would add up to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sensitivity {
    pub errors: Vec<Effect>,
    /// Each error on each layer alone; empty unless asked for.
    pub layers: Vec<Effect>,
    /// The root of the sum of the errors' squared losses, as lens design estimates it.
    pub root_sum_square_loss: f64,
    /// Their plain sum, which holds where each loss is quadratic in its error.
    pub summed_loss: f64,
}

impl Effect {
    /// Contrast moves before any answer does, so it ranks the errors too small to change one.
    fn harm(&self) -> f64 {
        self.accuracy_loss.max(0.0) + 0.1 * self.contrast_loss
    }
}

impl Study<'_> {
    fn effects(&self, task: &str, errors: Vec<ErrorSource>) -> Result<Vec<Effect>> {
        let nominal = self.nominal()?;
        let mut effects = self.each(task, errors, |error| {
            let scores =
                self.scan_scores(self.scan(), &self.settings.errors.with([error.clone()]))?;
            let loss = |value: fn(&Score) -> f64| value(nominal) - mean(scores.iter().map(value));
            Ok(Effect {
                error,
                accuracy_loss: loss(|score| score.accuracy),
                contrast_loss: loss(|score| score.contrast),
                efficiency_loss: loss(|score| score.efficiency),
            })
        })?;
        effects.sort_by(|a, b| b.harm().total_cmp(&a.harm()));
        Ok(effects)
    }

    pub fn sensitivity(&self) -> Result<Option<Sensitivity>> {
        let Some([alone, by_layer]) = self.scans.ranked.clone() else { return Ok(None) };
        let errors = self.effects("sensitivity", alone)?;
        let losses = errors.iter().map(|effect| effect.accuracy_loss.max(0.0));
        Ok(Some(Sensitivity {
            layers: self.effects("sensitivity by layer", by_layer)?,
            root_sum_square_loss: losses.clone().map(|loss| loss * loss).sum::<f64>().sqrt(),
            summed_loss: losses.sum(),
            errors,
        }))
    }
}
