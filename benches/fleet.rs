//! Time and memory for many servers.

fn main() {}
