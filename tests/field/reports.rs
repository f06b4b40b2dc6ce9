//! Reports, as outside readers see them.
