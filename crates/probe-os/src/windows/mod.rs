pub(crate) mod files;
pub(crate) mod folder;
pub(crate) mod locks;
pub(crate) mod processes;
pub(crate) mod programs;
