//! `export` and `verify`.

use crate::desk::{Desk, text};

#[test]
fn swapped_layers_fail_until_they_are_exported_anew() {
    let desk = Desk::new();
    desk.run("run job.toml");
    let layers = [1, 2].map(|layer| desk.read(&format!("outputs/job/fab/layer_{layer}.stl")));
    desk.write("outputs/job/fab/layer_1.stl", &layers[1]);
    desk.write("outputs/job/fab/layer_2.stl", &layers[0]);
    for command in ["verify", "run"] {
        desk.fails(1, &format!("{command} job.toml"), &["layer_1.stl", "layer 2"]);
    }
    assert!(!desk.path("outputs/job/verify/summary.json").exists());
    desk.run("export job.toml");
    assert_eq!(desk.read("outputs/job/fab/layer_1.stl"), layers[0]);
    assert_eq!(desk.json("verify job.toml")["files_checked"], true);
}

#[test]
fn export_needs_a_process_but_the_ladder_does_not() {
    let desk = Desk::new();
    desk.fails(2, "export job.toml --set fabrication=", &["[fabrication]"]);
    assert_eq!(desk.json("verify job.toml --set fabrication=")["files_checked"], false);
}

#[test]
fn layers_that_do_not_classify_without_their_activations_are_withheld() {
    let desk = Desk::new();
    let job = "job.toml --set network.activation=relu --set data.train_images=2000 --set data.test_images=200";
    desk.fails(1, &format!("export {job}"), &["falls from", "fabrication.insist"]);
    assert!(desk.run(&format!("run {job}")).0.starts_with("No files are exported"));
    assert!(!desk.path("outputs/job/fab").exists());
    desk.run(&format!("export {job} --set fabrication.insist=true"));
    assert!(text(&desk.read("outputs/job/fab/assembly.txt")).contains("no known physical form"));
}

#[test]
fn files_that_are_not_read_back_are_held_against_the_manifest() {
    let desk = Desk::new();
    desk.run("export job.toml");
    desk.write("outputs/job/fab/detector_plate.stl", "junk");
    assert!(desk.run("verify job.toml").0.contains("not checked: detector_plate.stl"));
    desk.write(
        "outputs/job/fab/layer_1_height.npy",
        desk.read("outputs/job/fab/layer_2_height.npy"),
    );
    desk.fails(1, "verify job.toml", &["layer_1_height.npy"]);
}

#[test]
fn the_assembly_sheet_gives_each_detector_the_name_of_its_class() {
    let desk = Desk::new();
    desk.run("export job.toml --set data.classes=[8,3]");
    let sheet = text(&desk.read("outputs/job/fab/assembly.txt"));
    let classes = sheet.split("detector of class ").skip(1).map(|rest| &rest[..1]);
    assert_eq!(Vec::from_iter(classes), ["8", "3"]);
}

#[test]
fn a_changed_profile_never_makes_verify_replace_a_file_that_came_back() {
    let desk = Desk::new();
    desk.run("run job.toml");
    let proof = desk.read("outputs/job/fab/layer_1.stl");
    desk.write("outputs/job/fab/layer_2.stl", &proof);
    let changed = "job.toml --set fabrication.min_feature=0.1mm";
    for command in ["verify", "run"] {
        desk.fails(1, &format!("{command} {changed}"), &["layer_2.stl", "d2fab export"]);
    }
    assert_eq!(desk.read("outputs/job/fab/layer_2.stl"), proof);
    desk.fails(1, "verify job.toml", &["do not hold the design"]);

    assert!(desk.run(&format!("export {changed}")).1.contains("removing the report"));
    assert!(!desk.path("outputs/job/report.html").exists());
    assert_eq!(desk.json(&format!("verify {changed}"))["files_checked"], true);
}

#[test]
fn a_renamed_class_cannot_move_a_name_to_another_detector() {
    let desk = Desk::new();
    for (class, grey) in [("bar", 60), ("ring", 200)] {
        std::fs::create_dir_all(desk.path(&format!("shapes/{class}"))).unwrap();
        for number in 0..10 {
            let picture = image::GrayImage::from_pixel(4, 4, image::Luma([grey + number]));
            picture.save(desk.path(&format!("shapes/{class}/{number}.png"))).unwrap();
        }
    }
    let export = "export job.toml --set data.source=shapes";
    desk.run(export);
    std::fs::rename(desk.path("shapes/ring"), desk.path("shapes/annulus")).unwrap();
    desk.fails(1, export, &["the order of the classes", "ring", "annulus"]);
}
