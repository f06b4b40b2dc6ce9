//! `--report KIND=FILE`.
