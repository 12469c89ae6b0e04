//! One drawing as SVG, PDF and PNG, with a font of its own.

use crate::error::{InFile, Result};
use crate::files::{write_atomically, write_bytes};
use image::ImageEncoder;
use krilla_svg::{SurfaceExt, SvgSettings};
use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{Options, Tree, fontdb};
use std::path::Path;
use std::sync::{Arc, LazyLock};

/// The endings of a drawing's files.
pub const FORMATS: [&str; 3] = ["svg", "pdf", "png"];
/// Points for each unit of a drawing: a figure is then one column of 86 mm wide, with text of 8 points.
const POINTS: f32 = 86.0 / 25.4 * 72.0 / super::draw::WIDTH as f32;
/// Pixels for each unit, which at that size is 354 to the inch.
const PIXELS: f32 = 3.0;

static FONTS: LazyLock<Arc<fontdb::Database>> = LazyLock::new(|| {
    let mut fonts = fontdb::Database::new();
    fonts.load_font_source(fontdb::Source::Binary(Arc::new(dejavu::sans_condensed::regular())));
    let family = String::from_iter(fonts.faces().map(|face| face.families[0].0.clone()));
    fonts.set_sans_serif_family(family);
    Arc::new(fonts)
});

fn pdf(tree: &Tree) -> Option<Vec<u8>> {
    let size =
        krilla::geom::Size::from_wh(POINTS * tree.size().width(), POINTS * tree.size().height())?;
    let mut document = krilla::Document::new();
    let mut page = document.start_page_with(krilla::page::PageSettings::new(size));
    let mut surface = page.surface();
    surface.draw_svg(tree, size, SvgSettings::default())?;
    surface.finish();
    page.finish();
    document.finish().ok()
}

fn pixels(tree: &Tree) -> Option<Pixmap> {
    let size = tree.size().to_int_size().scale_by(PIXELS)?;
    let mut pixels = Pixmap::new(size.width(), size.height())?;
    resvg::render(tree, Transform::from_scale(PIXELS, PIXELS), &mut pixels.as_mut());
    Some(pixels)
}

/// Writes `svg` at `path`, and the same as PDF and PNG beside it.
pub fn write(svg: &str, path: &Path) -> Result<()> {
    write_bytes(path, svg)?;
    let tree = Tree::from_str(svg, &Options { fontdb: FONTS.clone(), ..Options::default() })
        .in_file(path)?;
    let [_, as_pdf, as_png] = FORMATS.map(|ending| path.with_extension(ending));
    write_bytes(&as_pdf, pdf(&tree).ok_or("it could not be drawn").in_file(&as_pdf)?)?;
    write_atomically(&as_png, |out| {
        let pixels = pixels(&tree).ok_or("it could not be drawn")?;
        let (png, colours) =
            (image::codecs::png::PngEncoder::new(out), image::ExtendedColorType::Rgba8);
        Ok(png.write_image(pixels.data(), pixels.width(), pixels.height(), colours)?)
    })
}
