//! The commands that run one profile's stages.

use super::Output;
use super::arguments::{Options, Stage};
use super::terminal::Terminal;
use d2fab::pipeline::{Access, Existing, Pipeline};
use d2fab::profile::Profile;
use d2fab::report::{Advice, PAGE, tables};
use d2fab::tolerance::{Findings, Shard};
use d2fab::units::show_share;
use d2fab::{Error, Result};
use serde_json::json;
use std::path::Path;

#[derive(Clone, Copy, PartialEq)]
pub enum Step {
    Run,
    Train,
    Import,
    Evaluate,
    Tolerance,
    Replay(Option<usize>),
    Shard(Shard),
    Merge,
    Export,
    Verify,
    Report,
}

pub fn run(step: Step, Stage { profile: path, options }: &Stage) -> Result<Output> {
    let profile = Profile::load(path, &options.overrides)?;
    let lacks = |what: &str| Err(Error::Invalid(format!("{}: {what}", path.display())));
    match step {
        Step::Train if profile.train.is_none() => {
            return lacks(
                "train: missing; add [train] to repair the imported masks, or use `d2fab import`",
            );
        }
        Step::Import if profile.import.is_none() => {
            return lacks("import: missing; add [import] with files, which `d2fab inspect` drafts");
        }
        Step::Merge if options.retrain => {
            return Err(Error::Invalid(
                "--retrain: the shards are of the design as it is; leave it out".into(),
            ));
        }
        _ => {}
    }
    let engine = options.prepare()?;
    let makes = matches!(step, Step::Run | Step::Train | Step::Import);
    let existing = options.existing(if makes { Existing::MustMatch } else { Existing::MustFit });
    let access = match step {
        Step::Shard(_) => Access::Shared,
        Step::Merge => Access::InTurn,
        _ => Access::Alone,
    };
    let (out, terminal) = (options.out_for(&profile), Terminal::default());
    let pipeline = Pipeline::open(profile, &out, existing, access, engine, &terminal)?;
    match step {
        Step::Run | Step::Report => report(&pipeline, options),
        Step::Train | Step::Import => design(&pipeline),
        Step::Evaluate => evaluate(&pipeline),
        Step::Tolerance => Ok(study(&pipeline, &pipeline.tolerance()?)),
        Step::Shard(part) => shard(&pipeline, part),
        Step::Merge => Ok(study(&pipeline, &pipeline.merge()?)),
        Step::Replay(trial) => replay(&pipeline, trial),
        Step::Export => export(&pipeline),
        Step::Verify => verify(&pipeline),
    }
}

fn design(pipeline: &Pipeline) -> Result<Output> {
    let stored = pipeline.stored_design()?;
    pipeline.masks()?;
    let parameters = stored.design.parameters.count();
    let validation = stored.history.last().and_then(|epoch| epoch.validation_accuracy);
    let score = validation
        .map_or(String::new(), |share| format!(", {} on validation images", show_share(share)));
    let text = format!("{}: {parameters} parameters{score}", stored.path.display());
    let path = stored.path.to_string_lossy();
    Ok(Output::new(
        [text],
        json!({ "design": path, "parameters": parameters, "validation_accuracy": validation, "epochs": stored.history }),
    ))
}

fn evaluate(pipeline: &Pipeline) -> Result<Output> {
    let evaluation = pipeline.evaluate()?;
    let parts =
        evaluation.warning().into_iter().chain([tables::evaluation(&evaluation).to_string()]);
    Ok(Output::new(parts, pipeline.to_json(&evaluation)))
}

fn study(pipeline: &Pipeline, findings: &Findings) -> Output {
    let merit = pipeline.profile.network.merit();
    Output::new(tables::findings(findings, merit), pipeline.to_json(findings))
}

fn shard(pipeline: &Pipeline, shard: Shard) -> Result<Output> {
    let file = pipeline.shard(shard)?.display().to_string();
    Ok(Output::new([format!("Shard {shard}: {file}")], json!({ "shard": shard, "file": file })))
}

fn replay(pipeline: &Pipeline, trial: Option<usize>) -> Result<Output> {
    let replay = pipeline.replay(trial)?;
    let page =
        format!("Trial {}: {}", replay.trial, Path::new(&replay.folder).join(PAGE).display());
    Ok(Output::new(
        [tables::evaluation(&replay.evaluation).to_string(), page],
        pipeline.to_json(&replay),
    ))
}

fn export(pipeline: &Pipeline) -> Result<Output> {
    let assembly = pipeline.export()?;
    let folder = pipeline.out().join("fab").display().to_string();
    Ok(Output::new(
        [assembly.to_string(), format!("Files: {folder}")],
        json!({ "folder": folder, "assembly": assembly }),
    ))
}

fn verify(pipeline: &Pipeline) -> Result<Output> {
    let verification = pipeline.verify()?;
    let (ladder, merit) = (&verification.ladder, pipeline.profile.network.merit());
    let files = match verification.files_checked {
        true => "The files hold the design.",
        false => verification
            .withheld
            .as_deref()
            .unwrap_or("No files were checked: the profile has no [fabrication]."),
    };
    let expected = format!(
        "{files} A perfect build would reach {} {merit}.",
        show_share(ladder.expected_accuracy)
    );
    Ok(Output::new(
        [tables::ladder(ladder, merit).to_string(), expected]
            .into_iter()
            .chain(verification.warning()),
        pipeline.to_json(&verification),
    ))
}

/// The advice with this command's `--out`, which the files do not depend on.
fn with_options(advice: &Advice, options: &Options) -> String {
    let out = options.out.as_ref().map(|out| out.to_string_lossy());
    let mut command = advice.command.clone();
    command
        .extend(out.map(|out| format!(" --out {}", shlex::try_quote(&out).unwrap_or(out.clone()))));
    format!("{}\n  {command}", advice.text)
}

fn report(pipeline: &Pipeline, options: &Options) -> Result<Output> {
    let verdict = pipeline.report()?;
    let page = pipeline.out().join(PAGE).display().to_string();
    let mut json = pipeline.to_json(&verdict);
    json["report"] = page.clone().into();
    let advice = Vec::from_iter(verdict.advice.iter().map(|advice| with_options(advice, options)));
    let parts = [
        verdict.warnings,
        verdict.findings,
        advice,
        verdict.caveats,
        vec![format!("Report: {page}")],
    ];
    Ok(Output::new(
        parts.iter().filter(|lines| !lines.is_empty()).map(|lines| lines.join("\n")),
        json,
    ))
}
