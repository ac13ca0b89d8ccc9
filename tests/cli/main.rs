//! The command line, through the real binary.

#[path = "../common/mod.rs"]
mod common;

mod audit;
mod bad_input;
mod faults;
mod flags;
mod help;
#[cfg(target_os = "linux")]
mod memory;
mod output;
mod progress;
mod rules;
mod schemas;
