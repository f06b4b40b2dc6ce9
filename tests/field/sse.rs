//! An official SDK's server over HTTP+SSE.
