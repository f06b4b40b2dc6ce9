//! JSON Schema: compile, sample, violate.
