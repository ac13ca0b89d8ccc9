//! Record to row: standardize, cleanse, derive, filter; how two cells compare.

pub mod fold;

pub mod phonetic;

pub mod standardize;
