//! The materials that a profile can name. Formulas are from refractiveindex.info (CC0).

use super::material::{Material, Spectrum};
use crate::units::SPEED_OF_LIGHT;

/// Every name with its data, one entry for each band.
pub fn named_materials() -> Vec<(&'static str, Vec<Material>)> {
    let formula = |number, terms: &[f64], range, source: &str| Material {
        index: Spectrum::Formula(number, terms.to_vec(), range),
        extinction: None,
        source: source.to_owned(),
    };
    let typical = |terahertz: [f64; 2], index: f64, extinction: f64, source: &str| {
        let ends = [terahertz[1], terahertz[0]].map(|end| SPEED_OF_LIGHT / end * 1e-6);
        let flat = |value| Spectrum::Table(ends.map(|end| [end, value]).to_vec());
        let source = format!("typical values {source}");
        Material { index: flat(index), extinction: Some(flat(extinction)), source }
    };
    let silicon = |range| {
        let terms = [11.67316, 1.0, 0.0, 0.0, 1.0, 0.004482633, 0.0, 1.108205, 2.0];
        formula(4, &terms, range, "Chandler-Horowitz and Amirtharaj 2005")
    };
    let lattice_absorption = Some(Spectrum::Table(SILICON_EXTINCTION.to_vec()));
    let germanium = [0.0, 0.4886331, 1.393959, 14.5142535, 0.1626427, 0.0091224, 752.190];
    let selenide = [0.0, 4.45813734, 0.200859853, 0.467216334, 0.391371166, 2.8956629, 47.1362108];
    let arsenide = [4.372514, 5.466742, 0.4431307, 0.0242996, 0.8746453, 1.957522, 36.9166];
    let silica = [0.0, 0.6961663, 0.0684043, 0.4079426, 0.1162414, 0.8974794, 9.896161];
    vec![
        ("veroblackplus", vec![typical([0.3, 0.5], 1.7227, 0.031, "at 0.4 THz, after Lin 2018")]),
        ("uv-resin", vec![typical([0.3, 2.0], 1.72, 0.08, "of cured resins")]),
        ("topas", vec![typical([0.2, 2.0], 1.52, 5e-4, "at 1 THz")]),
        ("hdpe", vec![typical([0.2, 2.0], 1.53, 2.4e-3, "at 1 THz")]),
        (
            "silicon",
            vec![
                silicon([2.5, 6.25]),
                Material { extinction: lattice_absorption, ..silicon([6.25, 15.0]) },
                typical([0.6, 2.5], 3.416, 0.0, "of high-resistivity wafers"),
            ],
        ),
        ("germanium", vec![formula(2, &germanium, [2.0, 14.0], "Burnett et al. 2016")]),
        ("zinc-selenide", vec![formula(1, &selenide, [0.54, 18.2], "Connolly et al. 1979")]),
        ("gallium-arsenide", vec![formula(1, &arsenide, [0.97, 17.0], "Skauli et al. 2003")]),
        ("fused-silica", vec![formula(1, &silica, [0.21, 6.7], "Malitson 1965")]),
    ]
}

/// The turning points of Chandler-Horowitz and Amirtharaj's table.
const SILICON_EXTINCTION: [[f64; 2]; 22] = [
    [6.25, 2.67e-6],
    [6.667, 5.28e-6],
    [6.906, 2.96e-5],
    [7.463, 1.96e-5],
    [7.692, 3.01e-5],
    [8.17, 1.83e-5],
    [8.961, 7.58e-5],
    [9.597, 4.49e-5],
    [10.0, 7.4e-5],
    [10.417, 1.27e-4],
    [10.593, 1.22e-4],
    [11.287, 2.13e-4],
    [11.933, 1.41e-4],
    [12.225, 2.14e-4],
    [12.469, 1.67e-4],
    [12.626, 2.06e-4],
    [13.158, 2.41e-4],
    [13.55, 3.34e-4],
    [14.245, 9.1e-5],
    [14.535, 1.16e-4],
    [14.749, 1.11e-4],
    [15.0, 1.19e-4],
];
