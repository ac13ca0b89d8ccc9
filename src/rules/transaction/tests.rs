//! Rows read as transactions.
