//! Profiles as people write them, and as they get them wrong.

use crate::desk::{Desk, TINY, number, text};

#[test]
fn a_bad_profile_is_refused_with_its_line_and_the_remedy_before_any_work() {
    let desk = Desk::new();
    for (was, now, words) in [
        ("pitch =", "pich =", &["job.toml:5", "pitch"][..]),
        ("\"6 mm\"", "6", &["job.toml:8", "optics.gaps", "unit"]),
        ("\"6 mm\"", "[\"6 mm\", \"6 mm\"]", &["job.toml:8", "give one, or 3"]),
        ("\"6 mm\"", "\"0.1 mm\"", &["job.toml:8", "the smallest that works is 0.29"]),
        ("size = 14", "size = 22", &["job.toml:16", "input.size", "smaller"]),
        ("size = 3", "size = 3\ncorners = [[0, 0], [19, 0]]", &["job.toml:20", "off the grid"]),
        ("size = 3", "size = 3\ncorners = [[0, 0], [2, 2]]", &["job.toml:20", "overlaps"]),
        ("lateral = \"0.2 mm\"", "tilt = \"20 deg\"", &["job.toml:37", "too large for its model"]),
        ("lateral = \"0.2 mm\"", "index = \"1 %\"", &["job.toml:37", "like 0.01"]),
        ("[train]", "[train", &["job.toml"]),
    ] {
        desk.write("job.toml", TINY.replace(was, now));
        desk.fails(2, "run job.toml", words);
    }
    desk.write("job.toml", TINY);
    desk.fails(2, "run job.toml --set optics.layer=3", &["optics.layer", "layers"]);
    desk.fails(2, "run absent.toml", &["absent.toml", "d2fab init"]);
    desk.fails(2, "check job.toml --set data= --set fabrication.objects=3", &["objects", "[data]"]);
    desk.fails(2, "import job.toml", &["[import]"]);
    assert!(!desk.path("outputs").exists());
}

#[test]
fn a_design_that_the_shop_cannot_make_is_refused_before_training() {
    let desk = Desk::new();
    for command in ["check", "run", "export"] {
        desk.fails(
            2,
            &format!("{command} job.toml --set fabrication.preset=fdm"),
            &["smallest feature"],
        );
        desk.fails(2, &format!("{command} job.toml --set optics.gaps=1mm"), &["gap 2", "1.314 mm"]);
    }
    assert!(!desk.path("outputs/job/design.npz").exists());
}

#[test]
fn a_profile_from_any_editor_means_the_same() {
    let desk = Desk::new();
    let clean = desk.json("evaluate job.toml");
    let typed = TINY
        .replace("0.4 mm", "0.4mm")
        .replace("0.75 mm", "750 \u{3bc}m")
        .replace("16 um", "16 \u{b5}m");
    let windows =
        format!("\u{feff}{}\r\n\r\n", typed.replace("[optics]", "[Optics]").replace('\n', "\r\n"));
    let wide: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [windows.into_bytes(), wide] {
        desk.write("job.toml", saved);
        let again = desk.json("evaluate job.toml");
        assert_eq!(again["accuracy"], clean["accuracy"]);
        assert!((number(&again["efficiency"]) / number(&clean["efficiency"]) - 1.0).abs() < 1e-5);
    }
}

#[test]
fn init_writes_a_profile_that_checks_and_never_overwrites_one() {
    let desk = Desk::new();
    assert!(desk.run("init").0.contains("mdunet-11"));
    desk.run("init single-layer");
    let gap = &desk.json("check single-layer.toml")["gaps"][0];
    assert!((number(&gap["fresnel_number"]) - 16e-6 * 16e-6 / (515e-9 * 0.1647)).abs() < 1e-12);
    assert_eq!(
        gap["useful_range"]
            .as_array()
            .unwrap()
            .iter()
            .map(|end| (1e6 * number(end)).round())
            .collect::<Vec<_>>(),
        [100.0, 10_000.0]
    );
    desk.write("single-layer.toml", "mine");
    desk.fails(1, "init single-layer", &["already here"]);
    assert_eq!(text(&desk.read("single-layer.toml")), "mine");
}
