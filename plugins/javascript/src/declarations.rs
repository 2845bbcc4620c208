//! `js-declarations`: the functions, classes, types and variables of each TypeScript or JavaScript file, with their members.

mod literals;
mod members;
mod statements;
mod values;

use probe_sdk::facts::{Declaration, DeclarationKind, Declarations, Outlined};
use probe_sdk::prelude::*;
use probe_sdk::text::{self, Positions};
use probe_sdk::{BlindSpotKind, Outline};

use crate::declarations::statements::Reader;
use crate::syntax::{COMPONENT_EXTENSIONS, Script, scripts_in, source_files, with_program};

/// A file with more declarations than this on its average line is taken to be minified.
const MOST_ON_A_LINE: usize = 30;

pub struct JsDeclarations;

register!(JsDeclarations);

impl Probe for JsDeclarations {
    const INFO: ProbeInfo =
        ProbeInfo::new("js-declarations", "b", "What each TypeScript or JavaScript file declares, with signatures")
            .part_of(crate::exports::ID)
            .provides(&[Declarations::KIND])
            .weight(10);
    type Config = NoConfig;
    type Slice = Declarations;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<Declarations>, ProbeError> {
        let paths = cx.files(&source_files());
        if paths.is_empty() {
            return Ok(Outcome::new(Declarations::default()).skipped("no TypeScript or JavaScript files"));
        }
        Ok(Declarations::extract(cx, &ReadDeclarations, &paths))
    }
}

#[derive(Serialize)]
struct ReadDeclarations;

impl Extractor for ReadDeclarations {
    type Facts = Outlined;

    fn extract(&self, source: &Source<'_>) -> Outlined {
        let text = source.text();
        let mut whole_file = Outline::new(text, Vec::new());
        if COMPONENT_EXTENSIONS.contains(&source.extension()) {
            whole_file.add(DeclarationKind::Component, "", 0, 0..0, "component").exported = true;
        }
        let mut declarations = whole_file.finish();
        let mut mistake = None;
        for script in scripts_in(text, source.extension()) {
            match of_script(text, &script) {
                Ok(found) => declarations.extend(found),
                Err(spot) => mistake = Some(*spot),
            }
        }
        (declarations, mistake)
    }
}

fn of_script(text: &str, script: &Script) -> Result<Vec<Declaration>, Box<Diagnostic>> {
    let code = &text[script.range.clone()];
    let read = with_program(code, script.dialect, |program| Reader::read(text, script, program));
    let declarations = read.map_err(|unparsed| {
        let (line, _) = Positions::new(text).at(script.range.start + unparsed.offset);
        let message = format!("it cannot be parsed, so its declarations are not known: {}", unparsed.cause);
        Diagnostic::new("syntax-error", message).line(line).blind(BlindSpotKind::Malformed)
    })?;
    if declarations.len() > MOST_ON_A_LINE && text::lines(code).nth(declarations.len() / MOST_ON_A_LINE).is_none() {
        let spot = Diagnostic::new("minified", "it is minified, so its declarations are not listed");
        return Err(spot.blind(BlindSpotKind::TooLarge).into());
    }
    Ok(declarations)
}
