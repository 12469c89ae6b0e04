//! What a page of the manual tells its reader to type.

use std::fs;
use std::path::Path;
use toml_edit::{DocumentMut, Item, Table};

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

pub struct Page {
    pub name: String,
    pub text: String,
}

pub enum Step {
    /// The words after `d2fab`.
    Command(Vec<String>),
    Toml(DocumentMut),
}

impl Page {
    pub fn open(name: &str) -> Self {
        let text = fs::read_to_string(Path::new(ROOT).join(name)).unwrap();
        Self { name: name.to_owned(), text: text.replace("\r\n", "\n") }
    }

    /// The README and every page under docs/.
    pub fn all() -> Vec<Self> {
        let files = fs::read_dir(Path::new(ROOT).join("docs")).unwrap();
        let names = files.map(|file| format!("docs/{}", file.unwrap().file_name().display()));
        let names = names.filter(|name| name.ends_with(".md")).chain(["README.md".to_owned()]);
        names.map(|name| Self::open(&name)).collect()
    }

    /// The commands and the TOML in its fenced blocks, in order.
    pub fn steps(&self) -> Vec<Step> {
        let steps = |block: &str| match block.split_once('\n').unwrap() {
            ("toml", text) => {
                vec![Step::Toml(text.parse().unwrap_or_else(|why| panic!("{}: {why}", self.name)))]
            }
            ("sh" | "bash", text) => {
                text.replace("\\\n", " ").lines().filter_map(command).map(Step::Command).collect()
            }
            _ => Vec::new(),
        };
        self.text.split("```").skip(1).step_by(2).flat_map(steps).collect()
    }

    /// What stands between pairs of `mark` outside the fenced blocks.
    pub fn marked<'a>(&'a self, mark: &'a str) -> impl Iterator<Item = &'a str> {
        let prose = self.text.split("```").step_by(2);
        prose.flat_map(move |prose| prose.split(mark).skip(1).step_by(2))
    }
}

/// The arguments that a line of shell gives to d2fab, if it calls it.
pub fn command(line: &str) -> Option<Vec<String>> {
    let line = line.replace("cargo run --release -- ", "d2fab ");
    let words = line.contains("d2fab ").then(|| shlex::split(&line).expect(&line))?;
    let program =
        words.iter().position(|word| word == "d2fab" || word.ends_with("release/d2fab"))?;
    let ends = |word: &String| word == "--" || word.starts_with(['>', '|', '&', ';']);
    Some(words.into_iter().skip(program + 1).take_while(|word| !ends(word)).collect())
}

/// Puts each section of `block` in place of the one in `profile`.
pub fn replace_sections(profile: &mut Table, block: &Table) {
    for (key, item) in block {
        match (profile.get_mut(key), item) {
            (Some(Item::Table(old)), Item::Table(new)) if new.is_implicit() => {
                replace_sections(old, new)
            }
            _ => profile[key] = item.clone(),
        }
    }
}
