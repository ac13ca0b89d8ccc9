//! The two YAML dialects, checked and compiled to plans.
