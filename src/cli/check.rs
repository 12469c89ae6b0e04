//! `check`.

use super::Output;
use super::arguments::Stage;
use d2fab::Result;
use d2fab::fab::{self, Finding};
use d2fab::pipeline::{Cost, Gap, check};
use d2fab::profile::Profile;
use d2fab::report::tables;
use d2fab::table::table;
use d2fab::units::{show_length, significant};
use indicatif::{DecimalBytes, HumanDuration};
use std::time::Duration;

fn gap_row((index, gap): (usize, &Gap)) -> [String; 6] {
    let [low, high] = gap.useful_range;
    let remark = match gap.fresnel_number {
        None => "in contact",
        Some(number) if number > high => "short: pixels mix little",
        Some(number) if number < low => "long: pixels blur together",
        Some(_) => "",
    };
    [
        (index + 1).to_string(),
        show_length(gap.length_m),
        gap.fresnel_number.map_or(String::new(), |number| significant(number, 3)),
        format!("{} to {}", significant(low, 2), significant(high, 2)),
        format!("{} %", significant(100.0 * gap.connectivity, 2)),
        remark.to_owned(),
    ]
}

fn rule_row(rule: &Finding) -> [String; 5] {
    let state = format!("{:?}", rule.severity).to_lowercase();
    [rule.rule.clone(), rule.measured.clone(), rule.limit.clone(), state, rule.remedy.clone()]
}

fn cost_row(cost: &Cost) -> [String; 3] {
    let time = HumanDuration(Duration::from_secs_f64(cost.seconds.clamp(1.0, 1e15)));
    [cost.stage.to_owned(), time.to_string(), DecimalBytes(cost.bytes as u64).to_string()]
}

pub fn run(Stage { profile, options }: &Stage) -> Result<Output> {
    let profile = Profile::load(profile, &options.overrides)?;
    options.prepare()?;
    let found = check(&profile)?;
    let columns = ["Gap", "length", "Fresnel number", "useful range", "connectivity", ""];
    let mut shown = vec![
        tables::network(&profile.network),
        table("Diffraction", columns, found.gaps.iter().enumerate().map(gap_row)),
        table(
            "Buildability",
            ["Rule", "design", "limit", "state", "remedy"],
            found.rules.iter().map(rule_row),
        ),
        table(
            "To expect here, within a factor of two",
            ["Stage", "time", "memory"],
            found.costs.iter().map(cost_row),
        ),
    ];
    shown.retain(|table| !table.rows.is_empty());
    let failure = profile
        .fabrication
        .as_ref()
        .and_then(|process| fab::enforce(&profile.network, process).err());
    Ok(Output { failure, ..Output::new(shown, serde_json::json!(found)) })
}
