//! A profile's text with its overrides, and where each key came from.

use crate::error::{Error, Result};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use toml_edit::{DocumentMut, Item, Table, TableLike, Value};

/// A profile before it is interpreted.
#[derive(Clone, Debug)]
pub struct Document {
    path: PathBuf,
    toml: DocumentMut,
    /// The line of each dotted key in the file, in lower case.
    lines: BTreeMap<String, usize>,
    /// As `--set` gave them.
    assignments: Vec<String>,
}

impl Document {
    /// Parses `text`, which messages attribute to `path` and whose paths are relative to it.
    pub fn parse(text: &str, path: &Path) -> Result<Self> {
        let line_at = |offset: usize| 1 + text.bytes().take(offset).filter(|&b| b == b'\n').count();
        let parsed = toml_edit::Document::parse(text).map_err(|error| {
            let line = error.span().map_or(1, |span| line_at(span.start));
            let typed = text.lines().nth(line - 1).unwrap_or_default().trim();
            let remedy = if typed.contains(['“', '”', '‘', '’']) {
                "use straight quotes (\")"
            } else if typed.contains('\\') {
                "put a Windows path in single quotes, or use /"
            } else {
                "a line is a [section], a # comment or key = value, with text and units in quotes"
            };
            let (path, cause) = (path.display(), error.message().trim());
            Error::Invalid(format!("{path}:{line}: {cause} in `{typed}`; {remedy}"))
        })?;
        let mut lines = BTreeMap::new();
        let mut repeated = None;
        visit(parsed.as_table(), "", &mut |name, key, _| {
            let line = key.span().map_or(1, |span| line_at(span.start));
            if lines.insert(name.to_owned(), line).is_some() {
                repeated =
                    Some(format!("{}:{line}: {name} is given twice; remove one", path.display()));
            }
        });
        if let Some(message) = repeated {
            return Err(Error::Invalid(message));
        }
        Ok(Self { path: path.to_owned(), toml: parsed.into_mut(), lines, assignments: Vec::new() })
    }

    /// Applies `section.key=value`. A value that is not TOML is text; an empty one removes the key.
    pub fn set(&mut self, assignment: &str) -> Result<()> {
        let refuse = |why: &str| Error::Invalid(format!("--set {assignment}: {why}"));
        let (name, text) =
            assignment.split_once('=').ok_or_else(|| refuse("write it as section.key=value"))?;
        let (name, text) = (name.trim().to_lowercase(), text.trim());
        let mut keys: Vec<&str> = name.split('.').collect();
        let last = keys.pop().unwrap_or_default();
        let mut table: &mut dyn TableLike = self.toml.as_table_mut();
        for key in keys {
            let spelled = spelling(table, key);
            if text.is_empty() && !table.contains_key(&spelled) {
                return Ok(());
            }
            let child = table.entry(&spelled).or_insert(Item::Table(Table::new()));
            table = child
                .as_table_like_mut()
                .ok_or_else(|| refuse(&format!("{key} is a value, not a section")))?;
        }
        table.remove(&spelling(table, last));
        if !text.is_empty() {
            table.insert(last, Item::Value(text.parse::<Value>().unwrap_or_else(|_| text.into())));
        }
        self.assignments.push(format!("{name}={text}"));
        Ok(())
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn root(&self) -> &dyn TableLike {
        self.toml.as_table()
    }

    /// The TOML with the overrides in it.
    pub fn text(&self) -> String {
        self.toml.to_string()
    }

    /// Every value by its dotted key, as written.
    pub fn values(&self) -> BTreeMap<String, String> {
        let mut values = BTreeMap::new();
        visit(self.root(), "", &mut |name, _, item| {
            if let Ok(value) = item.clone().into_value().map(|value| value.decorated("", ""))
                && !value.is_inline_table()
            {
                values.insert(name.to_owned(), value.to_string());
            }
        });
        values
    }

    /// Whether the dotted key, or a section around it, came from `--set`.
    pub(super) fn is_overridden(&self, name: &str) -> bool {
        let mut keys = self.assignments.iter().filter_map(|set| Some(set.split_once('=')?.0));
        keys.any(|key| name == key || name.starts_with(&format!("{key}.")))
    }

    pub(super) fn assignments(&self) -> &[String] {
        &self.assignments
    }

    /// `file:line` of a dotted key, or of the nearest section that the file has.
    pub(super) fn origin(&self, name: &str) -> String {
        let path = self.path.display();
        if self.is_overridden(name) {
            return format!("{path} (--set)");
        }
        match (self.lines.get(name), name.rsplit_once('.')) {
            (Some(line), _) => format!("{path}:{line}"),
            (None, Some((section, _))) => self.origin(section),
            (None, None) => path.to_string(),
        }
    }
}

/// `key` in the letter case that `table` has it in.
pub(super) fn spelling(table: &dyn TableLike, key: &str) -> String {
    let mut keys = table.iter().map(|(name, _)| name);
    keys.find(|name| name.eq_ignore_ascii_case(key)).unwrap_or(key).to_owned()
}

fn visit(table: &dyn TableLike, prefix: &str, call: &mut dyn FnMut(&str, &toml_edit::Key, &Item)) {
    for (key, item) in table.iter().filter_map(|(key, _)| table.get_key_value(key)) {
        let name = format!("{prefix}{}", key.get().to_lowercase());
        call(&name, key, item);
        if let Some(child) = item.as_table_like() {
            visit(child, &format!("{name}."), call);
        }
    }
}
