//! The profiles inside the binary.

macro_rules! profiles {
    ($($name:literal)*) => {
        &[$(($name, include_str!(concat!("../../profiles/", $name, ".toml")))),*]
    };
}

/// Names and texts. The first line of each text says what it is.
pub const BUILT_IN: &[(&str, &str)] = profiles!(
    "quickstart" "thz" "thz-vaccinated" "lwir"
    "differential" "hybrid" "repetition" "single-layer" "nonlinear-lwir"
    "mdunet-5" "mdunet-7" "mdunet-9" "mdunet-11" "cascade-5" "cascade-7" "cascade-9" "cascade-11"
    "mdunet-7-vaccinated" "cascade-7-vaccinated"
);

/// The text of a built-in profile.
pub fn built_in(name: &str) -> Option<&'static str> {
    BUILT_IN.iter().find(|profile| profile.0.eq_ignore_ascii_case(name)).map(|profile| profile.1)
}
