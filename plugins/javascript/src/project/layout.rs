use probe_sdk::{Context, Diagnostic};

use crate::project::files::Files;
use crate::project::{Manifests, Projects};

/// Which files count.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    /// Only listed files, so that the answers are the same with or without an install or a build.
    Listed,
    /// Also what the compiler would find on disk: generated files, and base configs in node_modules.
    Disk,
}

/// A repository's manifests and TypeScript projects.
pub(crate) struct Layout {
    pub manifests: Manifests,
    pub projects: Projects,
    pub(crate) files: Files,
    pub(crate) reach: Reach,
}

impl Layout {
    pub(crate) fn load(cx: &Context, reach: Reach) -> Self {
        let (files, manifests) = rayon::join(|| Files::new(cx), || Manifests::load(cx));
        Self { projects: Projects::load(cx, &manifests, reach), manifests, files, reach }
    }

    /// One diagnostic for each manifest or config that is broken.
    pub(crate) fn faults(&self) -> impl Iterator<Item = Diagnostic> {
        self.manifests.faults().iter().chain(self.projects.faults()).cloned()
    }
}
