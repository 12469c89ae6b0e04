use super::*;
use crate::process::Process;

fn column(assembly: &Assembly, heading: &str, name: &str) -> Vec<String> {
    let table = assembly.tables.iter().find(|table| table.heading.starts_with(heading)).unwrap();
    let index = table.columns.iter().position(|column| column == name).unwrap();
    table.rows.iter().map(|row| row[index].clone()).collect()
}

#[test]
fn spacings_allow_for_bases_and_reliefs_whichever_way_they_face() {
    // A base of 0.7 mm stands for 0.4 mm of air, and the relief is 0.9 mm deep.
    let job = Job::new(&format!("{PRINT}\nbase = '0.7 mm'\nframe = '8 mm'\nreversed = 2"), [7, 11]);
    let assembly = job.export().unwrap();
    assert_eq!(column(&assembly, "Spacings", "Set to"), ["29.6 mm", "30 mm", "29.6 mm"]);
    let spacers = ["spacer_1.stl, 29.6 mm", "spacer_2.stl, 28.2 mm", "spacer_3.stl, 29.6 mm"];
    assert_eq!(column(&assembly, "Spacings", "Spacer"), spacers);
    assert_eq!(column(&assembly, "Input", "X (right)"), ["-1.4 mm", "-2 mm", "-1.2 mm"]);
    assert_eq!(column(&assembly, "Input", "Y (up)"), ["1.2 mm"; 3]);
    assert_eq!(crate::files::read_json::<Assembly>(&job.path("assembly.json")).unwrap(), assembly);
}

#[test]
fn mask_j_etches_a_wave_over_two_to_the_j() {
    let assembly = Job::new(MASKS, [3, 5]).export().unwrap();
    assert_eq!(column(&assembly, "Etches", "Depth"), ["0.5 mm", "0.25 mm", "0.125 mm"]);
    assert!(assembly.to_string().contains("anti-reflection coating"));
}

#[test]
fn objects_and_the_detector_plate_lie_where_the_design_has_them() {
    let job = Job::new(&format!("{PRINT}\nframe = '8 mm'"), [3, 5]);
    job.export().unwrap();
    let Process::Print(printing) = &job.fabrication.process else { panic!("it is printed") };
    let thin_pixels = |name: &str| {
        let thickness =
            print::read_thickness(&job.path(name), &job.design.network, printing, 0).unwrap();
        thickness.indexed_iter().filter(|(_, t)| **t < 1e-3).map(|(at, _)| at).collect::<Vec<_>>()
    };
    assert_eq!(thin_pixels("object_1.stl"), [(0, 2)]);
    assert_eq!(thin_pixels("detector_plate.stl"), [(0, 0), (0, 2)]);
}

#[test]
fn what_a_relief_cannot_hold_is_written_apart_or_said_plainly() {
    let mut job = Job::varied(SLM, [3, 5], |network| {
        network.layers[0] =
            Layer { amplitude: true, activation: Some(Activation::Relu), ..Layer::default() };
        network.layers[1].repeats_input = true;
        network.skips.push(Skip { from: 0, to: 1 });
        network.readout.scheme = Scheme::Hybrid;
    });
    job.design.parameters[Parameter::Scale(1)].fill(std::f32::consts::PI);
    let sheet = job.export().unwrap().to_string();
    for words in ["relu activation", "no known physical form", "beam splitter", "keeps 50.00 %"] {
        assert!(sheet.contains(words), "{sheet}");
    }
    let read = |name| crate::files::read_text(&job.path(name)).unwrap();
    assert_eq!(read("layer_2_S.csv"), "0.5,0.5,0.5,0.5,0.5\n".repeat(3));
    assert_eq!(read("dense_weights.csv"), "0,0\n0,0\n");
    assert_eq!(job.complaints(), "");
    job.design.parameters[Parameter::Amplitude(0)][[1, 3]] = 0.5;
    assert!(job.complaints().contains("layer_1_amplitude.png has 1 pixel altered"));
}

#[test]
fn a_beam_shaper_has_no_objects_or_detectors() {
    let job = Job::varied(PRINT, [3, 5], |network| network.readout.classes = 0);
    job.export().unwrap();
    assert!(
        !job.names().iter().any(|name| name.starts_with("object") || name.starts_with("detector"))
    );
}

#[test]
fn the_sheet_opens_with_what_the_design_was_made_for() {
    let (job, said) = (Job::new(SLM, [3, 5]), vec!["It was trained for gaps of 15 mm.".to_owned()]);
    let said = Brief { provenance: said, ..Brief::default() };
    export_with_brief(&job.design, &job.fabrication, &job.objects, &said, &job.path("")).unwrap();
    let sheet = crate::files::read_text(&job.path("assembly.txt")).unwrap();
    assert!(sheet.starts_with("This design\n  It was trained for gaps of 15 mm.\n"), "{sheet}");
}

#[test]
fn a_panel_with_no_curve_gets_both_signs_and_the_sheet_starts_with_their_test() {
    let job = Job::new(&format!("{SLM}\nbits = 10\npanel = [41, 61]"), [3, 5]);
    let sheet = job.export().unwrap().to_string();
    assert!(sheet.starts_with("First, find the sign"));
    let greys = |name: &str| grey_file::read_grey(&job.path(name), [41, 61], 10).unwrap();
    for stem in ["layer_1", "sign_test"] {
        let sum = greys(&format!("{stem}.png")) + greys(&format!("{stem}_opposite.csv"));
        assert!(sum.iter().all(|&sum| sum == 1023));
    }
    assert!(crate::files::read_text(&job.path("layer_1.csv")).unwrap().starts_with("Y/X,0,1,2,"));

    // The share of the panel's light that arrives in step at the sheet's 39 mm.
    assert!(sheet.contains("a camera 39 mm beyond"));
    let focus = |name| {
        let arriving = |((row, column), &grey): ((usize, usize), &u16)| {
            let path = (0.4 * (row as f64 - 20.0).hypot(column as f64 - 30.0)).hypot(39.0);
            num_complex::Complex64::cis(TAU * (f64::from(grey) / 1024.0 + path / 0.75))
        };
        greys(name).indexed_iter().map(arriving).sum::<num_complex::Complex64>().norm() / 2501.0
    };
    assert!(focus("sign_test.png") > 0.99 && focus("sign_test_opposite.png") < 0.1);

    let measured = Job::new(&format!("{SLM}\ncurve = 'table.csv'"), [3, 5]);
    assert!(measured.export().unwrap().to_string().contains("least delay at grey 255"));
    assert!(!measured.names().iter().any(|name| name.contains("opposite")));
}

#[test]
fn corner_contacts_are_counted_as_bridged_or_as_a_waiver() {
    for (min_feature, heading) in [("40 um", "Corner contacts"), ("41 um", "Waiver")] {
        let mut job =
            Job::new(&format!("{MASKS}\nlevels = 2\nmin_feature = '{min_feature}'"), [3, 5]);
        let chequered =
            Array2::from_shape_fn([3, 5], |(row, column)| 3.0 * ((row + column) % 2) as f32);
        job.design.parameters[Parameter::Phase(0)] = chequered;
        let assembly = job.export().unwrap();
        assert_eq!(column(&assembly, heading, "Contacts")[0], "8");
        let sheet = assembly.to_string();
        assert_eq!(sheet.contains("pitch for bridging corners"), heading == "Waiver");
    }
}

#[test]
fn a_wafer_takes_the_spare_sets_that_fit() {
    // A die is 6 × 4.4 mm, and its streets 0.3 mm wide.
    for (keys, dice) in
        [("", 2), ("wafer = '16 mm'", 2), ("wafer = '21 mm'", 4), ("wafer = '76.2 mm'", 8)]
    {
        let assembly = Job::new(&format!("{MASKS}\n{keys}"), [7, 11]).export().unwrap();
        assert_eq!(column(&assembly, "Dice", "Holds").len(), dice, "{keys}");
        assert!(assembly.to_string().contains("the saw's index is 6.3 mm × 4.7 mm"));
    }
}

#[test]
fn two_photon_meshes_are_in_micrometres() {
    let job = Job::new("preset = 'two-photon'\nbase = '0.1 mm'\nmax_aspect = 10", [3, 5]);
    assert!(job.export().unwrap().to_string().contains("Meshes are in micrometres"));
    let mesh =
        stl_io::read_stl(&mut std::fs::File::open(job.path("layer_1.stl")).unwrap()).unwrap();
    assert_eq!(mesh.vertices.iter().fold(0.0, |most, vertex| vertex.0[0].max(most)), 1000.0);
}
