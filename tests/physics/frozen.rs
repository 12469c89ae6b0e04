//! What training must leave alone: frozen layers, and the wave that each height is in.

use crate::rig::*;
use crate::slopes::loss_and_gradient;
use d2fab::design::errors::Draw;
use d2fab::design::{Design, Parameter, Relief};
use d2fab::engine::{Adam, PhaseLimit, Scene};
use d2fab::objective::Loss;
use d2fab::train::{Fidelity, Task, TrainingStep};
use std::f32::consts::TAU;

const LIMITS: [PhaseLimit; 3] = [PhaseLimit::None, PhaseLimit::Relu, PhaseLimit::Sigmoid];
const LOSS: Loss = Loss {
    cross_entropy: 1.0,
    temperature: 0.1,
    mse: 0.0,
    efficiency: 0.3,
    efficiency_goal: 1.0,
    smoothness: 0.5,
};

fn design(relief: Relief, process: &str) -> Design {
    let more = format!(
        "network = {{ amplitude = true, repetition = true, skips = [[1, 3], [2, 3]], activation = 'prelu' }}\n{process}"
    );
    let mut design = random(thick(network([7, 11], 0.7, &[6.0, 8.0, 7.0, 6.0], &more)));
    design.network.relief = relief;
    design
}

/// After six long steps.
fn trained(design: &Design, phase_limit: PhaseLimit, frozen: &[usize]) -> Design {
    let (images, network) = (images(6), &design.network);
    let task = Task {
        images: images.pixels.view(),
        labels: &images.labels,
        loss: LOSS,
        phase_limit,
        frozen,
    };
    let mut training =
        ENGINE.training(design.clone(), Adam::new(&design.parameters), task).unwrap();
    let fidelity =
        Fidelity { samples_per_pixel: network.samples_per_pixel, relief: network.relief };
    for step in 0..6 {
        let (batch, draw) = (&[step, (step + 2) % 6], Draw::none(network));
        training
            .step(TrainingStep { batch, draw, random_slope: 0.2, fidelity, rate: 0.4 })
            .unwrap();
    }
    training.finish().unwrap().0
}

fn is_frozen(name: Parameter, frozen: &[usize]) -> bool {
    use Parameter::*;
    // Skip path n leaves from layer n here, and a splitter goes with the layer before it.
    matches!(name, Phase(n) | Amplitude(n) | Scale(n) | Activation(n) | Split(n) if frozen.contains(&n))
}

#[test]
fn frozen_layers_keep_their_bits_and_the_others_train() {
    for relief in [Relief::Thin, Relief::Thick(3)] {
        let mut design = design(relief, RESIN);
        // Values that a limit or the cliff would change at once.
        design.parameters[Parameter::Phase(0)]
            .row_mut(0)
            .assign(&ndarray::arr1(&[-0.0, 0.0, -2.0, 9.0, TAU, 1e-5, 1.0, 2.0, 3.0, 4.0, 5.0]));
        for (limit, frozen) in
            LIMITS.into_iter().flat_map(|limit| [(limit, &[0, 2][..]), (limit, &[1])])
        {
            let after = trained(&design, limit, frozen);
            for (&name, before) in &design.parameters.0 {
                let same = before.mapv(f32::to_bits) == after.parameters[name].mapv(f32::to_bits);
                assert_eq!(
                    same,
                    is_frozen(name, frozen),
                    "{name}, {relief:?}, {limit:?}, {frozen:?}"
                );
            }
        }
    }
}

#[test]
fn freezing_a_layer_leaves_the_others_gradients_as_they_were() {
    for relief in [Relief::Thin, Relief::Thick(3)] {
        let design = design(relief, RESIN);
        let (_, whole) = loss_and_gradient(&Scene::nominal(&design), &LOSS);
        for frozen in [&[0][..], &[1], &[2], &[0, 1], &[0, 1, 2]] {
            let (_, found) = loss_and_gradient(&Scene { frozen, ..Scene::nominal(&design) }, &LOSS);
            let mut expected = whole.clone();
            expected.0.retain(|&name, _| !is_frozen(name, frozen));
            assert_eq!(found, expected, "{relief:?}, {frozen:?}");
        }
    }
}

#[test]
fn no_phase_crosses_the_cliff_in_any_turn() {
    for process in [RESIN, WAFER] {
        let mut design = design(Relief::Thick(3), process);
        let cliff = design.network.cliff() as f32;
        design.parameters[Parameter::Phase(1)] -= 2.0 * TAU;
        design.parameters[Parameter::Phase(2)] += TAU;
        let turns = |design: &Design| {
            [0, 1, 2].map(|layer| design.phase(layer).mapv(|phase| ((phase - cliff) / TAU).floor()))
        };
        // Thin layers have no cliff.
        let thin = design.varied(|network| network.relief = Relief::Thin);
        let [held, free] = [&design, &thin].map(|design| trained(design, PhaseLimit::None, &[]));
        assert_eq!(turns(&held), turns(&design));
        assert_ne!(turns(&free), turns(&design));
        assert_ne!(held.phase(1), design.phase(1));

        let plate = design.network.plate;
        let [top, foot] = [-1e-3, 1e-3].map(|beside| plate.built_phase(f64::from(cliff) + beside));
        assert!(foot < 2e-3 && top > plate.top_phase() - 2e-3, "{foot} and {top} beside the cliff");
    }
}
