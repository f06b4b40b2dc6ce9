//! Bad servers and bad luck.
