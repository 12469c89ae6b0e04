//! `compare`.

use super::Output;
use super::arguments::Compare;
use super::terminal::Terminal;
use d2fab::pipeline::{Contender, Existing, compare, to_json};
use d2fab::profile::Profile;
use d2fab::report::{PAGE, differences, tables};
use d2fab::{Error, Result};
use std::path::Path;

/// For each variant, the ending of its name and its override.
fn variants(vary: Option<&str>) -> Result<Vec<(String, Option<String>)>> {
    let Some(vary) = vary else { return Ok(vec![(String::new(), None)]) };
    let (key, values) =
        vary.split_once('=').filter(|(_, values)| !values.contains('[')).ok_or_else(|| {
            Error::Invalid(
                "--vary: give a key and plain values, as input.encoding=amplitude,phase".into(),
            )
        })?;
    let variant = |value: &str| {
        let ending: String =
            value.chars().filter(|&c| c.is_alphanumeric() || ".-".contains(c)).collect();
        let word = key.rsplit('.').next().unwrap_or(key).trim();
        (
            format!("-{word}-{}", if ending.is_empty() { "unset" } else { &ending }),
            Some(format!("{key}={value}")),
        )
    };
    Ok(values.split(',').map(variant).collect())
}

fn contenders(arguments: &Compare, parent: &Path) -> Result<Vec<Contender>> {
    let mut contenders: Vec<Contender> = Vec::new();
    for path in &arguments.profiles {
        for (ending, change) in variants(arguments.vary.as_deref())? {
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
    options.prepare()?;
    let out = options.out.as_deref().unwrap_or(Path::new("outputs/compare"));
    let existing = options.existing(Existing::MustMatch);
    let comparison = compare(&contenders, arguments.vote, out, existing, &Terminal::default())?;
    let network = &contenders[0].runs[0].0.network;
    let tables =
        tables::comparison(&comparison, network.merit()).into_iter().map(|table| table.to_string());
    let page = format!("Report: {}", out.join(PAGE).display());
    Ok(Output::new(
        tables.chain(differences(&comparison)).chain([page]),
        to_json(network, &comparison),
    ))
}
