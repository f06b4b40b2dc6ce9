//! Report files and annotations.
