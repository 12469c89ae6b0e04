//! `compare`.

use crate::desk::{Desk, TINY, number, text};

#[test]
fn designs_meet_the_same_draws_and_a_copy_differs_by_nothing() {
    let desk = Desk::new();
    desk.write("copy.toml", TINY.replace("lateral = \"0.2 mm\"", "lateral = \"2 mm\""));
    desk.write("other.toml", TINY.replace("seed = 3", "seed = 4"));
    let found = desk.json("compare job.toml copy.toml other.toml --vote");
    assert_eq!(found["designs"][1]["difference"]["paired_mean"], 0.0);
    let draws = |name: &str| {
        let trials = text(&desk.read(&format!("outputs/compare/trials-{name}.csv")));
        trials.lines().map(|row| row.splitn(5, ',').last().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(draws("job"), draws("other"));
    let means = [0, 2].map(|design| number(&found["designs"][design]["study"]["mean_accuracy"]));
    assert!(
        (number(&found["designs"][2]["difference"]["paired_mean"]) - (means[1] - means[0])).abs()
            < 1e-12
    );
    assert_eq!(found["vote"]["weights"].as_array().unwrap().len(), 3);
    assert!(desk.run("train job.toml").1.contains("design: up to date"));
}

#[test]
fn variants_and_seeds_each_get_their_own_design() {
    let desk = Desk::new();
    let found =
        desk.json("compare job.toml --vary input.encoding=amplitude,phase --seeds 3 --out here");
    let phase = &found["designs"][1];
    assert_eq!(phase["name"], "job-encoding-phase");
    assert_eq!(
        phase["seed_accuracies"][2],
        desk.summary("here/job-encoding-phase-seed-5/evaluate")["accuracy"]
    );
    assert!((0.0..=1.0).contains(&number(&phase["difference"]["seed_p_value"])));
    assert!(text(&desk.read("here/plots/designs.csv")).contains("job-encoding-amplitude"));
}

#[test]
fn a_difference_between_single_trainings_is_never_a_result() {
    let desk = Desk::new();
    let job = "compare job.toml --also train.learning_rate=1e-9 --set data.test_images=400";
    let once = desk.run(job).0;
    assert!(once.contains("no result") && !once.contains("does worse"), "{once}");
    let thrice = desk.run(&format!("{job} --seeds 3")).0;
    assert!(thrice.contains("does worse than job") && !thrice.contains("no result"), "{thrice}");
    assert_ne!(
        desk.read("outputs/compare/trials-job.csv"),
        desk.read("outputs/compare/trials-job-seed-4.csv")
    );
}

#[test]
fn several_keys_vary_and_each_that_is_a_number_gets_curves_with_bands() {
    let desk = Desk::new();
    let tied = "--vary train.errors.lateral,train.errors.axial=0.2mm,0um,50um";
    let found =
        desk.json(&format!("compare job.toml {tied} --vary input.encoding=amplitude,phase"));
    let last = &found["designs"][5];
    assert_eq!(last["name"], "job-vaccinated-50um-encoding-phase");
    let archive = d2fab::design::Archive::open(
        &desk.path("outputs/job-vaccinated-50um-encoding-phase/design.npz"),
    );
    assert!(archive.unwrap().text("profile").unwrap().contains("axial = \"50um\""));
    let curves = text(&desk.read("outputs/compare/plots/vary_train_errors_lateral.csv"));
    let rows = Vec::from_iter(curves.lines());
    assert!(rows[0].contains("sideways shift in training (mm)") && rows.len() == 7, "{curves}");
    let shown =
        Vec::from_iter(rows[5].rsplit(',').take(4).map(|cell| cell.parse::<f64>().unwrap()));
    let ends = &last["mean_accuracy_interval"];
    for (shown, share) in shown.iter().zip([&ends[1], &ends[0], &last["mean_accuracy"]]) {
        assert!((shown - 100.0 * number(share)).abs() < 1e-4, "{curves}");
    }
    assert!(shown[3] == 0.05 && desk.read("outputs/compare/figure.pdf").starts_with(b"%PDF"));
    desk.fails(
        2,
        "compare job.toml --vary tolerance.errors.lateral=1um,2um",
        &["tolerance.sweeps"],
    );
}

#[test]
fn an_error_that_one_design_cannot_take_is_refused_not_dropped() {
    let desk = Desk::new();
    desk.write("near.toml", TINY.replace("\"6 mm\"", "\"0.6 mm\""));
    desk.write("job.toml", TINY.replace("axial = \"0.1 mm\"", "axial = \"1 mm\""));
    desk.fails(2, "compare job.toml near.toml", &["near cannot take", "axial"]);
    assert!(!desk.path("outputs").exists());
}

#[test]
fn a_vaccinated_variant_joins_one_figure_of_every_curve() {
    let desk = Desk::new();
    let studies = "[tolerance.directions]\nlayers = 'all'\ndistances = ['0.4 mm', '0.8 mm']\n";
    desk.write("job.toml", TINY.to_owned() + studies);
    let found = desk.json("compare job.toml --also train.errors.lateral=0.4mm");
    assert_eq!(found["designs"][1]["name"], "job-vaccinated-0.4mm");
    assert_ne!(
        desk.read("outputs/job/design.npz"),
        desk.read("outputs/job-vaccinated-0.4mm/design.npz")
    );
    let figure = text(&desk.read("outputs/compare/figure.svg"));
    for words in [
        "One layer left flat",
        "One layer moved",
        "Each layer in turn moved by 0.4 mm",
        "job-vaccinated-0.4mm, layer 2",
    ] {
        assert!(figure.contains(words), "{words}");
    }
}

#[test]
fn designs_with_different_test_images_are_refused() {
    let desk = Desk::new();
    desk.write("fewer.toml", TINY.replace("test_images = 60", "test_images = 50"));
    desk.fails(2, "compare job.toml fewer.toml", &["job and fewer", "same images"]);
    assert!(!desk.path("outputs").exists());
    desk.run("compare job.toml --also data.train_images=200");
}

#[test]
fn a_sweep_of_skip_paths_goes_to_the_designs_that_have_them_in_either_order() {
    let desk = Desk::new();
    let deep = TINY.replace("layers = 2", "layers = 3");
    desk.write("job.toml", &deep);
    desk.write("skips.toml", deep + "[network]\nskips = [[1, 3]]\n");
    let sweep = "--set tolerance.sweeps.skip_lateral=['0.4mm']";
    for (order, with_skips) in [("job.toml skips.toml", 1), ("skips.toml job.toml", 0)] {
        let found = desk.json(&format!("compare {order} {sweep}"));
        let sweeps = |design: usize| &found["designs"][design]["study"]["sweeps"];
        assert_eq!(sweeps(with_skips)[0]["points"][1]["size"], 0.4e-3);
        assert_eq!(sweeps(1 - with_skips).as_array().unwrap().len(), 0);
    }
    desk.fails(2, &format!("compare job.toml {sweep}"), &["skip_lateral", "none of the designs"]);
}
