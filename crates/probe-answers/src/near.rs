//! Suggestions for a name that is not known. Each ends a sentence, and is empty if nothing is near.

use probe_sdk::path;

const MOST: usize = 4;

pub(crate) fn files(unknown: &str, known: &[&str]) -> String {
    let stem = |file: &str| path::file_name(file).split('.').next().unwrap_or_default().to_lowercase();
    let wanted = stem(unknown);
    let whole = unknown.to_lowercase();
    let distance = |file: &str| {
        let as_folder = file.strip_prefix(unknown).is_some_and(|rest| rest.starts_with("/index."));
        let of_name = if as_folder { 0 } else { within_reach(&wanted, &stem(file))? };
        let of_path =
            if file.ends_with(&format!("/{unknown}")) { 0 } else { strsim::levenshtein(&whole, &file.to_lowercase()) };
        Some(of_name + of_path)
    };
    hint(known.iter().filter_map(|file| Some((distance(file)?, *file))).collect())
}

pub(crate) fn names<'a>(unknown: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let wanted = unknown.to_lowercase();
    let distance = |name: &str| {
        let name = name.to_lowercase();
        within_reach(&wanted, &name).or_else(|| (wanted.len() > 2 && name.contains(&wanted)).then_some(name.len()))
    };
    hint(known.into_iter().filter_map(|name| Some((distance(name)?, name))).collect())
}

fn within_reach(wanted: &str, other: &str) -> Option<usize> {
    let reach = 1 + wanted.len() / 5;
    (wanted.len().abs_diff(other.len()) <= reach)
        .then(|| strsim::osa_distance(wanted, other))
        .filter(|distance| *distance <= reach)
}

fn hint(mut ranked: Vec<(usize, &str)>) -> String {
    ranked.sort_unstable();
    ranked.dedup();
    let nearest: Vec<&str> = ranked
        .iter()
        .take(MOST)
        .filter(|(distance, _)| *distance <= 2 * ranked[0].0 + 3)
        .map(|(_, name)| *name)
        .collect();
    if nearest.is_empty() { String::new() } else { format!("; did you mean {}?", nearest.join(", ")) }
}
