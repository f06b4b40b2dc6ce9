//! Input requests from scripts.
