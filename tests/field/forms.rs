//! Forms for the schemas of real servers.
