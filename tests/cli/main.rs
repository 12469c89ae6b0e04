//! The `d2fab` command, used as people use it.

mod built_in;
mod compare;
mod desk;
mod imports;
mod manual;
mod ownership;
mod profiles;
mod provenance;
mod released;
mod shards;
mod shop;
mod stages;
mod submit;
mod verdict;
