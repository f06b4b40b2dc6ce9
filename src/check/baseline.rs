//! Failures that a team knows of.
