//! Several designs under the same draws of errors.

use super::folder::{Folder, Record};
use super::names::{COMPARED, COMPARISON, EVALUATE, SUMMARY};
use super::tolerance::write_trials;
use super::{Access, Existing, Pipeline, common_ground};
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::files::write_json;
use crate::profile::Profile;
use crate::progress::Progress;
use crate::report::{FORMATS, PAGE, SHEET, write_comparison};
use crate::score::Score;
use crate::tolerance::compare::{Comparison, Difference, Entry, Vote};
use crate::tolerance::{Findings, Outcome, Shard, ToleranceSettings};
use std::path::{Path, PathBuf};

/// One design of a comparison.
pub struct Contender {
    pub name: String,
    /// A profile and an output folder for each seed.
    pub runs: Vec<(Profile, PathBuf)>,
}

/// Designs that can be compared, each with its study.
pub struct Contest<'a> {
    pub contenders: Vec<Contender>,
    studies: Vec<ToleranceSettings>,
    /// For each contender, the keys that make it a variant, with their values.
    varied: Vec<Vec<(String, String)>>,
    existing: Existing,
    engine: Engine,
    progress: &'a dyn Progress,
}

/// One seed of one design, with its study.
type Training<'a> = (&'a (Profile, PathBuf), &'a ToleranceSettings);

impl Pipeline<'_> {
    fn compared(&self, settings: &ToleranceSettings) -> Result<(Findings, Vec<Outcome>)> {
        self.stage(COMPARED, &self.study_key(settings)?, |_| {
            self.study(settings, |study| study.run())
        })
    }

    /// Whether all that a comparison needs of this design is in its folder.
    fn is_compared(&self, study: &ToleranceSettings) -> Result<bool> {
        Ok(self.has_design()?
            && self.is_up_to_date(EVALUATE, &self.evaluation_key()?)
            && self.is_up_to_date(COMPARED, &self.study_key(study)?))
    }

    /// The answer to each test image, the validation accuracy, and the true labels.
    fn ballot(&self) -> Result<(Vec<usize>, f64, Vec<usize>)> {
        let validation =
            self.stored_design()?.history.last().and_then(|epoch| epoch.validation_accuracy);
        let (validation, images) = validation.zip(self.test_images()?).ok_or_else(|| {
            Error::Invalid(format!("--vote: {} has no validation accuracy to weight it by; train it with train.validation_images above 0", self.profile.name))
        })?;
        let baseline = self.baseline()?;
        let answers =
            baseline.perfect()?.answers.iter().flat_map(|answers| answers.predictions.clone());
        Ok((answers.collect(), validation, images.labels.clone()))
    }
}

impl<'a> Contest<'a> {
    /// Fails unless every design can meet the first one's test images and errors.
    pub fn new(
        contenders: Vec<Contender>,
        existing: Existing,
        engine: Engine,
        progress: &'a dyn Progress,
    ) -> Result<Self> {
        let designs: Option<Vec<_>> =
            contenders.iter().map(|one| Some((one.name.as_str(), &one.runs.first()?.0))).collect();
        let designs = designs
            .filter(|designs| !designs.is_empty())
            .ok_or_else(|| Error::Invalid("compare needs a profile for each design".into()))?;
        let studies = common_ground::studies(&designs, progress)?;
        Ok(Self { contenders, studies, varied: Vec::new(), existing, engine, progress })
    }

    /// Tells which keys and values make each contender a variant. A key whose values are numbers gets a curve.
    pub fn varying(self, varied: Vec<Vec<(String, String)>>) -> Self {
        Self { varied, ..self }
    }

    fn open(&self, (profile, folder): &(Profile, PathBuf), access: Access) -> Result<Pipeline<'a>> {
        self.progress.note(&format!("in {}", folder.display()));
        let engine = self.engine.clone();
        Pipeline::open(profile.clone(), folder, self.existing, access, engine, self.progress)
    }

    /// The comparison's own folder. It may be a design's too, so it is not locked as a whole.
    fn folder(&self, out: &Path) -> Result<Folder<'a>> {
        let inputs = self.each_training().flat_map(|(run, _)| run.0.files_read());
        Folder::open(out, Access::Glance, inputs, self.progress)
    }

    fn each_training(&self) -> impl Iterator<Item = Training<'_>> {
        self.contenders
            .iter()
            .zip(&self.studies)
            .flat_map(|(contender, study)| contender.runs.iter().map(move |run| (run, study)))
    }

    /// How many designs there are, counting each seed's.
    pub fn trainings(&self) -> usize {
        self.each_training().count()
    }

    /// The number, from 1, and the folder of each training that has not finished.
    fn unfinished(&self) -> Result<Vec<(usize, &Path)>> {
        let mut unfinished = Vec::new();
        for (number, (run, study)) in (1..).zip(self.each_training()) {
            if !self.open(run, Access::Glance)?.is_compared(study)? {
                unfinished.push((number, run.1.as_path()));
            }
        }
        Ok(unfinished)
    }

    /// The shards that have yet to run, where each training is one.
    pub fn trainings_to_run(&self) -> Result<Vec<usize>> {
        self.open(&self.contenders[0].runs[0], Access::Glance)?.prepare_jobs()?;
        Ok(self.unfinished()?.iter().map(|training| training.0).collect())
    }

    /// [`Pipeline::set_design_aside`] for each design and seed.
    pub fn set_designs_aside(&self) -> Result<()> {
        self.each_training()
            .try_for_each(|(run, _)| self.open(run, Access::Alone)?.set_design_aside())
    }

    /// Makes, evaluates and studies the designs that fall to `shard`, and gives their folders.
    pub fn shard(&self, shard: Shard) -> Result<Vec<&Path>> {
        let mut folders = Vec::new();
        for (run, study) in shard.share(self.each_training()) {
            let pipeline = self.open(run, Access::InTurn)?;
            pipeline.evaluate()?;
            pipeline.compared(study)?;
            folders.push(run.1.as_path());
        }
        Ok(folders)
    }

    /// The comparison from what shards have made, all of which must be there.
    pub fn merge(&self, vote: bool, out: &Path) -> Result<Comparison> {
        // Nobody watches a job fail, and an earlier comparison would pass for this one.
        self.folder(out)?.withdraw(COMPARISON)?;
        let count = self.trainings();
        let named = |&(number, folder): &(usize, &Path)| {
            format!("shard {number}/{count}: {}", folder.display())
        };
        let missing: Vec<String> = self.unfinished()?.iter().map(named).collect();
        if !missing.is_empty() {
            return Err(Error::Failed(format!(
                "these designs are missing, unfinished or studied under other errors:\n  {}\nRun them with `d2fab compare --shard`, or submit again",
                missing.join("\n  ")
            )));
        }
        self.compare_with(Access::InTurn, vote, out)
    }

    /// Makes each design in its own folder, studies all under the first one's errors, and writes
    /// the summary, the trials and the page into `out`.
    pub fn compare(&self, vote: bool, out: &Path) -> Result<Comparison> {
        self.compare_with(Access::Alone, vote, out)
    }

    fn compare_with(&self, access: Access, vote: bool, out: &Path) -> Result<Comparison> {
        let folder = self.folder(out)?;
        let sheets = FORMATS.map(|ending| SHEET.replace("svg", ending));
        folder.refuse_foreign(
            COMPARISON,
            &[&[SUMMARY, PAGE], &sheets.each_ref().map(String::as_str)[..]].concat(),
        )?;
        if self.existing == Existing::Replace {
            folder.withdraw(COMPARISON)?;
        }
        let (mut warnings, mut left_out) = (Vec::new(), None);
        let mut evaluate = |pipeline: &Pipeline| {
            pipeline.evaluate()?;
            let own = &pipeline.test_set()?.left_out;
            if left_out.get_or_insert_with(|| own.clone()) != own {
                let why = "its design and the first were trained on different ones of the test images, so their scores cannot be compared; add --retrain, or give a data.source with new test images";
                return Err(Error::file(pipeline.out(), why));
            }
            Ok(())
        };
        let (mut designs, mut trials, mut ballots) =
            (Vec::<Entry>::new(), Vec::<Vec<Vec<Outcome>>>::new(), Vec::new());
        for (index, (contender, settings)) in self.contenders.iter().zip(&self.studies).enumerate()
        {
            let (mut studies, mut runs, mut design) = (Vec::new(), Vec::new(), None);
            for run in &contender.runs {
                let pipeline = self.open(run, access)?;
                evaluate(&pipeline)?;
                if design.is_none() {
                    design = Some(pipeline.design()?.clone());
                    ballots.extend(vote.then(|| pipeline.ballot()).transpose()?);
                    let own = pipeline.provenance_warnings()?;
                    warnings.extend(own.iter().map(|text| format!("{}: {text}", contender.name)));
                }
                let (findings, outcomes) = pipeline.compared(settings)?;
                studies.push(findings);
                runs.push(outcomes);
            }
            let design = design.expect("each contender has a run");
            let mut entry = Entry::new(contender.name.clone(), &design, studies, &runs);
            entry.profile = contender.runs[0].0.name.clone();
            entry.varied = self.varied.get(index).cloned().unwrap_or_default();
            entry.difference =
                designs.first().map(|first| Difference::new([first, &entry], [&trials[0], &runs]));
            designs.push(entry);
            trials.push(runs);
        }
        let first = &self.contenders[0].runs[0].0;
        let vote = ballots.first().map(|(_, _, labels)| {
            let (answers, weights): (Vec<_>, Vec<_>) =
                ballots.iter().map(|ballot| (ballot.0.clone(), ballot.1)).unzip();
            Vote::new(&answers, &weights, labels, first.network.readout.classes)
        });
        let comparison = Comparison { designs, vote };
        let scores: Vec<Vec<Score>> = trials
            .iter()
            .map(|runs| runs[0].iter().map(|outcome| outcome.score.clone()).collect())
            .collect();
        folder.publish(COMPARISON, Record::default(), |out| {
            for ((one, settings), runs) in self.contenders.iter().zip(&self.studies).zip(&trials) {
                for (index, ((profile, _), outcomes)) in one.runs.iter().zip(runs).enumerate() {
                    let seed =
                        if index > 0 { format!("-seed-{}", profile.seed) } else { String::new() };
                    let path = out.join(format!("trials-{}{seed}.csv", one.name));
                    write_trials(&path, &profile.network, settings, outcomes)?;
                }
            }
            let merit = first.network.merit();
            write_comparison(&comparison, &scores, merit, &first.references, warnings, out)?;
            write_json(&out.join(SUMMARY), &super::to_json(&first.network, &comparison))
        })?;
        Ok(comparison)
    }
}
