//! Forms made from schemas.
