//! The transfer-matrix route on the device.

use super::budget::Needs;
use super::detectors::Detectors;
use super::device::{Buffer, MOST_CUBES, for_each, grid, units};
use super::images::Content;
use super::kernels::product::{self, BLOCK};
use super::program::Program;
use super::{Gpu, source_shape};
use crate::engine::graph::Graph;
use crate::engine::matrix::Basis;
use crate::engine::stimuli::Stimuli;
use crate::optics::Window;
use cubecl::Runtime;
use ndarray::{Array2, s};

/// The index of every detector's every sample in a field over `plane`, and where each detector
/// then lies in that one row.
fn line_up(detectors: &[Window], plane: Window) -> (Vec<usize>, Vec<Window>) {
    let (mut places, mut runs) = (Vec::new(), Vec::new());
    for detector in detectors {
        runs.push(Window { corner: [0, places.len() as isize], shape: [1, detector.cells()] });
        let [rows, columns] = detector.within(plane);
        places.extend(
            rows.flat_map(|row| columns.clone().map(move |column| row * plane.shape[1] + column)),
        );
    }
    (places, runs)
}

/// `None` if the matrix is too wide for the card, or leaves it no room to work in.
pub fn powers<R: Runtime>(
    gpu: &Gpu<R>,
    graph: &Graph,
    stimuli: &Stimuli,
    detectors: &[Window],
) -> Option<Array2<f32>> {
    let (device, basis, source) = (&gpu.device, Basis::new(graph, stimuli), source_shape(stimuli));
    let (places, runs) = line_up(detectors, graph.output());
    let (width, rows, pixels) = (places.len(), basis.rows(), source[0] * source[1]);
    if width.div_ceil(BLOCK) > MOST_CUBES {
        return None;
    }
    let room = |needs: Needs| {
        let matrix = basis.probes() * width;
        let largest_fixed_buffer = needs.largest_fixed_buffer.max(matrix);
        let needs = Needs { fixed: needs.fixed + matrix + width, largest_fixed_buffer, ..needs };
        Some(gpu.budget.room(needs)).filter(|&images| images > 0)
    };
    let probes_at_once = room(gpu.needs(graph, stimuli, false))?;
    let images_at_once =
        room(Needs { each_image: width + rows, widest: width.max(rows), ..Needs::default() })?;

    let responses: Buffer = device.empty(basis.probes() * width);
    let probes =
        gpu.table((stimuli.identity, Content::Probes), [basis.probes(), pixels], |probe, to| {
            to.extend(basis.probe(probe))
        });
    let (program, places) = (Program::new(gpu, graph, source), device.upload_indices(places));
    for part in Vec::from_iter(0..basis.probes()).chunks(probes_at_once) {
        let (fields, cells) =
            (program.forward(&probes, part, false).output, graph.output().cells());
        for_each!(
            device,
            part.len() * width,
            product::gather(fields.arg(), places.arg(), responses.arg(), cells, part[0])
        );
    }
    drop(program);

    let weights =
        gpu.table((stimuli.identity, Content::Weights), [stimuli.len(), rows], |image, to| {
            to.extend(basis.weights(stimuli.pixels().slice(s![image..=image, .., ..])))
        });
    let factors = device.upload(&basis.factors());
    let combine = |part: &[usize]| {
        let ((weights, chosen), fields) =
            (weights.select(device, part), device.empty(part.len() * width));
        #[rustfmt::skip]
        product::combine::launch(
            &device.client, grid(width.div_ceil(BLOCK), part.len().div_ceil(BLOCK)), units(),
            weights.arg(), responses.arg(), factors.arg(), fields.arg(), chosen[0], rows, width,
        );
        fields
    };
    let detectors = Detectors::new(device, &runs, Window::whole([1, width]));
    Some(detectors.read(Vec::from_iter(0..stimuli.len()).chunks(images_at_once).map(combine)))
}
