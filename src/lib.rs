//! A streaming, low-memory reconciler for bank, payment and ERP files.

pub mod audit;

pub mod config;

pub mod error;

pub mod index;

pub mod explain;

pub mod infer;

pub mod matching;

pub mod progress;

mod simd;

pub mod report;

pub mod rules;

pub mod source;

pub mod spill;

pub mod table;

pub mod value;

pub use error::{Error, ErrorKind, Result};
