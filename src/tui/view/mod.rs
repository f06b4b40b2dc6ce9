//! Viewers for results and JSON.
