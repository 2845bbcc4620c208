//! The present answers to the questions of a trace.

use std::sync::{Arc, OnceLock};

use probe_sdk::Digest;
use rayon::prelude::*;

use crate::objects::Blob;
use crate::run::Run;
use crate::trace::{Answer, Question, Trace};

/// Stands for the digest of a file that is gone, or cannot be read.
const NO_CONTENT: [u8; 32] = [0; 32];

pub(crate) struct Present {
    pub(crate) answers: Vec<Answer>,
    /// The digest of each file that the trace has read.
    pub(crate) digests: Blob,
    edited: OnceLock<Option<Vec<EditedFile>>>,
}

pub(crate) struct EditedFile {
    pub(crate) path: String,
    /// Among the files that the trace has read.
    pub(crate) position: usize,
    pub(crate) earlier: Digest,
}

impl Present {
    /// `None` if the list of the files that were read is lost.
    pub(crate) fn of(run: &Run, trace: &Trace) -> Option<Self> {
        let has_same_listing = trace.listing == run.listing_digest();
        let answer = |(question, then): (&Question, &Answer)| {
            if has_same_listing && question.is_about_the_listing() { then.clone() } else { run.answer(question) }
        };
        let answers = trace.asked.questions.par_iter().zip(&trace.asked.answers).with_min_len(16).map(answer).collect();
        let paths = &trace.files.paths;
        let digests = run.state.file_digests.get(paths.digest(), || digests_of(run, paths))?;
        Some(Self { answers, digests, edited: OnceLock::new() })
    }

    pub(crate) fn equals(&self, trace: &Trace) -> bool {
        self.answers == trace.asked.answers && self.digests == trace.files.digests
    }

    /// The files whose content is not what the trace has. `None` if that cannot be told file by file.
    pub(crate) fn edited_files(&self, run: &Run, trace: &Trace) -> Option<&[EditedFile]> {
        let find = || {
            let mut edited = Vec::new();
            if self.digests == trace.files.digests {
                return Some(edited);
            }
            let then = run.stores.object(&trace.files.digests)?;
            let now = run.stores.object(&self.digests)?;
            let paths = run.stores.object(&trace.files.paths)?;
            let digests = then.as_chunks::<32>().0.iter().zip(now.as_chunks::<32>().0);
            for (position, (path, (then, now))) in split(&paths)?.zip(digests).enumerate() {
                if then != now {
                    edited.push(EditedFile { path: path.to_owned(), position, earlier: Digest::from_bytes(*then) });
                }
            }
            Some(edited)
        };
        self.edited.get_or_init(find).as_deref()
    }
}

fn split(paths: &Arc<Vec<u8>>) -> Option<impl Iterator<Item = &str>> {
    Some(str::from_utf8(paths).ok()?.split_terminator('\0'))
}

fn digests_of(run: &Run, paths: &Blob) -> Option<Blob> {
    let snapshot = &run.inputs.snapshot;
    let paths = run.stores.object(paths)?;
    let paths: Vec<&str> = split(&paths)?.collect();
    let digest = |path: &&str| snapshot.digest(path).map_or(NO_CONTENT, |digest| *digest.as_bytes());
    let digests: Vec<[u8; 32]> = paths.par_iter().with_min_len(64).map(digest).collect();
    Some(run.stores.objects.hold(digests.into_flattened()))
}
