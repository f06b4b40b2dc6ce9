//! A team's own suites.
