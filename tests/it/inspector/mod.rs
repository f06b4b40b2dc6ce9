//! The inspector, in a pseudo-terminal.
