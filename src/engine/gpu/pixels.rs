//! The pixels' parameters and Adam's state for them, which stay on the device while they train.

use super::budget::Needs;
use super::device::{Buffer, for_each};
use super::fault::guard;
use super::kernels::adam;
use super::masks::{Built, Grid, MaskMaker};
use super::program::Program;
use super::{Gpu, source_shape};
use crate::design::Parameter::{self, Activation, Amplitude, Phase, Scale, Split};
use crate::design::{Design, Network, Parameters};
use crate::engine::adam::{Adam, PhaseLimit, pace_and_bounds};
use crate::engine::backend::KeptPixels;
use crate::engine::gradient::{Batch, BatchScore};
use crate::engine::graph::{Graph, Mask};
use crate::engine::surface::{Recipe, Surface};
use crate::engine::{Scene, detector_plane};
use crate::optics::Shape;
use cubecl::Runtime;
use rayon::prelude::*;
use std::collections::BTreeMap;

pub struct Pixels<'a, R: Runtime> {
    gpu: &'a Gpu<R>,
    maker: MaskMaker<'a, R>,
    /// The values, Adam's means and its squares.
    arrays: BTreeMap<Parameter, (Shape, [Buffer<f32>; 3])>,
}

/// Where one step makes a layer's mask and pulls its gradient back.
enum Layer<'a> {
    Device(Box<Built>),
    /// For a draw that has no [`Recipe`].
    Host(Box<Surface<'a>>),
}

impl<'a, R: Runtime> Pixels<'a, R> {
    pub fn take(gpu: &'a Gpu<R>, parameters: &mut Parameters, adam: &mut Adam) -> Self {
        let mut names = Vec::from_iter(parameters.0.keys().copied());
        names.retain(|name| matches!(name, Phase(_) | Amplitude(_) | Scale(_)));
        let take = |name: Parameter| {
            let shape = parameters[name].dim().into();
            let buffers = [&mut *parameters, &mut adam.mean, &mut adam.square]
                .map(|all| gpu.device.upload_array(std::mem::take(&mut all[name]).view()));
            (name, (shape, buffers))
        };
        Self {
            gpu,
            maker: MaskMaker::new(&gpu.device),
            arrays: names.into_iter().map(take).collect(),
        }
    }

    fn values(&self, name: Parameter) -> &Buffer<f32> {
        &self.arrays[&name].1[0]
    }

    fn needs(&self, graph: &Graph, batch: &Batch) -> Needs {
        let mut needs = self.gpu.needs(graph, batch.stimuli, true);
        // Each value has two means and a gradient, and a phase what its mask is made from too.
        needs.fixed += self.arrays.keys().map(|&name| 6 * self.values(name).len).sum::<usize>();
        let maybe_rough =
            batch.scene.draw.layers.iter().filter(|draw| !draw.pixel_errors.is_empty());
        needs.fixed += maybe_rough.count() * graph.lattice().1.iter().product::<usize>();
        needs
    }

    /// A design with the parameters of only those layers that have no recipe.
    fn fetch(&self, network: &Network, recipes: &[Option<Recipe>]) -> Design {
        let wanted = self.arrays.iter().filter(
            |(name, _)| matches!(name, Phase(layer) | Amplitude(layer) if recipes[*layer].is_none()),
        );
        let arrays = wanted.map(|(&name, (shape, [values, ..]))| {
            (name, self.gpu.device.read_array(values, *shape))
        });
        Design { network: network.clone(), parameters: Parameters(arrays.collect()) }
    }

    fn layer<'d>(
        &self,
        scene: &Scene,
        fetched: &'d Design,
        layer: usize,
        recipe: Option<Recipe>,
    ) -> Layer<'d> {
        let Some(recipe) = recipe else {
            let draw = &scene.draw.layers[layer];
            return Layer::Host(Surface::new(fetched, layer, draw, scene.plate(layer)).into());
        };
        let amplitudes = self.arrays.get(&Amplitude(layer)).map(|(_, [values, ..])| values.clone());
        Layer::Device(
            self.maker.build(scene, layer, recipe, self.values(Phase(layer)), amplitudes).into(),
        )
    }

    fn mask(&self, network: &Network, layers: &[Layer], mask: &Mask) -> Buffer {
        match mask.trains {
            Some(Phase(layer)) => match &layers[layer] {
                Layer::Device(built) => self.maker.transmission(built),
                Layer::Host(surface) => self.gpu.device.upload_array(surface.transmission().view()),
            },
            Some(name @ Scale(layer)) => {
                self.maker.turns(Grid::of(network, layer), self.values(name))
            }
            _ => self.gpu.device.upload_array(mask.values.view()),
        }
    }

    /// The gradients for the parameters of the mask that trains `name`.
    fn pull_back(
        &self,
        network: &Network,
        layers: &[Layer],
        name: Parameter,
        by_mask: &Buffer,
    ) -> Vec<(Parameter, Buffer<f32>)> {
        let (device, maker) = (&self.gpu.device, &self.maker);
        let layer = match name {
            Phase(layer) => layer,
            Scale(layer) => return vec![(name, maker.by_scale(Grid::of(network, layer), by_mask))],
            _ => unreachable!("no other parameter has a mask"),
        };
        let names =
            [name, Amplitude(layer)].into_iter().filter(|name| self.arrays.contains_key(name));
        match &layers[layer] {
            Layer::Device(built) => {
                let ways = [MaskMaker::by_phase, MaskMaker::by_amplitude];
                names.zip(ways).map(|(name, way)| (name, way(maker, built, by_mask))).collect()
            }
            Layer::Host(surface) => {
                let shape = network.aperture().refined(network.samples_per_pixel).shape;
                let gradients = names.zip(surface.pull_back(device.read_array(by_mask, shape)));
                gradients.map(|(name, array)| (name, device.upload_array(array.view()))).collect()
            }
        }
    }

    fn update(
        &self,
        network: &Network,
        name: Parameter,
        gradient: &Buffer<f32>,
        rate: f32,
        limit: PhaseLimit,
    ) {
        let (pace, low, high) = pace_and_bounds(name, &network.layers, limit);
        let limit = if let Phase(_) = name { limit } else { PhaseLimit::None };
        let [values, means, squares] = &self.arrays[&name].1;
        #[rustfmt::skip]
        for_each!(self.gpu.device, values.len, adam::update(
            gradient.arg(), values.arg(), means.arg(), squares.arg(), rate * pace, low, high, limit,
        ));
    }

    fn train(&self, batch: &Batch, rate: f32, limit: PhaseLimit) -> (BatchScore, Parameters) {
        let (gpu, scene, network) = (self.gpu, batch.scene, &batch.scene.design.network);
        let (window, detectors) = detector_plane(network);
        let graph = scene.graph(&[], window);
        let parts = batch.images.chunks(gpu.budget.images(self.needs(&graph, batch)));

        let recipe = |(layer, draw)| Recipe::new(network, layer, draw, &scene.plate(layer));
        let recipes: Vec<_> = scene.draw.layers.par_iter().enumerate().map(recipe).collect();
        let fetched = self.fetch(network, &recipes);
        let layer = |(layer, recipe)| self.layer(scene, &fetched, layer, recipe);
        let layers: Vec<_> = recipes.into_par_iter().enumerate().map(layer).collect();
        let masks = graph.masks.par_iter().map(|mask| self.mask(network, &layers, mask)).collect();

        let program = Program::with_masks(gpu, &graph, source_shape(batch.stimuli), masks);
        let judge = |index: usize, powers: &[f32]| batch.judge(index, powers);
        let sums =
            program.there_and_back(&gpu.images(&graph, batch.stimuli), parts, &detectors, judge);

        // A tilted layer has several masks for its scales.
        let mut by_masks = BTreeMap::<Parameter, Buffer>::new();
        for (name, sum) in
            graph.masks.iter().zip(sums.masks).filter_map(|(mask, sum)| mask.trains.zip(sum))
        {
            by_masks.entry(name).and_modify(|all| *all = program.add(all, &sum)).or_insert(sum);
        }
        let gradients: Vec<_> = by_masks
            .par_iter()
            .flat_map_iter(|(&name, by_mask)| self.pull_back(network, &layers, name, by_mask))
            .collect();
        // The steps' numbers, and then each layer's term for smoothness.
        let mut wanted = vec![sums.numbers];
        for (name, gradient) in gradients {
            if let Phase(layer) = name
                && batch.loss.smoothness > 0.0
            {
                let (grid, each) =
                    (Grid::of(network, layer), batch.smoothness(gradient.len) as f32);
                wanted.push(self.maker.add_bends(grid, self.values(name), each, &gradient));
            }
            self.update(network, name, &gradient, rate, limit);
        }

        // With nothing to wait for, the host prepares the next step while the device ends this one.
        let is_number = |name: &Parameter| matches!(name, Activation(_) | Split(_));
        let waits = batch.loss.smoothness > 0.0 || scene.design.parameters.0.keys().any(is_number);
        let found = if waits { gpu.device.read_all(&wanted) } else { Vec::new() };
        let mut found = found.into_iter().flatten().map(|number| number.re);
        let numbers = found.by_ref().take(graph.steps.len()).collect();
        let (mut score, gradient) = batch.sum_up(&graph, numbers, &sums.losses);
        score.loss += found.map(f64::from).sum::<f64>();
        (score, gradient)
    }
}

impl<R: Runtime> KeptPixels for Pixels<'_, R> {
    fn step(&mut self, batch: &Batch, rate: f32, limit: PhaseLimit) -> (BatchScore, Parameters) {
        guard(|| self.train(batch, rate, limit))
    }

    fn restore(&self, parameters: &mut Parameters, adam: &mut Adam) {
        guard(|| {
            for (&name, (shape, buffers)) in &self.arrays {
                for (all, buffer) in
                    [&mut *parameters, &mut adam.mean, &mut adam.square].into_iter().zip(buffers)
                {
                    all[name] = self.gpu.device.read_array(buffer, *shape);
                }
            }
        })
    }
}
