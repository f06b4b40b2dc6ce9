//! OAuth, and the checks on it.
