//! One of several parts of a study that run apart.
//!
//! A shard only runs trials into its ledger. The merge is the ordinary study on the sum of those
//! ledgers, so how the trials were dealt out cannot change the result.

use super::Study;
use crate::error::Result;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

/// Part `number` of `count`, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Shard {
    number: u16,
    count: u16,
}

impl Shard {
    /// Every shard of a split into `count`.
    pub fn all(count: u16) -> impl Iterator<Item = Self> {
        (1..=count).map(move |number| Self { number, count })
    }

    pub fn number(self) -> usize {
        self.number.into()
    }

    pub fn count(self) -> u16 {
        self.count
    }

    /// Its share of `items`, which are dealt out in turn.
    pub fn share<T>(self, items: impl IntoIterator<Item = T>) -> impl Iterator<Item = T> {
        items.into_iter().skip(self.number() - 1).step_by(self.count.into())
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let parts = text.split_once('/').and_then(|(a, b)| a.parse().ok().zip(b.parse().ok()));
        parts
            .filter(|&(number, count)| (1..=count).contains(&number))
            .map(|(number, count)| Self { number, count })
            .ok_or("give the shard's number, from 1, and how many there are, as 2/8")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}/{}", self.number, self.count)
    }
}

/// Rising numbers as `1-3,7`, which people and Slurm both read.
pub fn as_ranges(numbers: &[usize]) -> String {
    let range = |run: &[usize]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    numbers.chunk_by(|a, b| a + 1 == *b).map(range).collect::<Vec<_>>().join(",")
}

impl Study<'_> {
    /// Runs the trials that fall to `shard`, and leaves them in the ledger.
    pub(crate) fn run_shard(&self, shard: Shard) -> Result<()> {
        self.monte_carlo_shard(shard)?;
        let points = self.settings.scan_points(&self.design.network);
        let builds = points
            .iter()
            .flat_map(|(errors, trials)| (0..*trials).map(move |trial| (errors, trial)));
        self.run_all("curves and sensitivities", self.scan(), shard.share(builds).collect())?;
        if self.settings.budget { self.budget_shard(shard) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_item_falls_to_one_shard() {
        let shares: Vec<Vec<u8>> = Shard::all(3).map(|shard| shard.share(0..7).collect()).collect();
        assert_eq!(shares, [vec![0, 3, 6], vec![1, 4], vec![2, 5]]);
    }

    #[test]
    fn neighbours_join_into_ranges() {
        assert_eq!(as_ranges(&[1, 2, 3, 5, 7, 8]), "1-3,5,7-8");
    }
}
