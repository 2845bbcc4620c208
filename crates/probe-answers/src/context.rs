//! One brief that orients a reader: on the repository, on some paths in it, or on what a branch did.
//!
//! The same files give the same brief. It starts no program, so it never waits for an index.

mod brief;
mod changes;
mod facts;
mod guides;
mod key_files;
mod paths;
mod repository;
mod review;
mod sections;

pub use self::brief::{BYTES_PER_TOKEN, Brief, DEFAULT_BUDGET, Detail, Item, LeftOut, Section, Topic, fit};
use self::facts::Facts;
use crate::{Answer, Error, Project};

#[derive(Debug, Default, Clone)]
pub struct Request {
    /// Files or folders. With a base, only the changes in them count.
    pub paths: Vec<String>,
    /// Review what has changed since the merge base of this and HEAD.
    pub base: Option<String>,
}

impl Project {
    /// The whole brief, to be cut by [`fit`].
    pub fn context(&self, request: &Request) -> Result<Answer<Brief>, Error> {
        let view = self.now()?;
        let is_of_the_root = request.paths.iter().all(String::is_empty);
        let paths = if is_of_the_root { &[] } else { &request.paths[..] };
        let facts = Facts::load(&view)?;
        let (brief, mut unseen) = match &request.base {
            Some(base) => review::brief(self, &facts, base, paths)?,
            None if is_of_the_root => repository::brief(&facts)?,
            None => paths::brief(self, &facts, paths)?,
        };
        unseen.merge(facts.failures);
        Ok(unseen.answer(&view, brief))
    }
}
