//! The server's side of authorization.
