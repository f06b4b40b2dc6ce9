//! `mcproof export`.
