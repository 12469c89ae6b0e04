//! The command line.

use clap::{Args, Parser, Subcommand, ValueEnum};
use d2fab::tolerance::Shard;
use std::path::PathBuf;

/// Takes a diffractive optical neural network from phase masks to the workshop.
#[derive(Parser)]
#[command(name = "d2fab", version, after_help = "Start with: d2fab run quickstart")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run every stage that the profile asks for, skipping those that are up to date
    Run(Stage),
    /// Validate a profile, and show its optics, its buildability and the time to expect
    Check(Stage),
    /// Train the design
    Train(Stage),
    /// Make the design from existing masks
    Import(Stage),
    /// Measure accuracy, efficiency and confusion
    Evaluate(Stage),
    /// Study errors of manufacture and alignment
    Tolerance {
        #[command(flatten)]
        stage: Stage,
        /// Run one trial again and plot it: its number, or "worst"
        #[arg(long, value_name = "TRIAL", value_parser = trial)]
        replay: Option<Trial>,
        /// Run only this part of the study, as 2/8; `merge` joins the parts
        #[arg(long, value_name = "I/N", conflicts_with_all = ["replay", "retrain"])]
        shard: Option<Shard>,
    },
    /// Join the shards of a study into the result of one run
    Merge(Stage),
    /// Write heights and the files for the shop
    Export(Stage),
    /// Read the shop's files back and simulate what they hold
    Verify(Stage),
    /// Write the plots and report.html
    Report(Stage),
    /// Study several designs under the same errors, which the first profile gives
    Compare {
        #[command(flatten)]
        compare: Compare,
        /// Only make and study this part of the designs, as 2/8
        #[arg(long, value_name = "I/N")]
        shard: Option<Shard>,
        /// Compare the designs that shards have made, and train none
        #[arg(long, conflicts_with_all = ["shard", "retrain"])]
        merge: bool,
    },
    /// Queue a study or a comparison on Slurm, as a job array and its merge
    #[command(subcommand)]
    Submit(Submit),
    /// List the arrays in mask files, and draft a profile for them
    Inspect {
        #[arg(required = true)]
        files: Vec<PathBuf>,
    },
    /// List the built-in profiles, or write one out to edit
    Init { name: Option<String> },
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man,
}

#[derive(Subcommand)]
pub enum Submit {
    /// A study in shards, after a job that makes the design if there is none
    Tolerance {
        #[command(flatten)]
        stage: Stage,
        /// How many tasks share the study
        #[arg(long, value_name = "N", default_value_t = 8, value_parser = clap::value_parser!(u16).range(1..))]
        shards: u16,
        #[command(flatten)]
        queue: Queue,
    },
    /// A comparison, with a task for each design and seed
    Compare {
        #[command(flatten)]
        compare: Compare,
        #[command(flatten)]
        queue: Queue,
    },
}

#[derive(Args)]
pub struct Queue {
    /// The most tasks that may run at a time
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    pub at_once: Option<u16>,
    /// Show the sbatch commands and the scripts, and queue nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Options for sbatch, as -- --partition=short --time=2:00:00 --mem=4G
    #[arg(last = true)]
    pub sbatch_options: Vec<String>,
}

#[derive(Args)]
pub struct Stage {
    /// A TOML file, or the name of a built-in profile
    pub profile: PathBuf,
    #[command(flatten)]
    pub options: Options,
}

#[derive(Args)]
pub struct Compare {
    /// TOML files, or names of built-in profiles
    #[arg(required = true)]
    pub profiles: Vec<PathBuf>,
    /// Make a variant of each profile for every value, as input.encoding=amplitude,phase; repeat it
    /// for every combination, or give several keys that take each value together, as a,b=1,2
    #[arg(long, value_name = "KEYS=VALUES")]
    pub vary: Vec<String>,
    /// Add a variant of the last profile, as train.errors.lateral=1um; repeat it for more keys
    #[arg(long, value_name = "KEY=VALUE")]
    pub also: Vec<String>,
    /// Train and study each design this many times; only then is a difference a result
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    pub seeds: u16,
    /// Also let the designs vote, weighted by their validation accuracy
    #[arg(long)]
    pub vote: bool,
    #[command(flatten)]
    pub options: Options,
}

#[derive(Args)]
pub struct Options {
    /// The output folder [default: outputs/<profile name>]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Override a key of the profile; an empty value removes it
    #[arg(long = "set", value_name = "SECTION.KEY=VALUE")]
    pub overrides: Vec<String>,
    /// How many threads to use [default: every core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    pub threads: Option<u16>,
    /// Where to compute
    #[arg(long, value_enum, default_value = "cpu", ignore_case = true)]
    pub device: Device,
    /// Make the design anew; a trained one is kept beside it
    #[arg(long, conflicts_with = "keep_design")]
    pub retrain: bool,
    /// Use the trained design although the profile has changed since
    #[arg(long)]
    pub keep_design: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Device {
    Cpu,
    Gpu,
}

/// A trial's number, or `None` for the worst.
#[derive(Clone, Copy)]
pub struct Trial(pub Option<usize>);

fn trial(text: &str) -> Result<Trial, String> {
    match text.parse() {
        Ok(number) => Ok(Trial(Some(number))),
        Err(_) if text.eq_ignore_ascii_case("worst") => Ok(Trial(None)),
        Err(_) => Err("give a trial's number, or \"worst\"".into()),
    }
}
