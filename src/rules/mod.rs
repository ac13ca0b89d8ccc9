//! Record to row: standardize, cleanse, derive, filter; how two cells compare.
