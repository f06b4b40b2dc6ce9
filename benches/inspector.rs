//! From a key to its frame.

fn main() {}
