use probe_cache::{Cache, Removed};
use probe_engine::{ByteSize, Registry, Session};
use probe_sdk::text::count;
use probe_source::Git;
use serde_json::json;

use crate::arguments::{self, Format, Global};
use crate::{Answer, Error, terminal};

pub(super) fn run(registry: Registry, global: &Global, command: &arguments::Cache) -> Result<Answer, Error> {
    let places = global.places(true)?;
    let folder = terminal::inert(&places.cache.display().to_string());
    if Git::open(&places.root).map_err(Error::usage)?.is_some_and(|git| git.tracks(&places.cache)) {
        return Err(Error::usage(format!(
            "git tracks files in the cache folder {folder}; remove them with `git rm -r`, or pass --cache-dir DIR"
        )));
    }
    let cache = Cache::open(&places.cache, super::seal(), None);
    let removed = |removed: Removed| {
        (
            json!({ "removed": removed }),
            format!("Removed {} ({}).\n", count(removed.files, "file"), ByteSize(removed.bytes)),
        )
    };

    let mut answer = Answer::Yes;
    let (value, text) = match command {
        arguments::Cache::Stats => {
            let stats = cache.stats();
            let limit = super::cache_max_size()?;
            let parts = [
                (stats.results, "result"),
                (stats.units, "unit"),
                (stats.fact_packs, "fact pack"),
                (stats.objects, "object"),
            ];
            let text = format!(
                "{folder}\n{} of {limit}: {}\n",
                ByteSize(stats.bytes),
                parts.map(|(number, noun)| count(number, noun)).join(", ")
            );
            let mut value = json!(stats);
            value["max_bytes"] = limit.0.into();
            (value, text)
        }
        arguments::Cache::Verify => {
            let verification = cache.verify();
            answer = verification.damaged.is_empty().into();
            let mut text: String = verification.damaged.iter().map(|name| format!("damaged: {name}\n")).collect();
            text +=
                &format!("Checked {}, {} damaged.\n", count(verification.checked, "file"), verification.damaged.len());
            if answer == Answer::No {
                text += "These, like entries signed with another key, are only ever misses. `probe cache gc` removes them.\n";
            }
            (json!(verification), text)
        }
        arguments::Cache::Gc { max_size } => {
            removed(cache.collect_garbage(max_size.map_or_else(super::cache_max_size, Ok)?.0))
        }
        arguments::Cache::Prune => {
            let options = global.options(&registry, true)?;
            removed(Session::open(registry, options)?.prune_cache())
        }
        arguments::Cache::Clear => removed(cache.clear()),
    };
    if global.format == Format::Json { terminal::print_json(&value) } else { terminal::print(&text) }.map(|()| answer)
}
