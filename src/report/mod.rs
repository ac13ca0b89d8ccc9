//! Verdicts to bytes, one file a format.
