//! The `d2fab` command, used as people use it.

mod built_in;
mod compare;
mod desk;
mod imports;
mod manual;
mod profiles;
mod shards;
mod shop;
mod stages;
mod submit;
