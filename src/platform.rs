//! Whatever differs between operating systems.
