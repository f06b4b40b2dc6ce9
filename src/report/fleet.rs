//! The table that ends a run on several servers.
