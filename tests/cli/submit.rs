//! `submit`, with a stand-in for `sbatch` that runs the scripts.
#![cfg(unix)]

use crate::desk::{Desk, TINY, text};
use serde_json::{Value, json};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Output;

fn cluster() -> Desk {
    let desk = Desk::new();
    for folder in ["bin", "queue"] {
        fs::create_dir(desk.path(folder)).unwrap();
    }
    let mock = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/sbatch.sh");
    std::os::unix::fs::symlink(mock, desk.path("bin/sbatch")).unwrap();
    install(&desk, "scontrol", "exit 1");
    install(&desk, "scancel", r#"echo "$@" >"$QUEUE/.cancelled""#);
    desk
}

/// Puts a stand-in for one of Slurm's other commands on the cluster.
fn install(desk: &Desk, name: &str, script: &str) {
    let file = format!("bin/{name}");
    desk.write(&file, format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(desk.path(&file), fs::Permissions::from_mode(0o755)).unwrap();
}

/// `d2fab --json submit` with `words` and then `more`, on a cluster that loses the task `lost`.
fn attempt(desk: &Desk, words: &str, more: &[&str], lost: &str) -> Output {
    let path = format!("{}:{}", desk.path("bin").display(), std::env::var("PATH").unwrap());
    let mut command = desk.command(&format!("--json submit {words}"));
    command.args(more).env("PATH", path).env("QUEUE", desk.path("queue")).env("LOSE_TASK", lost);
    command.output().unwrap()
}

fn submit(desk: &Desk, words: &str, more: &[&str], lost: &str) -> Value {
    let output = attempt(desk, words, more, lost);
    assert!(output.status.success(), "{}", text(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

fn job_names(submitted: &Value) -> Vec<&str> {
    submitted["jobs"].as_array().unwrap().iter().map(|job| job["name"].as_str().unwrap()).collect()
}

fn assert_options(desk: &Desk, id: usize, wanted: &[&str]) {
    let given = text(&desk.read(&format!("queue/{id}")));
    assert!(wanted.iter().all(|option| given.split('\0').any(|one| one == *option)), "{given}");
}

fn log(desk: &Desk) -> String {
    text(&desk.read("queue/.log"))
}

#[test]
fn a_study_is_trained_once_and_a_second_submission_runs_only_the_lost_task() {
    let desk = cluster();
    let study = "tolerance job.toml --shards 3 --at-once 2 --threads 4 -- --time=5";
    assert_eq!(job_names(&submit(&desk, study, &[], "2")), ["design", "shard", "merge"]);
    assert_options(&desk, 1, &["--time=5", "--cpus-per-task=4"]);
    assert_options(&desk, 2, &["--array=1-3%2", "--dependency=afterok:1", "--time=5"]);
    assert_options(&desk, 3, &["--dependency=afterok:1,afterany:2", "--kill-on-invalid-dep=yes"]);
    assert!(log(&desk).contains("unfinished: shard 2 of 3"));

    assert_eq!(job_names(&submit(&desk, study, &[], "")), ["shard", "merge"]);
    assert_options(&desk, 4, &["--array=2%2"]);
    assert_eq!(log(&desk).matches("training on").count(), 1);
    desk.run("tolerance job.toml --out whole");
    assert_eq!(
        desk.read("outputs/job/tolerance/summary.json"),
        desk.read("whole/tolerance/summary.json")
    );
    assert_eq!(job_names(&submit(&desk, study, &[], "")), ["merge"]);

    let longer = "tolerance job.toml --shards 3 --set tolerance.trials=5";
    assert_eq!(submit(&desk, longer, &[], "1")["to_run"], json!([1, 2, 3]));
    assert!(!desk.path("outputs/job/tolerance/summary.json").exists());
    assert_eq!(submit(&desk, longer, &[], "")["to_run"], json!([1]));
    assert_eq!(desk.summary("outputs/job/tolerance")["trials"], 5);
    desk.fails(1, "submit tolerance job.toml --shards 4 --dry-run", &["*-of-3.json"]);
}

#[test]
fn a_sweep_has_a_task_for_each_training_and_merges_into_the_comparison_of_one_run() {
    let desk = cluster();
    let sweep = "compare job.toml --vary input.encoding=amplitude,phase --seeds 2 --vote";
    assert_eq!(submit(&desk, sweep, &[], "3")["to_run"], json!([1, 2, 3, 4]));
    assert!(log(&desk).contains("shard 3/4: outputs/job-encoding-phase\n"), "{}", log(&desk));
    assert!(!desk.path("outputs/job-encoding-phase").exists());
    assert_eq!(submit(&desk, sweep, &[], "")["to_run"], json!([3]));
    assert_eq!(log(&desk).matches("training on").count(), 4);
    desk.run(&format!("{sweep} --out whole"));
    for file in ["summary.json", "trials-job-encoding-phase.csv"] {
        assert_eq!(
            desk.read(&format!("outputs/compare/{file}")),
            desk.read(&format!("whole/{file}"))
        );
    }
    let wider = submit(&desk, &format!("{sweep} --dry-run --set tolerance.trials=5"), &[], "");
    assert_eq!(wider["to_run"], json!([1, 2, 3, 4]));
}

#[test]
fn users_text_stays_text_in_the_scripts() {
    let (desk, odd) = (cluster(), "a b'c\"d $HOME `id` 5%a\n#SBATCH;x");
    let (profile, out) = (format!("{odd}.toml"), format!("--out=-{odd}"));
    desk.write(&profile, TINY);
    let more =
        [&profile, &out, "--set", "tolerance.errors.lateral='0.3 mm'", "--", "--comment=$a b"];
    submit(&desk, "tolerance --shards 2", &more, "");
    assert_eq!(desk.summary(&format!("-{odd}/tolerance"))["errors"][0]["size"], 0.3e-3);
    let folder = desk.path(&format!("-{odd}")).canonicalize().unwrap();
    let logs =
        format!("--output={}/slurm/shard-%A_%a.log", folder.to_str().unwrap().replace('%', "%%"));
    assert_options(&desk, 2, &[&logs, "--comment=$a b"]);
}

#[test]
fn a_dry_run_shows_the_scripts_and_writes_nothing() {
    let desk = Desk::new();
    let shown = desk.run("submit tolerance job.toml --dry-run").0;
    for words in ["--array=1-8", "afterok:DESIGN", "--shard \"$SLURM_ARRAY_TASK_ID/8\"", " merge "]
    {
        assert!(shown.contains(words), "{words}: {shown}");
    }
    assert!(!desk.path("outputs").exists());
}

#[test]
fn what_cannot_be_queued_is_refused_with_the_reason() {
    let desk = cluster();
    desk.fails(2, "submit tolerance job.toml --dry-run -- --array=1-2", &["--array", "--at-once"]);
    desk.fails(2, "submit tolerance job.toml --dry-run --out a\\b", &["backslash", "--out"]);
    let refused = attempt(&desk, "tolerance job.toml -- --partition=nowhere", &[], "");
    assert_eq!(refused.status.code(), Some(1));
    assert!(text(&refused.stderr).contains("design job: sbatch: error: invalid partition"));
    let absent = desk.command("submit tolerance job.toml").env("PATH", desk.path("queue")).output();
    assert!(text(&absent.unwrap().stderr).contains("where Slurm is installed"));
}

#[test]
fn an_old_design_cannot_stand_in_for_a_retraining_that_was_lost() {
    let desk = cluster();
    let sweep = "compare job.toml --seeds 2 --out sweep";
    desk.run(sweep);
    let old = desk.read("sweep/job/design.npz");
    let sweep = format!("{sweep} --set fabrication.step=0.2mm");
    desk.run(&sweep);
    desk.run(&format!("submit {sweep} --retrain --dry-run"));
    assert_eq!(desk.read("sweep/job/design.npz"), old);

    submit(&desk, &sweep, &["--retrain"], "1");
    assert!(log(&desk).contains("shard 1/2") && !desk.path("sweep/summary.json").exists());
    assert_eq!(submit(&desk, &sweep, &[], "")["to_run"], json!([1]));
    assert_eq!(desk.read("sweep/job/design.1.npz"), old);
    assert_ne!(desk.read("sweep/job/design.npz"), old);
}

#[test]
fn an_array_that_is_too_large_leaves_nothing_queued() {
    let desk = cluster();
    let refused = text(&attempt(&desk, "tolerance job.toml --shards 1001", &[], "").stderr);
    assert!(refused.contains("Invalid job array") && refused.contains("Nothing is left queued"));
    assert_eq!(desk.read("queue/.cancelled"), b"1\n");

    install(&desk, "scontrol", "echo 'MaxArraySize            = 4'");
    let refused = attempt(&desk, "tolerance job.toml --shards 4 --retrain", &[], "");
    assert_eq!(refused.status.code(), Some(2));
    assert!(text(&refused.stderr).contains("MaxArraySize of 4 allows 3; use fewer --shards"));
    assert!(!desk.path("queue/3").exists() && desk.path("outputs/job/design.npz").exists());
}

#[test]
fn a_users_own_script_is_not_replaced() {
    let desk = cluster();
    desk.write("outputs/job/slurm/merge.sh", "mine");
    let refused = attempt(&desk, "tolerance job.toml", &[], "");
    assert!(text(&refused.stderr).contains("merge.sh: d2fab did not write this"));
    assert!(desk.read("outputs/job/slurm/merge.sh") == b"mine" && !desk.path("queue/1").exists());
}
