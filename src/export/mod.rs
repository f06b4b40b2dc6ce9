//! Tools as a model API's function definitions.
