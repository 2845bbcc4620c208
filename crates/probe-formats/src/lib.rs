//! File formats that several plugins read. Each reader is safe on a repository that is not trusted.

pub mod requirements;
pub mod yaml;
