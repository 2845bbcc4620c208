//! `js-declarations`: the functions, classes, types and variables of each TypeScript or JavaScript file, with their members.

use probe_sdk::BlindSpotKind;
use probe_sdk::facts::{Declarations, Outlined};
use probe_sdk::prelude::*;

use crate::summary;
use crate::summary::declarations::{Declared, Omission};
use crate::syntax::source_files;

pub struct JsDeclarations;

register!(JsDeclarations);

impl Probe for JsDeclarations {
    const INFO: ProbeInfo =
        ProbeInfo::new("js-declarations", "b", "What each TypeScript or JavaScript file declares, with signatures")
            .part_of(crate::exports::ID)
            .provides(&[Declarations::KIND])
            .weight(10)
            .follows_moves()
            .rejoins();
    type Config = NoConfig;
    type Slice = Declarations;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<Declarations>, ProbeError> {
        let paths = cx.files(&source_files());
        if paths.is_empty() {
            return Ok(Outcome::new(Declarations::default()).skipped("no TypeScript or JavaScript files"));
        }
        let outlines = summary::read(cx, &paths).into_iter().map(|declared| declared.map(outlined));
        Ok(Declarations::gather(&paths, outlines.collect()))
    }
}

fn outlined(declared: Declared) -> Outlined {
    let blind_spot = declared.omission.map(|omission| match omission {
        Omission::SyntaxError { line, cause } => {
            let message = format!("it cannot be parsed, so its declarations are not known: {cause}");
            Diagnostic::new("syntax-error", message).line(line).blind(BlindSpotKind::Malformed)
        }
        Omission::Minified => Diagnostic::new("minified", "it is minified, so its declarations are not listed")
            .blind(BlindSpotKind::TooLarge),
    });
    (declared.declarations, blind_spot)
}
