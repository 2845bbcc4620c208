use probe_engine::Registry;
use probe_grammar::Verified;
use serde_json::json;

use crate::arguments::{Format, Global};
use crate::terminal::{self, DIM, GOOD, PLAIN, Table};
use crate::{Answer, Error};

pub(super) fn verify(registry: &Registry, global: &Global) -> Result<Answer, Error> {
    let grammars = check(registry, global)?;
    match global.format {
        Format::Json => {
            let describe = |grammar: &Verified| {
                let locked = &grammar.locked;
                let blake3 = (!grammar.is_linked()).then_some(grammar.digest);
                json!({ "language": locked.language, "source": locked.source, "version": locked.version, "abi": locked.abi, "linked": grammar.is_linked(), "blake3": blake3 })
            };
            terminal::print_json(
                &json!({ "target": probe_grammar::TARGET, "grammars": grammars.iter().map(describe).collect::<Vec<_>>() }),
            )?;
        }
        _ => {
            let mut table = Table::default();
            for grammar in &grammars {
                let locked = &grammar.locked;
                let source = format!("{} {}, ABI {}", locked.source, locked.version, locked.abi);
                let digest =
                    if grammar.is_linked() { "linked statically".to_owned() } else { grammar.digest.to_string() };
                table.row([(PLAIN, &locked.language), (GOOD, "ok"), (PLAIN, &source), (DIM, &digest)]);
            }
            terminal::print(&table.render())?;
        }
    }
    Ok(Answer::Yes)
}

/// Checks every digest before it loads any grammar.
pub(super) fn check(registry: &Registry, global: &Global) -> Result<Vec<Verified>, Error> {
    let grammars = probe_grammar::verify(&registry.grammars(), global.grammar_dir.as_deref())
        .map_err(probe_engine::Error::from)?;
    grammars.iter().try_for_each(Verified::parse_sample).map_err(probe_engine::Error::from)?;
    Ok(grammars)
}
