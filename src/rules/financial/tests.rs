//! Financial checks.
