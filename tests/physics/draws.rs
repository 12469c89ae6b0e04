//! How errors are drawn, and which are refused.

use crate::rig::*;
use d2fab::design::Network;
use d2fab::design::errors::ErrorKind::*;
use d2fab::design::errors::{Axis, Draw, ErrorKind, ErrorSource, Spread};
use d2fab::stats::{deviation, mean, quantile};

const TRIALS: u64 = 3000;

/// An aperture of 12 × 20 wavelengths, with 9 of air in each gap but the last.
fn stack() -> Network {
    network([15, 25], 0.8, &[10.0; 4], &format!("network.skips = [[1, 3]]\n{WAFER}"))
}

fn draws(sources: impl IntoIterator<Item = ErrorSource>) -> Vec<Draw> {
    let (network, model) = (stack(), model(sources));
    (0..TRIALS).map(|trial| model.draw(&network, 3, trial)).collect()
}

#[test]
fn values_follow_their_distribution() {
    let mut checks = Checks::default();
    let values = |spread: Spread| -> Vec<f64> {
        let source = ErrorSource { spread, ..fixed(Axial, 2.0) };
        draws([source])
            .iter()
            .flat_map(|draw| [1, 2, 3].map(|plane| draw.planes[plane][2] / 2.0))
            .collect()
    };
    let (uniform, normal) = (values(Spread::Uniform), values(Spread::Normal));
    assert!(values(Spread::Fixed).iter().all(|&value| value == 1.0));
    assert!(
        uniform.iter().all(|value| value.abs() <= 1.0)
            && normal.iter().all(|value| value.abs() <= 4.0)
    );
    for (share, sigmas) in
        [(0.0228, -2.0), (0.1587, -1.0), (0.5, 0.0), (0.8413, 1.0), (0.9772, 2.0)]
    {
        checks.within(
            format!("uniform at {share}"),
            quantile(&uniform, share) - (2.0 * share - 1.0),
            0.035,
        );
        checks.within(format!("normal at {share}"), quantile(&normal, share) - sigmas, 0.09);
    }
}

#[test]
fn layers_axes_and_kinds_are_independent_but_one_batch_has_one_index() {
    let draws =
        draws([Lateral, Axial, Rotation, Tilt, Index].map(|kind| ErrorSource::new(kind, 1.0)));
    let columns: Vec<_> = draws.iter().map(Draw::columns).collect();
    let series = |column: usize| columns.iter().map(|row| row[column].1).collect::<Vec<_>>();
    assert_eq!(columns[0].len(), 3 * 7);
    for (first, (name, _)) in columns[0].iter().enumerate() {
        assert!((deviation(&series(first)) * 3f64.sqrt() - 1.0).abs() < 0.035, "{name}");
        for (second, (other, _)) in columns[0][..first].iter().enumerate() {
            let correlation =
                3.0 * mean(series(first).iter().zip(series(second)).map(|(a, b)| a * b));
            let expected = f64::from(name.ends_with("index") && other.ends_with("index"));
            assert!((correlation - expected).abs() < 0.075, "{name} and {other}: {correlation}");
        }
    }
}

#[test]
fn spacer_errors_add_up_along_the_stack() {
    let draws = draws([ErrorSource::new(Gap, 1.0)]);
    for plane in 0..5 {
        let variance = mean(draws.iter().map(|draw| draw.planes[plane][2].powi(2)));
        assert!(
            (3.0 * variance - plane as f64).abs() <= 0.08 * plane as f64,
            "{plane}: {variance}"
        );
    }
}

#[test]
fn shifts_against_the_layer_before_add_up_and_the_detectors_follow_the_last() {
    let draws = draws([ErrorSource::new(ChainedLateral, 1.0)]);
    for (plane, steps) in [0.0, 1.0, 2.0, 3.0, 3.0].into_iter().enumerate() {
        for axis in 0..2 {
            let variance = mean(draws.iter().map(|draw| draw.planes[plane][axis].powi(2)));
            assert!((3.0 * variance - steps).abs() <= 0.08 * steps, "{plane}: {variance}");
        }
    }
}

#[test]
fn a_draw_depends_on_the_seed_and_trial_and_not_on_other_errors() {
    let (network, lateral) = (stack(), ErrorSource::new(Lateral, 1.0));
    let alone = model([lateral.clone()]);
    let [x, y, _] = alone.draw(&network, 3, 5).planes[2];
    assert_ne!(alone.draw(&network, 4, 5).planes[2][0], x);
    assert_ne!(alone.draw(&network, 3, 6).planes[2][0], x);
    let crowded =
        model([ErrorSource::new(Axial, 1.0), lateral.scaled(2.0), ErrorSource::new(Phase, 1.0)]);
    assert_eq!(crowded.draw(&network, 3, 5).planes[2][..2], [2.0 * x, 2.0 * y]);
    let named =
        model([only(1, ErrorSource { axis: Some(Axis::Y), ..lateral })]).draw(&network, 3, 5);
    assert_eq!(named.planes, [[0.0; 3], [0.0; 3], [0.0, y, 0.0], [0.0; 3], [0.0; 3]]);
    assert!(named.columns().contains(&("layer2_y_m".to_owned(), y)));
}

#[test]
fn two_errors_of_one_kind_are_independent() {
    let draws = draws([ErrorSource::new(Rotation, 3.0), ErrorSource::new(Rotation, 4.0)]);
    let spread = deviation(&draws.iter().map(|draw| draw.layers[1].rotation).collect::<Vec<_>>());
    assert!((spread * 3f64.sqrt() / 5.0 - 1.0).abs() < 0.04, "{spread}");
}

#[test]
fn every_kind_of_error_changes_the_readings() {
    let design = random(stack());
    let perfect = shares(&d2fab::engine::Scene::nominal(&design));
    for &(name, kind) in ErrorKind::NAMES {
        let size = match kind {
            DetectorNoise => 1e-13,
            ShotNoise => kind.size_of(1e-7),
            _ if kind.dimension() == d2fab::units::Dimension::Length => 0.09 * WAVE,
            _ => 0.05,
        };
        let draw = drawn(&design.network, [ErrorSource::new(kind, size)]);
        let change = worst_ratio(&shares(&d2fab::engine::Scene::with(&design, draw)), &perfect);
        assert!(change > 1e-4 && change.is_finite(), "{name}: {change}");
    }
}

fn blamed(network: &Network, sources: impl IntoIterator<Item = ErrorSource>) -> Option<ErrorKind> {
    model(sources).check(network).err().map(|(kind, _)| kind)
}

#[test]
fn an_error_too_large_for_its_model_is_refused() {
    let network = stack();
    for (kind, limit) in [
        (Lateral, 10.0 * WAVE),
        (ChainedLateral, 10.0 / 3.0 * WAVE),
        (InputLateral, 10.0 * WAVE),
        (DetectorLateral, 10.0 * WAVE),
        (SkipLateral, 10.0 * WAVE),
        (Overlay, 10.0 * WAVE),
        (Axial, 4.5 * WAVE),
        (Gap, 9.0 * WAVE),
        (InputAxial, 9.0 * WAVE),
        (DetectorAxial, 10.0 * WAVE),
        (SkipLength, 5.0 * WAVE),
        (Base, 3.0 * WAVE),
        (Rounding, 0.4 * WAVE),
        (Wavelength, 0.1 * WAVE),
        (Rotation, 10f64.to_radians()),
        (Tilt, 5f64.to_radians()),
        (BeamAngle, (1.0f64 / 3.2).asin()),
        (HeightScale, 0.5),
        (EtchDepth, 0.5),
        (Shrinkage, 0.1),
        (DeadPixels, 1.0),
        (FillFactor, 1.0),
        (Index, 1.0),
    ] {
        let source = ErrorSource::new(kind, limit);
        assert_eq!(blamed(&network, [source.scaled(0.99)]), None, "{kind:?}");
        assert_eq!(blamed(&network, [source.scaled(1.01)]), Some(kind));
        let normal = ErrorSource { spread: Spread::Normal, ..source.scaled(0.26) };
        assert_eq!(blamed(&network, [normal]), Some(kind));
        let halves = [source.scaled(0.51), source.scaled(0.51)];
        assert_eq!(blamed(&network, halves), Some(kind), "twice half of {kind:?}");
        assert!((model([source.scaled(0.25)]).largest_scale(&network, 64.0) - 4.0).abs() < 1e-6);
    }
}

#[test]
fn a_wide_layer_may_tilt_only_until_its_rim_would_be_foreshortened() {
    let wide = network([15, 801], 0.8, &[100.0; 2], "");
    assert_eq!(blamed(&wide, [fixed(Tilt, 1.2f64.to_radians())]), None);
    assert_eq!(blamed(&wide, [fixed(Tilt, 1.4f64.to_radians())]), Some(Tilt));
}

#[test]
fn errors_on_different_layers_or_axes_do_not_add_up() {
    let (network, turn) = (stack(), fixed(Rotation, 0.15));
    assert_eq!(blamed(&network, [only(0, turn.clone()), only(1, turn)]), None);
    assert_eq!(blamed(&network, fixed_pair(Lateral, [9.0 * WAVE; 2])), None);
}

#[test]
fn errors_that_together_could_shut_a_gap_are_refused() {
    let network = stack();
    let (axial, gap) = (ErrorSource::new(Axial, 3.0 * WAVE), ErrorSource::new(Gap, 3.1 * WAVE));
    assert_eq!(blamed(&network, [axial.clone(), gap.clone()]), Some(Axial));
    assert_eq!(blamed(&network, [only(1, axial), gap]), None);
    assert_eq!(blamed(&network, [fixed(Gap, 50.0 * WAVE)]), None);
    assert_eq!(blamed(&network, [fixed(Gap, -9.1 * WAVE)]), Some(Gap));
    // The second layer's move opens this gap only in the builds where it is positive.
    let mixed = [only(1, ErrorSource::new(Axial, 5.0 * WAVE)), only(1, fixed(Gap, -5.0 * WAVE))];
    assert!(blamed(&network, mixed).is_some());
}

#[test]
fn an_error_that_the_design_cannot_have_is_refused() {
    let bare = network([15, 25], 0.8, &[10.0; 3], "");
    for kind in [Height, Roughness, Index, Base, EtchDepth, Overlay, SkipLateral, SkipLength] {
        assert_eq!(blamed(&bare, [ErrorSource::new(kind, 1e-9)]), Some(kind));
    }
    assert_eq!(blamed(&bare, [only(2, fixed(Phase, 0.1))]), Some(Phase));
    let unpowered =
        d2fab::design::errors::ErrorModel { beam_power: None, ..model([fixed(ShotNoise, 1.0)]) };
    assert!(unpowered.check(&bare).is_err());
}
