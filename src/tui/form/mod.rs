//! Forms made from schemas.

mod spec;

pub use spec::{Kind, Member, Rules, Spec};
