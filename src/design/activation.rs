//! Pointwise nonlinearities.

/// A nonlinearity that acts on the field just after a layer, relative to the carrier exp(ikz).
///
/// All but [`ModRelu`](Self::ModRelu) and [`Photorefractive`](Self::Photorefractive) act on the
/// real and imaginary parts apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activation {
    Sigmoid,
    Tanh,
    Softsign,
    Softplus,
    Swish,
    Mish,
    Relu,
    LeakyRelu,
    /// Leaky, with a trained slope for each layer.
    Prelu,
    /// Leaky, with a slope drawn from [1/8, 1/3] for each training batch and its mean otherwise.
    Rrelu,
    Elu,
    Selu,
    Relu6,
    /// u · max(0, |u| − b) / |u|, with a trained threshold b ≥ 0 for each layer.
    ModRelu,
    /// u · exp(iπ I / (1 + I)), with I = |u|² in units of the input's intensity.
    Photorefractive,
}

impl Activation {
    pub const NAMES: [(&str, Self); 15] = [
        ("sigmoid", Self::Sigmoid),
        ("tanh", Self::Tanh),
        ("softsign", Self::Softsign),
        ("softplus", Self::Softplus),
        ("swish", Self::Swish),
        ("mish", Self::Mish),
        ("relu", Self::Relu),
        ("leaky-relu", Self::LeakyRelu),
        ("prelu", Self::Prelu),
        ("rrelu", Self::Rrelu),
        ("elu", Self::Elu),
        ("selu", Self::Selu),
        ("relu6", Self::Relu6),
        ("modrelu", Self::ModRelu),
        ("photorefractive", Self::Photorefractive),
    ];

    /// The range of the randomised slope (Xu et al. 2015).
    pub const RANDOM_SLOPES: std::ops::Range<f32> = 1.0 / 8.0..1.0 / 3.0;

    pub fn name(self) -> &'static str {
        Self::NAMES.iter().find(|entry| entry.1 == self).map_or("", |entry| entry.0)
    }

    /// The slope or threshold, or its first value where it is trained.
    pub fn setting(self) -> f32 {
        match self {
            Self::LeakyRelu => 0.01,
            Self::Prelu => 0.25,
            Self::Rrelu => (Self::RANDOM_SLOPES.start + Self::RANDOM_SLOPES.end) / 2.0,
            Self::ModRelu => 0.05,
            _ => 0.0,
        }
    }

    pub fn is_trained(self) -> bool {
        matches!(self, Self::Prelu | Self::ModRelu)
    }

    /// Whether it can never raise the power.
    pub fn is_passive(self) -> bool {
        !matches!(self, Self::Sigmoid | Self::Softplus | Self::Selu)
    }
}
