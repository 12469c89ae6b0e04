//! From detector powers to class scores and a loss, and back.

use crate::design::{Design, Parameter, Scheme};

/// Keeps a dark image from dividing by zero.
const DARK: f64 = 1e-30;

/// What training minimises: a weighted sum.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Loss {
    /// Softmax cross-entropy of the scores.
    pub cross_entropy: f64,
    /// Divides the normalised optical scores before the softmax.
    pub temperature: f64,
    /// Σ (share − target)² over the detectors, where the target is all light on the right one.
    pub mse: f64,
    /// −ln of the share of the input power on the right detector.
    pub efficiency: f64,
    /// An image that puts this share there gains nothing from more.
    pub efficiency_goal: f64,
    /// The mean of 1 − cos(Δφ) between neighbouring pixels.
    pub smoothness: f64,
}

impl Default for Loss {
    fn default() -> Self {
        Self {
            cross_entropy: 1.0,
            temperature: 0.1,
            mse: 0.0,
            efficiency: 0.0,
            efficiency_goal: 1.0,
            smoothness: 0.0,
        }
    }
}

/// How one image did.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ImageScore {
    pub loss: f64,
    pub correct: bool,
    /// The share of the softmax that went to wrong classes.
    pub wrong_share: f32,
}

pub(super) struct Judged {
    pub score: ImageScore,
    /// The gradient for the scores and the dense layer's inputs, whose product is the weights'.
    pub dense: (Vec<f64>, Vec<f64>),
}

/// The first of the largest.
pub fn winner(values: &[f64]) -> usize {
    (1..values.len()).fold(0, |best, index| if values[index] > values[best] { index } else { best })
}

/// Powers over their mean: what a dense layer reads.
fn levelled(shares: &[f64]) -> Vec<f64> {
    let mean = shares.iter().sum::<f64>() / shares.len() as f64 + DARK;
    shares.iter().map(|share| share / mean).collect()
}

/// The score of each class, the largest of which is the answer.
pub fn scores(design: &Design, shares: &[f64]) -> Vec<f64> {
    let classes = design.network.readout.classes;
    match design.network.readout.scheme {
        Scheme::Conventional => {
            let brightest = shares[winner(shares)].abs() + DARK;
            shares.iter().map(|share| share / brightest).collect()
        }
        Scheme::Differential => {
            let pairs = shares[..classes].iter().zip(&shares[classes..]);
            pairs.map(|(plus, minus)| (plus - minus) / (plus.abs() + minus.abs() + DARK)).collect()
        }
        Scheme::Hybrid => {
            let (inputs, parameters) = (levelled(shares), &design.parameters);
            let rows =
                parameters[Parameter::Weights].rows().into_iter().zip(&parameters[Parameter::Bias]);
            rows.map(|(row, &bias)| {
                row.iter().zip(&inputs).fold(bias.into(), |sum, (&w, x)| sum + f64::from(w) * x)
            })
            .collect()
        }
    }
}

/// By how much the score of `label` exceeds the best of the others, and that other score.
pub fn lead(scores: &[f64], label: usize) -> (f64, f64) {
    let wrong = scores.iter().enumerate().filter(|(class, _)| *class != label);
    let rival = wrong.map(|(_, &score)| score).reduce(f64::max).unwrap_or(0.0);
    (scores[label] - rival, rival)
}

impl Loss {
    /// The gradient for each detector's share of the input power, and the loss.
    pub(super) fn judge(
        &self,
        design: &Design,
        shares: &[f64],
        label: usize,
    ) -> (Vec<f64>, Judged) {
        let readout = &design.network.readout;
        let scores = scores(design, shares);
        let sharpness = if readout.scheme == Scheme::Hybrid { 1.0 } else { 1.0 / self.temperature };
        let best = winner(&scores);
        let weights: Vec<f64> =
            scores.iter().map(|score| ((score - scores[best]) * sharpness).exp()).collect();
        let total: f64 = weights.iter().sum();
        let mut loss =
            self.cross_entropy * (total.ln() + (scores[best] - scores[label]) * sharpness);
        let miss = |class: usize| weights[class] / total - f64::from(class == label);
        let by_score: Vec<f64> =
            (0..scores.len()).map(|class| self.cross_entropy * sharpness * miss(class)).collect();

        let mut by_share = vec![0.0; shares.len()];
        let mut inputs = Vec::new();
        match readout.scheme {
            Scheme::Conventional => {
                for (class, slope) in by_score.iter().enumerate() {
                    by_share[class] += slope / (shares[best] + DARK);
                    by_share[best] -= slope * scores[class] / (shares[best] + DARK);
                }
            }
            Scheme::Differential => {
                for (plus, slope) in by_score.iter().enumerate() {
                    let minus = plus + readout.classes;
                    let sum = shares[plus] + shares[minus] + DARK;
                    by_share[plus] = slope * (1.0 - scores[plus]) / sum;
                    by_share[minus] = -slope * (1.0 + scores[plus]) / sum;
                }
            }
            Scheme::Hybrid => {
                inputs = levelled(shares);
                let columns = design.parameters[Parameter::Weights].columns().into_iter();
                let by_input: Vec<f64> = columns
                    .map(|w| w.iter().zip(&by_score).map(|(&w, g)| f64::from(w) * g).sum())
                    .collect();
                let count = shares.len() as f64;
                let common = by_input.iter().zip(&inputs).map(|(g, x)| g * x).sum::<f64>() / count;
                let mean = shares.iter().sum::<f64>() / count + DARK;
                by_share = by_input.iter().map(|slope| (slope - common) / mean).collect();
            }
        }

        let own = readout.detectors_of(label);
        let delivered = own.clone().map(|detector| shares[detector]).sum::<f64>() + 1e-12;
        if delivered < self.efficiency_goal {
            loss += self.efficiency * (self.efficiency_goal / delivered).ln();
            own.for_each(|detector| by_share[detector] -= self.efficiency / delivered);
        }
        for (detector, (share, slope)) in shares.iter().zip(&mut by_share).enumerate() {
            let off = share - f64::from(detector == label);
            loss += self.mse * off * off;
            *slope += 2.0 * self.mse * off;
        }
        let score = ImageScore { loss, correct: best == label, wrong_share: -miss(label) as f32 };
        (by_share, Judged { score, dense: (by_score, inputs) })
    }
}
