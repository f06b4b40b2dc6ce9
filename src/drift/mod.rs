//! Snapshots, their comparison, and watching.
