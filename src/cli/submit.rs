//! `submit`.

use super::arguments::{Compare, Device, Options, Queue, Stage, Submit};
use super::terminal::{Terminal, say};
use super::{Output, compare};
use d2fab::cluster::{Call, Campaign, Job, path_text};
use d2fab::engine::Engine;
use d2fab::pipeline::{Access, Existing, Pipeline};
use d2fab::profile::Profile;
use d2fab::tolerance::as_ranges;
use d2fab::{Error, Result};
use serde_json::json;
use std::path::PathBuf;

/// The jobs of a campaign, before it is known where they run.
struct Work {
    out: PathBuf,
    design: Option<Call>,
    task: Call,
    shards: u16,
    shards_to_run: Vec<usize>,
    merge: Call,
}

/// `first`, then the options that every job shares, then the profiles.
fn arguments(first: &[String], options: &Options, profiles: &[PathBuf]) -> Result<Vec<String>> {
    let mut words = first.to_vec();
    if let Some(out) = &options.out {
        words.push(format!("--out={}", path_text(out)?));
    }
    words.extend(options.overrides.iter().map(|change| format!("--set={change}")));
    words.extend((options.device == Device::Gpu).then(|| "--device=gpu".into()));
    words.extend(options.keep_design.then(|| "--keep-design".into()));
    words.push("--".into());
    for profile in profiles {
        words.push(path_text(profile)?.into());
    }
    Ok(words)
}

/// Done now and not by the jobs: beside a killed one, the old design would pass for the new.
fn sets_designs_aside(options: &Options, queue: &Queue) -> bool {
    options.retrain && !queue.dry_run
}

fn study(Stage { profile: path, options }: &Stage, shards: u16, queue: &Queue) -> Result<Work> {
    let profile = Profile::load(path, &options.overrides)?;
    let maker = if profile.train.is_some() { "train" } else { "import" };
    let (out, terminal) = (options.out_for(&profile), Terminal::default());
    let existing = options.existing(Existing::MustFit);
    let aside = sets_designs_aside(options, queue);
    let access = if aside { Access::Alone } else { Access::Glance };
    let pipeline = Pipeline::open(profile, &out, existing, access, Engine::default(), &terminal)?;
    let shards_to_run = pipeline.shards_to_run(shards)?;
    aside.then(|| pipeline.set_design_aside()).transpose()?;
    let call = |command| Ok((command, arguments(&[], options, std::slice::from_ref(path))?));
    Ok(Work {
        design: (!pipeline.has_design()?).then(|| call(maker)).transpose()?,
        task: call("tolerance")?,
        shards_to_run,
        merge: call("merge")?,
        shards,
        out,
    })
}

fn comparison(given: &Compare, queue: &Queue) -> Result<Work> {
    let (options, terminal) = (&given.options, Terminal::default());
    let contest = compare::contest(given, Engine::default(), &terminal)?;
    let shards_to_run = contest.trainings_to_run()?;
    sets_designs_aside(options, queue).then(|| contest.set_designs_aside()).transpose()?;
    let mut variants = vec![format!("--seeds={}", given.seeds)];
    variants.extend(given.vary.iter().map(|vary| format!("--vary={vary}")));
    variants.extend(given.also.iter().map(|also| format!("--also={also}")));
    variants.extend(given.vote.then(|| "--vote".into()));
    let call = |own: Vec<String>| {
        Ok(("compare", arguments(&[own, variants.clone()].concat(), options, &given.profiles)?))
    };
    let too_many = |_| Error::Invalid("--seeds: too many designs for one array; use fewer".into());
    Ok(Work {
        out: compare::folder(options).to_owned(),
        design: None,
        task: call(Vec::new())?,
        shards: contest.trainings().try_into().map_err(too_many)?,
        shards_to_run,
        merge: call(vec!["--merge".into()])?,
    })
}

fn campaign(work: Work, options: &Options, queue: &Queue) -> Result<Campaign> {
    let lost =
        |why| Error::Failed(format!("the jobs need the paths of d2fab and of this folder: {why}"));
    let cpus = options.threads.map(|threads| format!("--cpus-per-task={threads}"));
    let Work { out, design, task, shards, shards_to_run, merge } = work;
    Ok(Campaign {
        program: std::env::current_exe().map_err(lost)?,
        directory: std::env::current_dir().map_err(lost)?,
        at_once: queue.at_once,
        sbatch_options: cpus.into_iter().chain(queue.sbatch_options.clone()).collect(),
        out,
        design,
        task,
        shards,
        shards_to_run,
        merge,
    })
}

fn shown(jobs: &[Job]) -> Result<Vec<String>> {
    let show = |(index, job): (usize, &Job)| {
        Ok(format!("{}\n\n{}", job.command_line(&jobs[..index])?, job.script))
    };
    jobs.iter().enumerate().map(show).collect()
}

fn queued(jobs: &mut [Job], campaign: &Campaign) -> Result<Vec<String>> {
    for index in 0..jobs.len() {
        let (earlier, rest) = jobs.split_at_mut(index);
        let name = rest[0].name;
        // Said at once, so that these are known even if sbatch refuses the next.
        say(&format!("{name}: job {}", rest[0].submit(earlier)?));
    }
    let what = match as_ranges(&campaign.shards_to_run) {
        none if none.is_empty() => "Every shard has finished. Queued the merge.".to_owned(),
        some => format!("Queued shard {some} of {}, and the merge.", campaign.shards),
    };
    Ok(vec![format!("{what}\nLogs: {}", campaign.out.join("slurm").display())])
}

pub fn run(submit: &Submit) -> Result<Output> {
    let (work, options, queue) = match submit {
        Submit::Tolerance { stage, shards, queue } => {
            (study(stage, *shards, queue)?, &stage.options, queue)
        }
        Submit::Compare { compare, queue } => {
            (comparison(compare, queue)?, &compare.options, queue)
        }
    };
    let campaign = campaign(work, options, queue)?;
    let mut jobs = campaign.jobs()?;
    let text = if queue.dry_run { shown(&jobs) } else { queued(&mut jobs, &campaign) }?;
    let json = json!({ "shards": campaign.shards, "to_run": campaign.shards_to_run, "jobs": jobs });
    Ok(Output::new(text, json))
}
