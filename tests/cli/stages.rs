//! What a run writes, what it skips, and what it never loses.

use crate::desk::{Desk, number, text};
use ndarray::Array2;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

#[test]
fn a_run_writes_the_documented_files() {
    let desk = Desk::new();
    let verdict = desk.json("run job.toml");
    let evaluation = desk.summary("outputs/job/evaluate");
    assert_eq!(evaluation["images"], 60);
    let shares: Array2<f32> =
        ndarray_npy::read_npy(desk.path("outputs/job/evaluate/detectors.npy")).unwrap();
    assert_eq!(shares.dim(), (60, 10));
    assert!(shares.rows().into_iter().all(|row| row.sum() > 0.0 && row.sum() < 1.0));

    let trials = text(&desk.read("outputs/job/tolerance/trials.csv"));
    assert!(
        trials.starts_with("trial,accuracy,efficiency,contrast,layer1_x_m,layer1_y_m,layer1_z_m")
    );
    let accuracies =
        trials.lines().skip(1).map(|row| row.split(',').nth(1).unwrap().parse::<f64>().unwrap());
    let study = desk.summary("outputs/job/tolerance");
    assert!((accuracies.sum::<f64>() / 4.0 - number(&study["mean_accuracy"])).abs() < 1e-12);

    let ladder = desk.summary("outputs/job/verify");
    let rungs: Vec<_> =
        ladder["rungs"].as_array().unwrap().iter().map(|rung| &rung["name"]).collect();
    assert_eq!(
        rungs,
        ["ideal", "flat pixels", "material", "quantisation", "files", "thick relief"]
    );
    assert_eq!(ladder["expected_accuracy"], evaluation["accuracy"]);
    let expected = number(&study["mean_accuracy"]).min(number(&evaluation["accuracy"]));
    assert_eq!([&verdict["accuracy"], &verdict["expected_accuracy"]].map(number), [expected; 2]);

    let page = text(&desk.read("outputs/job/report.html"));
    assert!(
        page.find("Expect ").unwrap() < page.find("<svg").unwrap()
            && page.contains("scalar theory")
    );
    assert!(!page.contains("src=") && !page.contains("href=\"http"));
    for plot in
        ["phase_2", "height_1", "training", "confusion", "detector_plane_10", "yield", "ladder"]
    {
        assert!(text(&desk.read(&format!("outputs/job/plots/{plot}.svg"))).starts_with("<svg"));
        assert!(desk.read(&format!("outputs/job/plots/{plot}.pdf")).starts_with(b"%PDF"));
        assert!(
            image::open(desk.path(&format!("outputs/job/plots/{plot}.png"))).unwrap().width() > 700
        );
        assert!(text(&desk.read(&format!("outputs/job/plots/{plot}.csv"))).lines().count() > 1);
    }
}

#[test]
fn only_what_a_changed_key_affects_runs_again() {
    let desk = Desk::new();
    let skipped = |arguments: &str| {
        let notes = desk.run(&format!("run job.toml {arguments}")).1;
        let stages = notes.lines().filter_map(|line| line.strip_suffix(": up to date"));
        stages.collect::<Vec<_>>().join(" ")
    };
    assert_eq!(skipped(""), "");
    assert_eq!(skipped(""), "design masks evaluate tolerance fab verify light plots");
    let four = desk.read("outputs/job/tolerance/trials.csv");
    assert_eq!(skipped("--set tolerance.trials=6"), "design masks evaluate fab verify light");
    assert!(desk.read("outputs/job/tolerance/trials.csv").starts_with(&four));
    std::fs::remove_file(desk.path("outputs/job/fab/layer_2.stl")).unwrap();
    assert_eq!(
        skipped("--set tolerance.trials=6"),
        "design masks evaluate tolerance verify light plots"
    );
    assert_eq!(skipped("--set fabrication.step=32um"), "");
}

#[test]
fn a_trained_design_is_replaced_only_when_asked_and_then_kept() {
    let desk = Desk::new();
    desk.run("train job.toml");
    let first = desk.read("outputs/job/design.npz");
    desk.fails(1, "run job.toml --set train.epochs=1", &["train.epochs", "--retrain"]);
    desk.fails(1, "evaluate job.toml --set optics.gaps=7mm", &["optics.gaps", "--keep-design"]);
    desk.run("evaluate job.toml --set optics.gaps=7mm --keep-design");
    assert_eq!(desk.read("outputs/job/design.npz"), first);
    desk.run("train job.toml --set train.epochs=1 --retrain");
    assert_ne!(desk.read("outputs/job/design.npz"), first);
    assert_eq!(desk.read("outputs/job/design.1.npz"), first);
}

#[test]
fn a_killed_run_resumes_to_the_same_bytes_on_any_number_of_threads() {
    let (desk, longer) =
        (Desk::new(), "job.toml --set train.epochs=60 --set train.errors.lateral=0.1mm");
    desk.run(&format!("tolerance {longer} --out whole --threads 1"));
    let mut command = desk.command(&format!("train {longer} --out cut --threads 2"));
    let mut child = command.stderr(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    let mut notes = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(notes.any(|line| line.unwrap().starts_with("epoch 2 ")));
    child.kill().unwrap();
    child.wait().unwrap();
    let finished = desk.path("cut/design.npz").exists();
    let notes = desk.run(&format!("tolerance {longer} --out cut --threads 3")).1;
    assert!(finished || notes.contains("resuming after epoch"), "{notes}");
    for file in ["design.npz", "tolerance/trials.csv"] {
        assert_eq!(desk.read(&format!("cut/{file}")), desk.read(&format!("whole/{file}")));
    }
}

#[test]
fn the_worst_trial_replays_to_its_own_accuracy() {
    let desk = Desk::new();
    let replay = desk.json("tolerance job.toml --replay worst");
    let study = desk.summary("outputs/job/tolerance");
    assert_eq!(replay["accuracy"], study["accuracy_quantiles"]["min"]);
    let page = text(
        &desk.read(&format!("outputs/job/tolerance/trial-{}/report.html", study["worst_trial"])),
    );
    assert!(page.contains("layer2_x_m"));
}

#[test]
fn users_text_stays_text() {
    let (desk, name) = (Desk::new(), "=<script>&\"x");
    let references = format!("[[report.references]]\nname = '{name}'\naccuracy = 0.5\n");
    let rows = (0..40).map(|row| {
        format!(
            "{},{}\n",
            ["\"=<script>&\"\"x\"", "plain"][row % 2],
            ["1,0,0,0", "0,0,0,1"][row % 2]
        )
    });
    desk.write("images.csv", "label,a,b,c,d\n".to_owned() + &rows.collect::<String>());
    desk.write("job.toml", crate::desk::TINY.replace("mnist-sample", "images.csv") + &references);
    desk.run("run job.toml --set tolerance.sweeps=true");
    for file in ["report.html", "plots/robustness_lateral.svg", "plots/confusion.svg"] {
        let shown = text(&desk.read(&format!("outputs/job/{file}")));
        assert!(shown.contains("&lt;script&gt;") && !shown.contains("<script"), "{file}");
    }
    assert!(text(&desk.read("outputs/job/plots/confusion.csv")).contains("\n\"'=<script>"));
}

#[test]
fn other_images_under_the_same_name_do_not_pass_for_the_ones_it_was_trained_on() {
    let (desk, job) = (Desk::new(), "train job.toml --set data.source=images.csv");
    let images = |flip: usize| {
        let row =
            |row: usize| format!("{},{}\n", (row + flip) % 2, ["1,0,0,0", "0,0,0,1"][row % 2]);
        "label,a,b,c,d\n".to_owned() + &(0..40).map(row).collect::<String>()
    };
    desk.write("images.csv", images(0));
    desk.run(job);
    desk.write("images.csv", images(0));
    assert!(desk.run(job).1.contains("design: up to date"));
    desk.write("images.csv", images(1));
    desk.fails(1, job, &["files of data.source", "--retrain"]);
}

#[test]
fn data_that_is_not_there_is_a_fault_of_the_profile() {
    let desk = Desk::new();
    desk.fails(2, "run job.toml --set data.source=absent.csv", &["absent.csv", "data.source"]);
    desk.fails(2, "run job.toml --set data.classes=[1,'cat']", &["data.classes", "cat"]);
}

#[test]
fn files_of_one_layer_each_get_one_draft_in_numeric_order() {
    let desk = Desk::new();
    desk.run("train job.toml");
    desk.write("10.npy", desk.read("outputs/job/masks/phase_2.npy"));
    desk.write("9.npy", desk.read("outputs/job/masks/phase_1.npy"));
    let found = desk.json("inspect 10.npy 9.npy");
    assert_eq!(found["files"][1]["file"], "9.npy");
    let draft = found["profile"].as_str().unwrap();
    assert!(draft.contains("layers = 2") && draft.contains(r#"["9.npy", "10.npy"]"#), "{draft}");
    let unlike = desk.json("inspect 9.npy outputs/job/masks/masks.mat");
    assert!(unlike["profile"].is_null() && unlike["files"][1]["profile"].is_string());
}

#[test]
fn training_can_start_from_every_parameter_of_another_design() {
    let desk = Desk::new();
    let job = "job.toml --set network.activation=prelu --set detectors.readout=hybrid --set detectors.size=16";
    let first = desk.json(&format!("evaluate {job} --out first"));
    let start = "--set train.start=first/design.npz";
    let again = desk.json(&format!("evaluate {job} {start} --set train.learning_rate=1e-9"));
    assert_eq!(again["confusion"], first["confusion"]);
    assert!((number(&again["contrast"]) - number(&first["contrast"])).abs() < 1e-4);

    desk.fails(
        2,
        &format!("train {job} {start} --out first --retrain"),
        &["train.start", "replace"],
    );
    desk.fails(
        2,
        &format!("train {job} {start} --set optics.layers=3 --out deep"),
        &["train.start"],
    );
    desk.fails(
        2,
        &format!("train {job} {start} --set optics.layers=1 --out flat"),
        &["train.start"],
    );
    desk.fails(2, "check job.toml --set train.start=first", &["train.start", "no file"]);
}

#[test]
fn the_relu_limit_keeps_the_negative_phases_of_a_start() {
    let desk = Desk::new();
    let first = desk.json("evaluate job.toml --set train.initial_noise=9rad --out first");
    let again = desk.json(
        "evaluate job.toml --set train.start=first/design.npz --set train.phase_limit=relu --set train.learning_rate=1e-9",
    );
    assert!((number(&again["contrast"]) - number(&first["contrast"])).abs() < 1e-3);
}

#[test]
fn the_man_page_holds_every_command_with_its_options() {
    let page = Desk::new().run("man").0;
    let section =
        |name: &str| page.split(".SS d2fab ").find(|part| part.starts_with(name)).unwrap();
    assert!(section("run").contains("keep\\-design"));
    assert!(section("submit tolerance").contains("shards"));
}
