//! `inspect`.

use super::Output;
use d2fab::Result;
use d2fab::arrays::numeric_order;
use d2fab::import::{Inspection, inspect};
use serde_json::json;
use std::path::PathBuf;
use toml_edit::{Array, DocumentMut, value};

/// One draft for files that are alike, each holding the next layers.
fn joint_draft(inspections: &[Inspection]) -> Option<String> {
    let mut files: Vec<&str> = inspections.iter().map(|one| one.file.as_str()).collect();
    // A shell's * puts layer 10 before layer 2.
    if files.is_sorted() {
        files.sort_by(|a, b| numeric_order(a, b));
    }
    let joined = |inspection: &Inspection| {
        let mut draft: DocumentMut = inspection.profile.as_ref()?.parse().ok()?;
        let layers = draft["optics"]["layers"].as_integer()? * files.len() as i64;
        draft["optics"]["layers"] = value(layers);
        let gaps = format!("  # one length, or {} from the input to the detectors", layers + 1);
        draft["optics"]["gaps"].as_value_mut()?.decor_mut().set_suffix(gaps);
        let mut list = Array::from_iter(files.iter().copied());
        list.decor_mut().set_suffix("  # in the order of the light, relative to the profile");
        draft["import"]["files"] = value(list);
        Some(draft.to_string())
    };
    let drafts: Vec<String> = inspections.iter().map(joined).collect::<Option<_>>()?;
    drafts.iter().all(|draft| *draft == drafts[0]).then(|| drafts[0].clone())
}

pub fn run(files: &[PathBuf]) -> Result<Output> {
    let inspections: Vec<Inspection> =
        files.iter().map(|file| inspect(file)).collect::<Result<_>>()?;
    if let [only] = &inspections[..] {
        return Ok(Output::new([only], json!(only)));
    }
    let draft = joint_draft(&inspections);
    let listing = |one: &Inspection| match one.profile.as_ref().filter(|_| draft.is_some()) {
        Some(own_draft) => one.to_string().replace(own_draft, ""),
        None => one.to_string(),
    };
    let parts = inspections.iter().map(listing).chain(draft.clone());
    Ok(Output::new(parts, json!({ "files": inspections, "profile": draft })))
}
