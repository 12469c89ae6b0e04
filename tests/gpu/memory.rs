//! Batches that do not fit, and designs that cannot.

use crate::both::*;
use crate::rig::*;
use d2fab::Error;
use d2fab::design::errors::ErrorKind;
use d2fab::engine::{Engine, Scene, Stimuli, catch_device_failure};

#[test]
fn a_batch_that_is_split_gives_the_same_bits() {
    let images = images(23);
    for more in ["", "network = { skips = [[1, 3]], activation = 'prelu', repetition = true }"] {
        let design = random(network([9, 21], 0.45, &[4.0, 5.0, 4.5, 4.2], more));
        let scene = Scene::with(&design, drawn(&design.network, [fixed(ErrorKind::Tilt, 0.02)]));
        let within = |bytes| Results::of(&Engine::gpu_within(bytes).unwrap(), &scene, &images);
        // The search ends a tenth above a size that holds no image, so only a few fit.
        let mut sizes = std::iter::successors(Some(10_000), |bytes| Some(bytes + bytes / 10));
        let tight = sizes.find(|&bytes| within(bytes).is_ok() || bytes > 10 << 20).unwrap();
        assert!(tight > 10_000);
        let whole = Results::of(&GPU, &scene, &images).unwrap();
        assert_eq!(within(tight).unwrap(), whole);
        let expected = Results::of(&ENGINE, &scene, &images).unwrap();
        whole.check(&mut Checks::default(), more, &expected);
    }
}

#[test]
fn images_too_many_to_stay_on_the_card_give_the_same_bits() {
    let (design, images) = (random(network([5, 7], 0.45, &[4.0, 5.0], "")), images(200));
    let scene = Scene::nominal(&design);
    // An eighth of it is for images, and these take 28 kB.
    let small = Engine::gpu_within(200_000).unwrap();
    let [found, expected] = [&small, &*GPU].map(|engine| Results::of(engine, &scene, &images));
    assert_eq!(found.unwrap(), expected.unwrap());
}

#[test]
fn a_side_too_long_for_the_card_is_refused_with_the_limit() {
    let mut design = clear(network([3, 16_383], 0.45, &[4.0, 5.0], ""));
    design.network.samples_per_pixel = 2;
    let images = images(1);
    let stimuli = Stimuli::new(&design.network, images.pixels.view());
    let outcome = catch_device_failure(|| Ok(GPU.detect(&Scene::nominal(&design), &stimuli)));
    assert!(matches!(outcome, Err(Error::Failed(why)) if why.contains("samples along a side")));
    let small = random(network([9, 21], 0.45, &[4.0, 5.0], ""));
    conforms(&mut Checks::default(), "after a refusal", &Scene::nominal(&small));
}
