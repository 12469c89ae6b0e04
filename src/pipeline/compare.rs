//! Several designs under the same draws of errors.

use super::{Existing, Pipeline};
use crate::design::Network;
use crate::design::errors::{ErrorKind, Target};
use crate::engine::Engine;
use crate::error::{Error, InFile, Result};
use crate::files::write_json;
use crate::profile::Profile;
use crate::progress::Progress;
use crate::report::write_comparison;
use crate::score::{Answers, Score};
use crate::tolerance::compare::{Comparison, Difference, Entry, Vote};
use crate::tolerance::{Depth, Directions, Outcome, Sweeping, ToleranceSettings};
use std::path::{Path, PathBuf};

/// One design of a comparison.
pub struct Contender {
    pub name: String,
    /// A profile and an output folder for each seed. The first is the one that is studied.
    pub runs: Vec<(Profile, PathBuf)>,
}

/// What the first profile's study means for `profile`. Only errors of skip paths are left out where
/// there are none; any other that the design cannot take is refused, since dropping it would flatter.
fn shared_settings(first: &Profile, profile: &Profile, images: usize) -> Result<ToleranceSettings> {
    let (shared, network) = (&first.tolerance, &profile.network);
    let applies = |kind: ErrorKind| kind.target() != Target::Skip || !network.skips.is_empty();
    let errors = shared
        .errors
        .with(shared.errors.sources.iter().filter(|source| applies(source.kind)).cloned());
    let mut sweeps = shared.sweeps.clone();
    let mut models = vec![errors.clone()];
    if let Sweeping::Listed(list) = &mut sweeps {
        list.retain(|sweep| applies(sweep.0));
        let sizes = list
            .iter()
            .flat_map(|(kind, sizes)| sizes.iter().map(|&size| errors.source_like(*kind, size)));
        models.extend(sizes.map(|source| errors.with([source])));
    }
    models.iter().try_for_each(|model| model.check(network)).map_err(|(kind, why)| {
        Error::Invalid(format!(
            "{} cannot take the errors of {}: {}: {why}",
            profile.name,
            first.name,
            kind.name()
        ))
    })?;
    let own = profile.tolerance.directions.as_ref().map(|directions| directions.layers.clone());
    let directions = shared.directions.clone().map(|directions| Directions {
        layers: own.unwrap_or(vec![network.layers.len() / 2]),
        ..directions
    });
    Ok(ToleranceSettings {
        errors,
        sweeps,
        directions,
        images: Some(images),
        sensitivity: Depth::None,
        map: None,
        budget: false,
        ..shared.clone()
    })
}

impl Pipeline<'_> {
    /// The answer to each test image, the validation accuracy, and the true labels.
    fn ballot(&self) -> Result<(Vec<usize>, f64, Vec<usize>)> {
        let validation = self.made()?.history.last().and_then(|epoch| epoch.validation_accuracy);
        let (validation, images) = validation.zip(self.test_images()?).ok_or_else(|| {
            Error::Invalid(format!("--vote: {} has no validation accuracy to weight it by; train it with train.validation_images above 0", self.profile.name))
        })?;
        let path = self.out.join("evaluate/detectors.npy");
        let shares = ndarray_npy::read_npy(&path).in_file(&path)?;
        Ok((
            Answers::new(self.design()?, &shares, &images.labels).predictions,
            validation,
            images.labels.clone(),
        ))
    }
}

/// Makes each design in its own folder, studies all under the first one's errors, and writes the
/// summary, the trials and the page into `out`.
pub fn compare(
    contenders: &[Contender],
    vote: bool,
    out: &Path,
    existing: Existing,
    engine: &Engine,
    progress: &dyn Progress,
) -> Result<Comparison> {
    let profiles: Vec<&Profile> =
        contenders.iter().filter_map(|contender| Some(&contender.runs.first()?.0)).collect();
    let first = *profiles
        .first()
        .filter(|_| profiles.len() == contenders.len())
        .ok_or_else(|| Error::Invalid("compare needs a profile for each design".into()))?;
    let test = |profile: &Profile| {
        profile
            .data
            .as_ref()
            .map(|data| (data.source.clone(), data.classes.clone(), data.test_images))
    };
    if let Some(other) = profiles.iter().find(|other| {
        other.network.classifies() != first.network.classifies()
            || vote && test(other) != test(first)
    }) {
        return Err(Error::Invalid(format!(
            "{} and {} are not tested on the same images; give them the same [data]",
            first.name, other.name
        )));
    }
    let usual = profiles.iter().map(|profile| &profile.network).map(Network::usual_images).min();
    let images = first.tolerance.images.or(usual).unwrap_or(usize::MAX);
    let settings: Vec<_> = profiles
        .iter()
        .map(|profile| shared_settings(first, profile, images))
        .collect::<Result<_>>()?;

    let (mut designs, mut trials, mut ballots) =
        (Vec::<Entry>::new(), Vec::<Vec<Outcome>>::new(), Vec::new());
    for (contender, settings) in contenders.iter().zip(&settings) {
        let open = |(profile, folder): &(Profile, PathBuf)| {
            progress.note(&format!("{} in {}", contender.name, folder.display()));
            Pipeline::new(profile.clone(), folder, existing, engine.clone(), progress)
        };
        let studied = open(&contender.runs[0])?;
        let mut accuracies = vec![studied.evaluate()?.score.accuracy];
        for run in &contender.runs[1..] {
            accuracies.push(open(run)?.evaluate()?.score.accuracy);
        }
        ballots.extend(vote.then(|| studied.ballot()).transpose()?);
        let (findings, outcomes) = studied.study(settings, |study| {
            let (findings, outcomes) = study.run()?;
            studied.write_trials(
                &out.join(format!("trials-{}.csv", contender.name)),
                study,
                &outcomes,
            )?;
            Ok((findings, outcomes))
        })?;
        let difference = designs.first().map(|first| {
            Difference::new([&trials[0], &outcomes], [&first.seed_accuracies, &accuracies])
        });
        designs.push(Entry {
            difference,
            ..Entry::new(contender.name.clone(), studied.design()?, accuracies, findings)
        });
        trials.push(outcomes);
    }
    let vote = ballots.first().map(|(_, _, labels)| {
        let (answers, weights): (Vec<_>, Vec<_>) =
            ballots.iter().map(|ballot| (ballot.0.clone(), ballot.1)).unzip();
        Vote::new(&answers, &weights, labels, first.network.readout.classes)
    });
    let comparison = Comparison { designs, vote };
    let scores: Vec<Vec<Score>> = trials
        .into_iter()
        .map(|outcomes| outcomes.into_iter().map(|outcome| outcome.score).collect())
        .collect();
    write_comparison(&comparison, &scores, first.network.merit(), &first.references, out)?;
    write_json(&out.join("summary.json"), &super::to_json(&first.network, &comparison))?;
    Ok(comparison)
}
