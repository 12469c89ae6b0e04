//! How the card's memory is shared out, and how many images fit in it at once.

use super::fault::give_up;
use super::open::MEMORY;
use crate::engine::flow::Flow;
use crate::engine::graph::{Action, Graph};
use num_complex::Complex32;

/// More images at once gain nothing, and make one launch long enough for a watchdog to end it.
const MOST_IMAGES: usize = 1024;

/// All in bytes.
pub struct Budget {
    total: usize,
    /// For the images, and again for the transfer functions, that stay from call to call.
    pub each_cache: usize,
    largest_buffer: usize,
}

/// The memory that some work needs, in complex values.
#[derive(Clone, Copy, Default)]
pub struct Needs {
    /// Whatever the number of images.
    pub fixed: usize,
    pub each_image: usize,
    pub largest_fixed_buffer: usize,
    /// For each image, in the largest buffer that holds them all.
    pub widest: usize,
}

impl Needs {
    /// To run `graph` on source images of `pixels`, and with `remember` to run it back.
    pub fn of(graph: &Graph, pixels: usize, remember: bool) -> Self {
        let (flow, cells) = (Flow::new(graph), |port: usize| graph.windows[port].cells());
        let mut needs = Self { widest: cells(0).max(pixels), ..Self::default() };
        let aperture = graph.aperture.refined(graph.samples_per_pixel).cells();
        let masks =
            graph.masks.iter().map(|mask| mask.trains.map_or(mask.values.len(), |_| aperture));
        let transfers =
            graph.distinct_hops().0.into_iter().map(|hop| hop.periods().iter().product());
        for buffer in masks.chain(transfers) {
            needs.fixed += buffer;
            needs.largest_fixed_buffer = needs.largest_fixed_buffer.max(buffer);
        }
        // A transfer function is made from two more of its size.
        needs.fixed += 2 * needs.largest_fixed_buffer;

        // A gradient lives over the same steps as its field.
        let (mut live, mut most_live) = (cells(0), cells(0));
        for (index, step) in graph.steps.iter().enumerate() {
            needs.widest = needs.widest.max(match &step.action {
                Action::Hop(hop) => hop.from.shape[0].max(hop.to.shape[0]) * hop.periods()[1],
                _ => cells(index + 1),
            });
            live += cells(index + 1);
            most_live = most_live.max(live);
            live -= step
                .inputs()
                .filter(|&port| flow.last_read[port] == index)
                .map(cells)
                .sum::<usize>();
            if remember && graph.trains(step).is_some() {
                needs.fixed += cells(step.from);
            }
        }
        let remembered = (0..graph.windows.len()).filter(|&port| remember && flow.remembered[port]);
        // Two spectra, the image that is repeated, and the source image.
        needs.each_image =
            most_live + remembered.map(cells).sum::<usize>() + 3 * needs.widest + pixels;
        needs
    }
}

impl Budget {
    pub fn new(total: usize, largest_buffer: usize) -> Self {
        Self { total, each_cache: total / 8, largest_buffer }
    }

    /// How many images fit at once, which may be none.
    pub fn room(&self, needs: Needs) -> usize {
        let [spare, largest] = [self.total - 2 * self.each_cache, self.largest_buffer]
            .map(|bytes| bytes / size_of::<Complex32>());
        let by_memory = spare.saturating_sub(needs.fixed) / needs.each_image;
        let by_buffer =
            if needs.largest_fixed_buffer > largest { 0 } else { largest / needs.widest };
        by_memory.min(by_buffer).min(MOST_IMAGES)
    }

    /// The same, but it gives up if not even one image fits.
    pub fn images(&self, needs: Needs) -> usize {
        let megabytes = |bytes: usize| crate::units::significant(bytes as f64 / 1e6, 3);
        let buffer = needs.widest.max(needs.largest_fixed_buffer) * size_of::<Complex32>();
        match self.room(needs) {
            0 if buffer > self.largest_buffer => give_up(format!(
                "this design needs an array of {} MB, but this device's largest is {} MB; use fewer pixels or samples_per_pixel",
                megabytes(buffer),
                megabytes(self.largest_buffer)
            )),
            0 => give_up(format!(
                "one image of this design needs {} MB of the card's memory, but {} MB may be used; raise {MEMORY}, or use fewer pixels or samples_per_pixel",
                megabytes((needs.fixed + needs.each_image) * size_of::<Complex32>() * 4 / 3),
                megabytes(self.total)
            )),
            images => images,
        }
    }
}
