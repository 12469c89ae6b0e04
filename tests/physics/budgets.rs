//! A budget against builds that it has never seen.

use crate::classifier::*;
use crate::rig::*;
use d2fab::design::errors::ErrorKind::{Gap, Lateral, Phase};
use d2fab::design::errors::ErrorSource;
use d2fab::tolerance::{Budget, ToleranceSettings};

fn budget_for(accuracy: f64, scale: f64) -> Budget {
    let sizes = [(Lateral, 0.2 * WAVE), (Gap, 0.2 * WAVE), (Phase, 0.2)];
    let mut settings = asking(sizes.map(|(kind, size)| ErrorSource::new(kind, scale * size)));
    settings.limits.accuracy = Some(accuracy);
    studied(&TRAINED, &settings, |study| study.budget().unwrap())
}

fn yield_at(budget: &Budget, scale: f64, trials: usize) -> f64 {
    let sources = budget.tolerances.iter().map(|source| source.scaled(scale));
    let settings = ToleranceSettings { seed: 77, trials, limits: budget.limits, ..asking(sources) };
    studied(&TRAINED, &settings, |study| study.monte_carlo().unwrap().0.good_share)
}

#[test]
fn a_budget_gives_its_yield_and_twice_its_tolerances_do_not() {
    // From sizes that are far too tight, and from sizes that are too wide.
    for start in [0.1, 10.0] {
        let budget = budget_for(0.8, start);
        assert!(
            budget.confirmed && budget.least_yield >= 0.9 && budget.tolerances.len() == 3,
            "{budget:?}"
        );
        let (kept, doubled) = (yield_at(&budget, 1.0, 150), yield_at(&budget, 2.0, 50));
        assert!(kept >= 0.9 && doubled < 0.9, "{kept} and {doubled} for {budget:?}");
    }
}

#[test]
fn limits_that_a_perfect_build_misses_have_no_budget() {
    let budget = budget_for(1.01, 1.0);
    assert!(!budget.confirmed && budget.tolerances.is_empty());
}
