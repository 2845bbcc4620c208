//! `python-declarations`: the functions, classes and variables of each Python file, with the classes' members.

use probe_sdk::facts::{Declarations, Outlined};
use probe_sdk::prelude::*;

use crate::syntax::{Parse, Parsed};
use crate::{GRAMMAR, sources};

pub struct PythonDeclarations;

register!(PythonDeclarations);

impl Probe for PythonDeclarations {
    const INFO: ProbeInfo =
        ProbeInfo::new("python-declarations", "b", "What each Python file declares, with signatures")
            .grammars(&[GRAMMAR])
            .part_of(crate::PythonImports::INFO.id)
            .provides(&[Declarations::KIND])
            .weight(5)
            .rejoins();
    type Config = NoConfig;
    type Slice = Declarations;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<Declarations>, ProbeError> {
        let paths = cx.files(&sources::select());
        if paths.is_empty() {
            return Ok(Outcome::new(Declarations::default()).skipped("no Python files"));
        }
        let summaries = cx.extract_shared(&Parse, &paths).into_iter();
        Ok(Declarations::gather(&paths, summaries.map(|parsed| Ok(outline(&*parsed?))).collect()))
    }
}

fn outline(Parsed { syntax, declarations, .. }: &Parsed) -> Outlined {
    (declarations.clone(), syntax.mistake.as_ref().map(|mistake| mistake.blind_spot("some declarations")))
}
