//! The README and docs/ against the program. The walk-throughs are run on a small aperture, and
//! all other commands and profiles are checked without being run.

mod page;

use crate::desk::{Desk, files_under, text};
use d2fab::profile::{Profile, built_in};
use page::{Page, ROOT, Step, command, replace_sections};
use std::path::Path;
use toml_edit::DocumentMut;

const SMALL: &str = "optics.pixels=32 input.size=28 detectors.size=3 data.source=mnist-sample \
    data.train_images=48 data.test_images=12 train.epochs=1 tolerance.trials=2 \
    tolerance.scan_trials=1 tolerance.scan_images=2 tolerance.budget=false verify.thick_images=1";

/// Standard output, or standard error if it fails. With no path, it can start no other program.
fn attempt(desk: &Desk, words: &[String]) -> Result<String, String> {
    let output = desk.command("").args(words).env("PATH", "").output().unwrap();
    match output.status.success() {
        true => Ok(text(&output.stdout)),
        false => Err(format!("d2fab {}: {}", words.join(" "), text(&output.stderr))),
    }
}

/// Follows a page from an empty folder. Each file that it names must then be there, and each
/// phrase in bold must have been shown in the terminal or in a report.
fn walk_through(name: &str) {
    let (page, desk) = (Page::open(name), Desk::new());
    let (mut edited, mut shown) = (String::new(), String::new());
    for step in page.steps() {
        match step {
            Step::Toml(block) => {
                let mut profile: DocumentMut = text(&desk.read(&edited)).parse().unwrap();
                replace_sections(&mut profile, &block);
                desk.write(&edited, profile.to_string());
            }
            Step::Command(mut words) => {
                match words[0].as_str() {
                    "init" => edited = format!("{}.toml", words[1]),
                    "check" => {}
                    _ => words.extend(SMALL.split_whitespace().map(|key| format!("--set={key}"))),
                }
                shown += &attempt(&desk, &words).unwrap();
            }
        }
    }
    let files = files_under(&desk.path(""));
    for report in files.iter().filter(|file| file.ends_with("report.html")) {
        shown += &std::fs::read_to_string(report).unwrap();
    }
    assert!(shown.contains("<svg"), "{name} leads to no report");
    for phrase in page.marked("**") {
        assert!(shown.contains(phrase), "{name}: nothing shows \"{phrase}\"");
    }
    for named in page.marked("`").filter(|code| code.contains(['.', '/'])) {
        let named = named.replace("_N.", "_1.");
        let is_made = files.iter().flat_map(|file| file.ancestors()).any(|at| at.ends_with(&named));
        assert!(is_made, "{name}: nothing makes {named}");
    }
}

#[test]
fn a_terahertz_stack_can_be_printed_as_described() {
    walk_through("docs/print-terahertz.md");
}

#[test]
fn masks_can_be_ordered_as_described() {
    walk_through("docs/order-masks.md");
}

#[test]
fn mdunet_can_be_compared_as_described() {
    walk_through("docs/compare-mdunet.md");
}

/// The values that follow `option` among `words`.
fn values_of<'a>(words: &'a [String], option: &'a str) -> impl Iterator<Item = String> {
    words.windows(2).filter(move |pair| pair[0] == option).map(|pair| pair[1].clone())
}

/// Parses a command, and checks each of its profiles with each set of its overrides.
fn rehearse(desk: &Desk, words: &[String]) -> Result<(), String> {
    attempt(desk, &[words, &["--help".to_owned()]].concat())?;
    let mut variants = vec![Vec::new()];
    for vary in values_of(words, "--vary") {
        let (key, values) = vary.split_once('=').ok_or("--vary has no values")?;
        let set = |value| key.split(',').map(|key| format!("{key}={value}")).collect();
        variants.extend(values.split(',').map(set));
    }
    let named = |word: &&String| word.ends_with(".toml") || built_in(word).is_some();
    let mut profiles = words.iter().filter(named).peekable();
    while let Some(profile) = profiles.next() {
        let stem = Path::new(profile).file_stem().unwrap().to_string_lossy();
        let in_repository = Path::new(ROOT).join(profile);
        let profile = match built_in(&stem) {
            Some(_) => stem.into_owned(),
            None if in_repository.is_file() => in_repository.display().to_string(),
            // The reader's own file.
            None => "thz".to_owned(),
        };
        variants.extend(profiles.peek().is_none().then(|| values_of(words, "--also").collect()));
        variants.dedup();
        for variant in &variants {
            let keys = values_of(words, "--set").chain(variant.iter().cloned());
            // The reader's own paths and shell variables.
            let keys = keys.filter(|key| !key.contains(['/', '$']));
            let check = ["check".to_owned(), profile.clone()].into_iter();
            attempt(
                desk,
                &check.chain(keys.map(|key| format!("--set={key}"))).collect::<Vec<_>>(),
            )?;
        }
    }
    Ok(())
}

#[test]
fn every_command_parses_and_its_profiles_pass_check() {
    let (desk, mut count) = (Desk::new(), 0);
    for page in Page::all() {
        let fenced = page.steps().into_iter().filter_map(|step| match step {
            Step::Command(words) => Some(words),
            Step::Toml(_) => None,
        });
        for words in fenced.chain(page.marked("`").filter_map(command)) {
            rehearse(&desk, &words).unwrap_or_else(|why| panic!("{}: {why}", page.name));
            count += 1;
        }
    }
    assert!(count > 30, "only {count} commands were found");
}

#[test]
fn a_command_that_has_drifted_is_caught() {
    let desk = Desk::new();
    for (line, cause) in [
        ("d2fab simulate thz", "simulate"),
        ("d2fab run thz --fast", "--fast"),
        ("d2fab run thz --set train.epoch=2", "train.epoch"),
        ("d2fab compare thz --vary input.encoding=phase,colour", "colour"),
        ("d2fab compare thz lwir --also optics.pitch=1um", "smallest feature"),
    ] {
        let message = rehearse(&desk, &command(line).unwrap()).unwrap_err();
        assert!(message.split_once(": ").unwrap().1.contains(cause), "{message}");
    }
}

/// A block that is not a whole profile edits the page's last one, which is `thz` at first.
#[test]
fn every_toml_block_is_a_profile_or_a_part_of_one() {
    let desk = Desk::new();
    desk.write("checkpoint.pt", "");
    let written_out = |name: &str| built_in(name).unwrap().parse::<DocumentMut>().unwrap();
    for page in Page::all() {
        let mut profile = written_out("thz");
        for step in page.steps() {
            match step {
                Step::Command(words) => {
                    if let [verb, name] = &words[..]
                        && verb == "init"
                    {
                        profile = written_out(name);
                    }
                    continue;
                }
                Step::Toml(block) if block.contains_key("optics") && block.len() > 1 => {
                    profile = block
                }
                Step::Toml(block) => replace_sections(&mut profile, &block),
            }
            let parsed = Profile::parse(&profile.to_string(), &desk.path("block.toml"), &[]);
            parsed.unwrap_or_else(|why| panic!("{}: {why}", page.name));
        }
    }
}

/// Every dotted key under `prefix`, from what the reader offers in place of an unknown one.
fn accepted_keys(base: &Profile, prefix: &str) -> Vec<String> {
    let Err(refusal) = base.with(&[&format!("{prefix}no_such_key=1")]) else {
        panic!("{prefix} takes anything");
    };
    let refusal = refusal.to_string();
    let Some((_, known)) = refusal.split_once("no_such_key: unknown key; use one of ") else {
        return Vec::new();
    };
    let with_children = |key: &str| {
        let children = accepted_keys(base, &format!("{prefix}{key}."));
        children.into_iter().chain([format!("{prefix}{key}")])
    };
    known.split(", ").flat_map(with_children).collect()
}

#[test]
fn every_key_is_on_a_page_about_its_section() {
    let unset = ["tolerance.sweeps=", "import.files=['tests/fixtures/masks/stack.npy']"];
    let keys = accepted_keys(&Profile::built_in("thz").unwrap().with(&unset).unwrap(), "");
    for deep in ["import.amplitude.full", "tolerance.errors.roughness.correlation", "seed"] {
        assert!(keys.iter().any(|key| key == deep), "{deep} was not found");
    }
    let mut pages = Page::all();
    pages.retain(|page| page.text.contains("| Key "));
    let is_explained = |dotted: &&String| {
        let (section, key) =
            (dotted.split('.').next().unwrap(), dotted.rsplit('.').next().unwrap());
        let headers = [format!("[{section}]"), format!("[{section}."), format!("`{section}`")];
        let forms =
            [format!("`{key}`"), format!("{key} = "), format!("{key}]"), format!("[{key}.")];
        pages.iter().any(|page| {
            let has = |form: &String| page.text.contains(form);
            headers.iter().any(has) && forms.iter().any(has)
        })
    };
    let missing: Vec<_> = keys.iter().filter(|key| !is_explained(key)).collect();
    assert!(missing.is_empty(), "{missing:?}");
}
