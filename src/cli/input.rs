//! Answers for a server that asks for input.
