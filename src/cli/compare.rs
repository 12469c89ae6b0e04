//! `compare`.

use super::Output;
use super::arguments::Compare;
use super::terminal::Terminal;
use d2fab::pipeline::{Contender, Existing, compare, to_json};
use d2fab::profile::Profile;
use d2fab::report::{PAGE, SHEET, differences, tables};
use d2fab::{Error, Result};
use std::path::Path;

/// The ending of a variant's name, and its overrides.
type Variant = (String, Vec<String>);

fn variant(key: &str, value: &str) -> Variant {
    let ending: String =
        value.chars().filter(|&c| c.is_alphanumeric() || ".-".contains(c)).collect();
    let word = match key.trim() {
        key if key.starts_with("train.errors.") && !ending.is_empty() => "vaccinated",
        key => key.rsplit('.').next().unwrap_or(key),
    };
    (
        format!("-{word}-{}", if ending.is_empty() { "unset" } else { &ending }),
        vec![format!("{key}={value}")],
    )
}

fn variants(arguments: &Compare, is_last: bool) -> Result<Vec<Variant>> {
    let mut variants = vec![(String::new(), Vec::new())];
    if let Some(vary) = &arguments.vary {
        let (key, values) =
            vary.split_once('=').filter(|(_, values)| !values.contains('[')).ok_or_else(|| {
                Error::Invalid(
                    "--vary: give a key and plain values, as input.encoding=amplitude,phase".into(),
                )
            })?;
        variants = values.split(',').map(|value| variant(key, value)).collect();
    }
    if let Some(first) = arguments.also.first().filter(|_| is_last) {
        let (key, value) = first.split_once('=').ok_or_else(|| {
            Error::Invalid("--also: give a key and its value, as train.errors.lateral=1um".into())
        })?;
        variants.push((variant(key, value).0, arguments.also.clone()));
    }
    Ok(variants)
}

fn contenders(arguments: &Compare, parent: &Path) -> Result<Vec<Contender>> {
    let mut contenders: Vec<Contender> = Vec::new();
    for (number, path) in (1..).zip(&arguments.profiles) {
        for (ending, change) in variants(arguments, number == arguments.profiles.len())? {
            let overrides: Vec<String> =
                arguments.options.overrides.iter().cloned().chain(change).collect();
            let profile = Profile::load(path, &overrides)?;
            let wanted = format!("{}{ending}", profile.name);
            let mut names =
                [wanted.clone()].into_iter().chain((2..).map(|copy| format!("{wanted}-{copy}")));
            let free = |name: &String| {
                contenders.iter().all(|other| !other.name.eq_ignore_ascii_case(name))
            };
            let name = names.find(free).unwrap_or_default();
            let reseeded = |step: u16| {
                let seed = profile.seed + u64::from(step);
                let overrides = [overrides.clone(), vec![format!("seed={seed}")]].concat();
                Ok((Profile::load(path, &overrides)?, parent.join(format!("{name}-seed-{seed}"))))
            };
            let mut runs: Vec<_> = (1..arguments.seeds).map(reseeded).collect::<Result<_>>()?;
            runs.insert(0, (profile, parent.join(&name)));
            contenders.push(Contender { name, runs });
        }
    }
    Ok(contenders)
}

pub fn run(arguments: &Compare) -> Result<Output> {
    let options = &arguments.options;
    let contenders = contenders(arguments, options.out.as_deref().unwrap_or(Path::new("outputs")))?;
    let engine = options.prepare()?;
    let out = options.out.as_deref().unwrap_or(Path::new("outputs/compare"));
    let existing = options.existing(Existing::MustMatch);
    let comparison =
        compare(&contenders, arguments.vote, out, existing, &engine, &Terminal::default())?;
    let network = &contenders[0].runs[0].0.network;
    let tables =
        tables::comparison(&comparison, network.merit()).into_iter().map(|table| table.to_string());
    let page =
        format!("Report: {}\nFigure: {}", out.join(PAGE).display(), out.join(SHEET).display());
    Ok(Output::new(
        tables.chain(differences(&comparison)).chain([page]),
        to_json(network, &comparison),
    ))
}
