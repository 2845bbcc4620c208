//! Other systems report a change some time after it, so their silence proves nothing.

use std::path::Path;

pub enum Monitor {}

impl Monitor {
    pub fn new(_root: &Path) -> Option<Self> {
        None
    }

    pub fn has_seen_a_change(&mut self) -> bool {
        match *self {}
    }

    pub fn cover(&mut self, _paths: &[&str]) -> bool {
        match *self {}
    }
}
