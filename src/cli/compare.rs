//! `compare`.

use super::arguments::{Compare, Options};
use super::terminal::Terminal;
use super::{Output, skip_overrides};
use d2fab::engine::Engine;
use d2fab::pipeline::{Contender, Contest, Existing, to_json};
use d2fab::report::{PAGE, SHEET, differences, tables};
use d2fab::tolerance::Shard;
use d2fab::{Error, Result};
use serde_json::json;
use std::path::Path;

/// More variants of one profile than this would train for months.
const MOST_VARIANTS: usize = 1000;

/// What makes a design differ from its profile.
#[derive(Clone, Default)]
struct Variant {
    /// Of its name.
    ending: String,
    overrides: Vec<String>,
    /// The first key of each `--vary`, and its value.
    varied: Vec<(String, String)>,
}

fn ending(key: &str, value: &str) -> String {
    let value: String =
        value.chars().filter(|&c| c.is_alphanumeric() || ".-".contains(c)).collect();
    let word = match key.trim() {
        key if key.starts_with("train.errors.") && !value.is_empty() => "vaccinated",
        key => key.rsplit('.').next().unwrap_or(key),
    };
    format!("-{word}-{}", if value.is_empty() { "unset" } else { &value })
}

/// Each of `variants` with each value of one `--vary`.
fn varied(variants: Vec<Variant>, vary: &String) -> Result<Vec<Variant>> {
    let refuse = |why: &str| Error::Invalid(format!("--vary {vary}: {why}"));
    let (keys, values) = vary
        .split_once('=')
        .filter(|(_, values)| !values.contains(['[', '=']))
        .ok_or_else(|| refuse("give a key and plain values, as input.encoding=amplitude,phase, and repeat --vary for another key"))?;
    let keys = Vec::from_iter(keys.split(',').map(|key| key.trim().to_lowercase()));
    if keys.iter().any(|key| key.starts_with("tolerance.")) {
        return Err(refuse(
            "all designs meet the same errors; for a curve over an error, list its sizes under [tolerance.sweeps]",
        ));
    }
    if variants.len() * values.split(',').count() > MOST_VARIANTS {
        return Err(refuse(&format!("that makes over {MOST_VARIANTS} designs; give fewer values")));
    }
    let with = |mut variant: Variant, value: &str| {
        variant.ending += &ending(&keys[0], value);
        variant.overrides.extend(keys.iter().map(|key| format!("{key}={value}")));
        variant.varied.push((keys[0].clone(), value.trim().to_owned()));
        variant
    };
    Ok(variants
        .iter()
        .flat_map(|one| values.split(',').map(|value| with(one.clone(), value)))
        .collect())
}

fn variants(arguments: &Compare, is_last: bool) -> Result<Vec<Variant>> {
    let mut variants = arguments.vary.iter().try_fold(vec![Variant::default()], varied)?;
    if let Some(first) = arguments.also.first().filter(|_| is_last) {
        let (key, value) = first.split_once('=').ok_or_else(|| {
            Error::Invalid("--also: give a key and its value, as train.errors.lateral=1um".into())
        })?;
        let overrides = arguments.also.clone();
        variants.push(Variant { ending: ending(key, value), overrides, varied: Vec::new() });
    }
    Ok(variants)
}

fn contenders(arguments: &Compare, parent: &Path) -> Result<(Vec<Contender>, Vec<Variant>)> {
    let (mut contenders, mut made) = (Vec::<Contender>::new(), Vec::new());
    for (number, path) in (1..).zip(&arguments.profiles) {
        for variant in variants(arguments, number == arguments.profiles.len())? {
            let overrides: Vec<String> = arguments
                .options
                .overrides
                .iter()
                .cloned()
                .chain(variant.overrides.clone())
                .collect();
            let profile = skip_overrides::load(path, &overrides)?;
            let wanted = format!("{}{}", profile.name, variant.ending);
            let mut names =
                [wanted.clone()].into_iter().chain((2..).map(|copy| format!("{wanted}-{copy}")));
            let free = |name: &String| {
                contenders.iter().all(|other| !other.name.eq_ignore_ascii_case(name))
            };
            let name = names.find(free).unwrap_or_default();
            let reseeded = |step: u16| {
                let seed = profile.seed + u64::from(step);
                let overrides = [overrides.clone(), vec![format!("seed={seed}")]].concat();
                Ok((
                    skip_overrides::load(path, &overrides)?,
                    parent.join(format!("{name}-seed-{seed}")),
                ))
            };
            let mut runs: Vec<_> = (1..arguments.seeds).map(reseeded).collect::<Result<_>>()?;
            runs.insert(0, (profile, parent.join(&name)));
            contenders.push(Contender { name, runs });
            made.push(variant);
        }
    }
    Ok((contenders, made))
}

/// The first design's study is everyone's, so it must carry a `--set` for skip paths that it lacks.
fn share_skip_errors(contenders: &mut [Contender], overrides: &[String]) -> Result<()> {
    let Some(assignment) = skip_overrides::first(overrides) else { return Ok(()) };
    match contenders.iter().position(|one| !one.runs[0].0.network.skips.is_empty()) {
        None => Err(Error::Invalid(format!(
            "--set {assignment}: none of the designs has skip paths; leave it out"
        ))),
        Some(0) => Ok(()),
        Some(index) => {
            let read = contenders[index].runs[0].0.tolerance.clone();
            skip_overrides::pass_on(overrides, &read, &mut contenders[0].runs[0].0.tolerance);
            Ok(())
        }
    }
}

pub fn contest<'a>(
    arguments: &Compare,
    engine: Engine,
    terminal: &'a Terminal,
) -> Result<Contest<'a>> {
    let options = &arguments.options;
    let (mut contenders, variants) =
        contenders(arguments, options.out.as_deref().unwrap_or(Path::new("outputs")))?;
    share_skip_errors(&mut contenders, &options.overrides)?;
    let contest =
        Contest::new(contenders, options.existing(Existing::MustMatch), engine, terminal)?;
    Ok(contest.varying(variants.into_iter().map(|variant| variant.varied).collect()))
}

/// Where the comparison goes.
pub fn folder(options: &Options) -> &Path {
    options.out.as_deref().unwrap_or(Path::new("outputs/compare"))
}

pub fn run(arguments: &Compare, shard: Option<Shard>, merge: bool) -> Result<Output> {
    let (out, terminal) = (folder(&arguments.options), Terminal::default());
    let contest = contest(arguments, arguments.options.prepare()?, &terminal)?;
    if let Some(shard) = shard {
        let made: Vec<_> = contest.shard(shard)?.into_iter().map(Path::to_string_lossy).collect();
        let text = format!("Shard {shard}: {}", made.join(", "));
        return Ok(Output::new([text], json!({ "shard": shard, "folders": made })));
    }
    let vote = arguments.vote;
    let comparison = if merge { contest.merge(vote, out) } else { contest.compare(vote, out) }?;
    let network = &contest.contenders[0].runs[0].0.network;
    let tables =
        tables::comparison(&comparison, network.merit()).into_iter().map(|table| table.to_string());
    let page =
        format!("Report: {}\nFigure: {}", out.join(PAGE).display(), out.join(SHEET).display());
    Ok(Output::new(
        tables.chain(differences(&comparison)).chain([page]),
        to_json(network, &comparison),
    ))
}
