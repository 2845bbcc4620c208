//! `generated-code`: the files that a program wrote, with the generator and the script that runs it.

mod attributes;
mod script;

use std::collections::BTreeMap;

use probe_sdk::facts::{Evidence, Generated, GeneratedFile, Scripts};
use probe_sdk::prelude::*;
use probe_sdk::{path, text};

use self::attributes::Attributes;
use self::script::ScriptFinder;
use crate::survey::{ReadHeader, Survey};

const GENERATED_FOLDERS: [&str; 3] = ["__generated__", "generated", ".generated"];
const GENERATED_TAGS: [&str; 2] = [".generated.", ".gen."];

pub struct GeneratedCodeProbe;

register!(GeneratedCodeProbe);

impl Probe for GeneratedCodeProbe {
    const INFO: ProbeInfo = ProbeInfo::new(
        "generated-code",
        "b",
        "Generated files, with their generator and the script that regenerates them",
    )
    .reads(&[Scripts::KIND])
    .provides(&[Generated::KIND]);
    type Config = NoConfig;
    type Slice = Generated;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<Generated>, ProbeError> {
        let mut unread = Vec::new();
        let mut attributes = Attributes::read(cx, &mut unread);
        let survey = Survey::new(cx);
        let commented = cx.files(&Select::extensions(survey.with_comments.iter().copied()));
        let surveyed = cx.extract(&ReadHeader, &commented);
        let mut headers = BTreeMap::new();
        for (file, surveyed) in commented.into_iter().zip(&surveyed) {
            match surveyed {
                Ok(surveyed) => headers.extend(surveyed.as_ref().map(|header| (file, header))),
                Err(error) => unread.push(error.clone().into()),
            }
        }

        let scripts = cx.all::<Scripts>()?;
        let scripts = ScriptFinder::new(&scripts, &survey.generators);
        let named_as_generated = survey.generators.files();
        let mut files = Vec::new();
        for file in cx.files(&Select::all()) {
            let header = headers.get(file).copied();
            let mut evidence = Vec::from_iter(header.map(|_| Evidence::Header));
            match attributes.is_generated(file) {
                Some(true) => evidence.push(Evidence::Gitattributes),
                // Unsetting the attribute is how people say that a file only looks generated.
                Some(false) => continue,
                None => {}
            }
            if named_as_generated.matches(file) || is_tagged(file) {
                evidence.push(Evidence::Convention);
            }
            if evidence.is_empty() {
                continue;
            }
            let generator = survey.generators.of_file(file).or(header.and_then(|header| header.generator.as_deref()));
            let script = scripts.find(file, generator, header.and_then(|header| header.script.as_deref()));
            files.push(GeneratedFile { path: file.into(), evidence, generator: generator.map(str::to_owned), script });
        }
        let summary = text::count(files.len(), "generated file");
        Ok(Outcome::new(Generated { files }).summary(summary).gaps(unread))
    }
}

fn is_tagged(file: &str) -> bool {
    path::parent(file).split('/').any(|folder| GENERATED_FOLDERS.contains(&folder))
        || GENERATED_TAGS.iter().any(|tag| path::file_name(file).contains(tag))
}
