//! Record to row: standardize, cleanse, derive, filter; how two cells compare.

pub mod fold;

pub mod phonetic;

pub mod standardize;

pub mod financial;

pub mod transaction;
