//! Requirements files that only their content gives away, such as reqs.txt.

use probe_sdk::path;
use probe_sdk::prelude::*;

use crate::requirements;

#[derive(Serialize)]
struct IsListOfPins;

impl Extractor for IsListOfPins {
    type Facts = bool;

    fn extract(&self, source: &Source<'_>) -> bool {
        source.text().contains("==") && requirements::is_list_of_pins(source.text())
    }
}

/// It leaves out a file that is compiled into one of the `scanned` files, as base.in is into base.txt.
pub(super) fn find<'a>(cx: &'a Context, scanned: &[&str]) -> Vec<&'a str> {
    let is_covered = |file: &str| {
        let compiled = format!("{}txt", &file[..file.len() - path::extension(file).len()]);
        scanned.contains(&file) || scanned.contains(&compiled.as_str())
    };
    let mut files = cx.files(&Select::extensions(["txt", "in", "pip"]));
    files.retain(|file| !is_covered(file));
    let verdicts = cx.extract(&IsListOfPins, &files);
    files.into_iter().zip(verdicts).filter(|(_, verdict)| matches!(verdict, Ok(true))).map(|(file, _)| file).collect()
}
