//! A build's readings from the images' principal components, held to a bound in that very build.
//!
//! What the components leave out is much the same in a build with errors as in the perfect one, so
//! it is added from there. Some images are also propagated one by one. They measure the error in
//! power, which decides how many components it takes. The closest calls are then propagated too,
//! until the rest are unlikely to change the accuracy. Where that would cost nearly as much as the
//! exact route, the exact one runs.

use crate::design::{Design, Network};
use crate::engine::{Detection, Engine, Scene, Stimuli};
use crate::error::Result;
use crate::stats::mean;
use ndarray::{Array1, Array2, Axis, Zip, aview1};
use statrs::distribution::{Continuous, ContinuousCDF, Normal};

/// The r.m.s. error in power to aim at. The bound is 2 %, and the rest allows for so few witnesses.
const POWER_ERROR: f64 = 0.015;
/// The bound on the error in accuracy, and how many of its standard deviations must fit inside.
const ACCURACY_ERROR: (f64, f64) = (0.002, 3.0);
/// The images that measure the error in power.
const WITNESSES: usize = 16;
/// Close calls are added so many at a time.
const STEP: usize = 8;
/// The numbers of probes that are tried in turn.
pub const PROBES: [usize; 10] = [16, 32, 48, 64, 80, 104, 136, 176, 240, 320];
/// About how many images an estimate propagates, for forecasts.
pub const TYPICAL_PROBES: usize = 120;
/// Of the exact route's cost.
const WORTH_IT: f64 = 0.8;
/// A forecast of the error with more probes may be so many times too high.
const HOPE: f64 = 2.0;

/// What a design's perfect build tells about its other builds, for one set of images.
pub struct Estimator {
    /// Each number of probes that is worth trying, with the powers that it misses: `[image, detector]`.
    shortfalls: Vec<(usize, Array2<f32>)>,
}

fn cost_through(detection: &Detection, probes: usize) -> f64 {
    detection.cost_through(probes).map_or(f64::INFINITY, |cost| cost + WITNESSES as f64)
}

fn size(shares: &Array2<f32>) -> f64 {
    mean(shares.iter().map(|&share| f64::from(share).powi(2))).sqrt().max(1e-30)
}

/// The power that leaves the input plane for each of the `chosen` images, as a column.
fn inputs(stimuli: &Stimuli, chosen: impl IntoIterator<Item = usize>) -> Array2<f32> {
    let powers = chosen.into_iter().map(|image| stimuli.powers()[image].max(f32::MIN_POSITIVE));
    Array1::from_iter(powers).insert_axis(Axis(1))
}

impl Estimator {
    /// Whether a build of `network` on so many `images` could be faster estimated than propagated.
    pub fn may_pay(network: &Network, images: usize) -> bool {
        network.slices().is_some()
            && network.is_linear()
            && ((PROBES[1] + WITNESSES) as f64) < WORTH_IT * images as f64
    }

    /// `perfect` is what [`Engine::detect`] gives for `design` without errors.
    pub fn new(
        engine: &Engine,
        design: &Design,
        stimuli: &Stimuli,
        perfect: &Array2<f32>,
    ) -> Result<Self> {
        let scene = Scene::nominal(design);
        let detection = Detection::new(engine, &scene, stimuli)?;
        let (cost, mut shortfalls) = (detection.cheapest().1, Vec::new());
        let pays = |&probes: &usize| cost_through(&detection, probes) < WORTH_IT * cost;
        if pays(&PROBES[1]) {
            let (perfect, basis) =
                (perfect * inputs(stimuli, 0..stimuli.len()), stimuli.principal_basis());
            let mut responses = detection.responses(basis)?;
            for probes in PROBES.into_iter().filter(|&n| n <= basis.len()).take_while(pays) {
                detection.extend(&mut responses, probes)?;
                shortfalls.push((probes, &perfect - detection.powers_through(&responses, None)?));
            }
        }
        Ok(Self { shortfalls })
    }

    /// `[image, detector]` for a build of the design, within the bounds; `None` where the exact route
    /// is about as fast. From an image and its readings, `lead` tells by how much the right answer leads.
    pub(crate) fn readings(
        &self,
        detection: &Detection,
        lead: impl Fn(usize, Vec<f32>) -> f64,
    ) -> Result<Option<Array2<f32>>> {
        let exact_cost = detection.cheapest().1;
        let Some((powers, spent)) = self.through_components(detection, exact_cost)? else {
            return Ok(None);
        };
        settle_close_calls(detection, detection.shares(powers), lead, exact_cost - spent)
    }

    /// The powers and their cost in images propagated; `None` if no number of probes will do.
    fn through_components(
        &self,
        detection: &Detection,
        exact_cost: f64,
    ) -> Result<Option<(Array2<f32>, f64)>> {
        let (stimuli, shown) = (detection.stimuli, &detection.shown);
        let pays = |tried: &(usize, _)| cost_through(detection, tried.0) < WORTH_IT * exact_cost;
        let shortfalls = &self.shortfalls[..self.shortfalls.partition_point(pays)];
        let Some((_, least)) = shortfalls.last() else { return Ok(None) };
        let spaced = (0..WITNESSES).map(|n| shown[(2 * n + 1) * shown.len() / (2 * WITNESSES)]);
        let witnesses = Vec::from_iter(spaced.clone());
        let (theirs, inputs) = (inputs(stimuli, spaced), inputs(stimuli, 0..stimuli.len()));
        let exact = detection.powers_of(&witnesses)? / &theirs;

        let mut responses = detection.responses(stimuli.principal_basis())?;
        for (probes, shortfall) in shortfalls {
            detection.extend(&mut responses, *probes)?;
            let missing =
                &exact - detection.powers_through(&responses, Some(&witnesses))? / &theirs;
            let expected = shortfall.select(Axis(0), &witnesses) / &theirs;
            // Large errors leave little likeness to the perfect build, and then less is added.
            let shared = missing.iter().zip(&expected).map(|(&a, &b)| f64::from(a) * f64::from(b));
            let weight = (mean(shared) / size(&expected).powi(2)).clamp(0.0, 1.0) as f32;
            // The probes may suit the witnesses better than most images.
            let usual = size(&(shortfall / &inputs));
            let luck = (usual / size(&expected)).clamp(1.0, 3.0);
            let error = luck * size(&(missing - expected * weight)) / size(&exact);
            if error <= POWER_ERROR {
                let mut powers = detection.powers_through(&responses, None)?;
                Zip::from(&mut powers)
                    .and(&shortfall.select(Axis(0), shown))
                    .for_each(|power, missed| *power = (*power + weight * missed).max(0.0));
                return Ok(Some((powers, cost_through(detection, *probes))));
            }
            if error * size(&(least / &inputs)) / usual > HOPE * POWER_ERROR {
                break;
            }
        }
        Ok(None)
    }
}

/// How far the count of right answers may be off, if each of the estimated `leads` errs as the
/// measured `shifts` did.
fn possible_miscount(leads: impl Iterator<Item = f64>, shifts: &[f64]) -> f64 {
    let (bias, normal) = (mean(shifts.iter().copied()), Normal::standard());
    let spread = mean(shifts.iter().map(|shift| shift * shift)).sqrt().max(1e-9);
    let (mut gained, mut variance, mut density) = (0.0, 0.0, 0.0);
    for lead in leads.take_while(|lead| lead.abs() < 6.0 * spread) {
        let right = normal.cdf((lead + bias) / spread);
        gained += right - f64::from(lead > 0.0);
        variance += right * (1.0 - right);
        density += normal.pdf((lead + bias) / spread);
    }
    // The bias is itself known only from the shifts.
    gained.abs() + ACCURACY_ERROR.1 * (variance + density * density / shifts.len() as f64).sqrt()
}

/// Replaces the readings of the closest calls by exact ones; `None` if over `budget` would need it.
fn settle_close_calls(
    detection: &Detection,
    mut shares: Array2<f32>,
    lead: impl Fn(usize, Vec<f32>) -> f64,
    budget: f64,
) -> Result<Option<Array2<f32>>> {
    let shown = &detection.shown;
    let leads = shares.outer_iter().zip(shown).map(|(row, &image)| lead(image, row.to_vec()));
    let leads = Vec::from_iter(leads);
    let mut closest = Vec::from_iter(0..leads.len());
    closest.sort_by(|&a, &b| leads[a].abs().total_cmp(&leads[b].abs()));
    let mut shifts = Vec::new();
    for places in closest.chunks(STEP).take(budget as usize / STEP) {
        let images = Vec::from_iter(places.iter().map(|&place| shown[place]));
        for (&place, powers) in places.iter().zip(detection.powers_of(&images)?.outer_iter()) {
            let exact = detection.readings(shown[place], powers);
            shares.row_mut(place).assign(&aview1(&exact));
            shifts.push(lead(shown[place], exact) - leads[place]);
        }
        let rest = closest[shifts.len()..].iter().map(|&place| leads[place]);
        if possible_miscount(rest, &shifts) <= ACCURACY_ERROR.0 * leads.len() as f64 {
            return Ok(Some(shares));
        }
    }
    Ok(None)
}
