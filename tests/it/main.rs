//! Tests of the built program, as one binary to keep links few.

mod drift;
