//! Table jobs: rows paired by key, and every column compared under rules.

pub mod plan;
