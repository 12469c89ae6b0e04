//! Output folders that the first release wrote.

use crate::desk::{Desk, text};
use std::path::Path;

/// A copy of tests/fixtures/released.
fn stored() -> Desk {
    let desk = Desk::new();
    desk.copy_from(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/released"));
    desk
}

#[test]
fn a_finished_folder_is_not_trained_again_and_loses_nothing() {
    let desk = stored();
    desk.write("finished/masks/notes.txt", "mine");
    let before = desk.files("finished");
    let notes = desk.run("run job.toml --out finished").1;
    assert!(notes.contains("design: ") && !notes.contains("training on"), "{notes}");
    let after = desk.files("finished");
    for (name, bytes) in &before {
        let stays = ["design.npz", "masks/notes.txt", ".lock"].contains(&name.as_str());
        let place = if stays { name.clone() } else { format!("set-aside/1/{name}") };
        assert!(after.get(&place) == Some(bytes), "{place}");
    }
    assert_eq!(after["masks/phase_2.npy"], before["masks/phase_2.npy"]);
    assert!(!desk.path("finished/tolerance/trial-1").exists());
    assert_eq!(desk.summary("finished/verify")["files_checked"], true);
    assert!(text(&after["fab/assembly.txt"]).contains("material.index = 1.72"));

    desk.run("run job.toml --out finished");
    assert!(desk.files("finished") == after);
}

#[test]
fn a_new_design_clears_out_the_released_results_but_not_the_users_files() {
    let desk = stored();
    desk.write("finished/fab/quote.pdf", "mine");
    desk.run("train job.toml --out finished --retrain --set optics.layers=1");
    let mut left = Vec::from_iter(desk.files("finished").into_keys());
    left.retain(|name| !name.starts_with(['.']) && !name.starts_with("set-aside"));
    let masks = ["masks/masks.mat", "masks/phase_1.csv", "masks/phase_1.npy"];
    assert_eq!(left, [&["design.1.npz", "design.npz", "fab/quote.pdf"][..], &masks].concat());
}

#[test]
fn a_part_that_came_back_for_a_released_export_is_checked_as_it_is() {
    let desk = stored();
    let other = desk.read("finished/fab/layer_1.stl");
    desk.write("finished/fab/layer_2.stl", &other);
    desk.fails(1, "verify job.toml --out finished", &["layer_2.stl", "do not hold the design"]);
    desk.fails(1, "run job.toml --out finished", &["layer_2.stl", "d2fab export"]);
    assert_eq!(desk.read("finished/fab/layer_2.stl"), other);
}

#[test]
fn a_checkpoint_resumes() {
    let desk = stored();
    let archive = d2fab::design::Archive::open(&desk.path("training/checkpoint.npz")).unwrap();
    let done = d2fab::train::Epoch::stored_in(&archive).unwrap();
    assert!((2..40).contains(&done.len()));
    let (result, notes) = desk.run("train job.toml --out training --set train.epochs=40 --json");
    assert!(notes.contains(&format!("resuming after epoch {}\n", done.len())), "{notes}");
    let epochs = &serde_json::from_str::<serde_json::Value>(&result).unwrap()["epochs"];
    assert_eq!(
        epochs.as_array().unwrap()[..done.len()],
        serde_json::json!(done).as_array().unwrap()[..]
    );
    assert_eq!(epochs[39]["epoch"], 40);
}

#[test]
fn a_checkpoint_is_kept_aside_when_another_sampling_is_asked_for() {
    let desk = stored();
    let old = desk.read("training/checkpoint.npz");
    let job = "job.toml --out training --set train.epochs=40 --set optics.samples_per_pixel=1";
    assert!(desk.run(&format!("train {job}")).1.contains("afresh because of optics."));
    assert!(desk.read("training/checkpoint.1.npz") == old);
}

#[test]
fn trials_of_another_model_are_kept_aside_and_never_pooled() {
    let desk = stored();
    let old = desk.files("studying/tolerance");
    desk.run("tolerance job.toml --out studying --shard 2/2");
    desk.fails(
        1,
        "merge job.toml --out studying",
        &["1-of-2.json", "another model of the physics"],
    );
    desk.run("tolerance job.toml --out studying --shard 1/2");
    let notes = desk.run("merge job.toml --out studying").1;
    assert!(notes.contains("3 trials were run under another model"), "{notes}");
    assert!(
        desk.read("studying/set-aside/1/tolerance/shards/1-of-2.json") == old["shards/1-of-2.json"]
    );
    assert!(desk.read("studying/set-aside/2/tolerance/ledger.jsonl") == old["ledger.jsonl"]);

    desk.write("fresh/design.npz", desk.read("studying/design.npz"));
    desk.run("tolerance job.toml --out fresh");
    assert_eq!(desk.summary("studying/tolerance"), desk.summary("fresh/tolerance"));
    assert_eq!(text(&desk.read("studying/tolerance/ledger.jsonl")).lines().count(), 6);
}

/// Moves every image to another place, so that others are held out.
fn drop_first_images(desk: &Desk) {
    let table = text(&desk.read("noise.csv"));
    let rows = table.lines().enumerate().filter(|(row, _)| !(1..=2).contains(row));
    desk.write("noise.csv", Vec::from_iter(rows.map(|row| row.1)).join("\n"));
}

#[test]
fn its_own_images_are_traced_while_they_are_as_they_were() {
    let desk = stored();
    assert!(desk.run("run noise.toml --out noise").1.contains("design: up to date"));
    let all = "evaluate noise.toml --out noise --set data.test_share=1";
    assert_eq!(desk.json(all)["images"], 12);
    let started = "noise.toml --set train.start=noise/design.npz --set data.test_share=0.9";
    assert!(desk.json(&format!("evaluate {started}"))["images"].as_u64().unwrap() <= 12);
    drop_first_images(&desk);
    assert!(desk.json(all)["images"].as_u64().unwrap() <= 12);
}

#[test]
fn it_is_not_scored_on_a_source_that_changed_before_they_were_traced() {
    let desk = stored();
    drop_first_images(&desk);
    for command in ["evaluate", "report --keep-design"] {
        desk.fails(1, &format!("{command} noise.toml --out noise"), &["data.source", "Restore"]);
    }
    desk.fails(1, "evaluate noise.toml --set train.start=noise/design.npz", &["started from"]);
}
