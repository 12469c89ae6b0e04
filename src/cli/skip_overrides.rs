//! A `--set` for the errors of skip paths, in a comparison where some designs have none.

use d2fab::Result;
use d2fab::design::errors::{ErrorKind, Target};
use d2fab::profile::Profile;
use d2fab::tolerance::{Sweeping, ToleranceSettings};
use std::path::Path;

/// The table of `[tolerance]` and the error of skip paths that `assignment` sets, if it does.
fn skip_error(assignment: &str) -> Option<(&str, ErrorKind)> {
    let key: Vec<&str> = assignment.split_once('=')?.0.split('.').map(str::trim).collect();
    let ["tolerance", table @ ("errors" | "sweeps"), name, ..] = key[..] else { return None };
    let kind = ErrorKind::NAMES.iter().find(|known| known.0 == name)?.1;
    (kind.target() == Target::Skip).then_some((table, kind))
}

/// The profile, without the overrides for skip paths if it has no such path.
pub fn load(path: &Path, overrides: &[String]) -> Result<Profile> {
    let mut general = overrides.to_vec();
    general.retain(|assignment| skip_error(assignment).is_none());
    let profile = Profile::load(path, &general)?;
    let complete = general.len() == overrides.len() || profile.network.skips.is_empty();
    if complete { Ok(profile) } else { Profile::load(path, overrides) }
}

/// The first of `overrides` that is for skip paths.
pub fn first(overrides: &[String]) -> Option<&String> {
    overrides.iter().find(|assignment| skip_error(assignment).is_some())
}

/// Gives `shared`, the study of a first design without skip paths, what `overrides` set in `read`.
pub fn pass_on(overrides: &[String], read: &ToleranceSettings, shared: &mut ToleranceSettings) {
    let named = |table, kind| overrides.iter().any(|one| skip_error(one) == Some((table, kind)));
    let errors = read.errors.sources.iter().filter(|source| named("errors", source.kind));
    shared.errors.sources.extend(errors.cloned());
    let Sweeping::Listed(sweeps) = &read.sweeps else { return };
    for sweep in sweeps.iter().filter(|sweep| named("sweeps", sweep.0)).cloned() {
        match &mut shared.sweeps {
            Sweeping::Listed(list) => list.push(sweep),
            all => *all = Sweeping::Listed(vec![sweep]),
        }
    }
}
