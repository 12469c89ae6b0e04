//! What an output folder holds. A stage's name is also that of its folder and of its record.

pub const DESIGN: &str = "design.npz";
pub const CHECKPOINT: &str = "checkpoint.npz";
pub const SUMMARY: &str = "summary.json";
pub const VERDICT: &str = "verdict.json";
pub const TRIALS: &str = "tolerance/trials.csv";
pub const LEDGER: &str = "tolerance/ledger.jsonl";
pub const SHARDS: &str = "tolerance/shards";

pub const MASKS: &str = "masks";
pub const EVALUATE: &str = "evaluate";
pub const TOLERANCE: &str = "tolerance";
pub const FAB: &str = "fab";
pub const VERIFY: &str = "verify";
/// The budget of light, which has only a record.
pub const LIGHT: &str = "light";
/// The page, its figures and the verdict.
pub const PLOTS: &str = "plots";
/// A design's study under the errors of a comparison.
pub const COMPARED: &str = "compared";
pub const COMPARISON: &str = "comparison";
pub const SLURM: &str = "slurm";

const REPLAY: &str = "tolerance/trial-";

pub fn replay(trial: usize) -> String {
    format!("{REPLAY}{trial}")
}

pub fn is_replay(name: &str) -> bool {
    name.strip_prefix(REPLAY).is_some_and(|trial| trial.parse::<usize>().is_ok())
}
