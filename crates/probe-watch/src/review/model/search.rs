//! Searches the lines and the paths of every batch, in a circle from the cursor.

use super::{Load, Place, Walker};

impl Walker {
    pub(super) fn search(&mut self, is_forward: bool, load: Load<'_>) {
        let files = self
            .batches
            .iter()
            .enumerate()
            .flat_map(|(batch, own)| (0..own.changes.len()).map(move |file| (batch, file)));
        let mut files: Vec<(usize, usize)> = files.collect();
        if !is_forward {
            files.reverse();
        }
        let start = files.iter().position(|&file| file == (self.place.batch, self.place.file)).unwrap_or(0);
        // The cursor's own file comes first for what lies ahead, and last for what lies behind.
        let circle =
            files.iter().cycle().skip(start).take(files.len() + 1).enumerate().filter(|_| !self.query.is_empty());
        let found = circle.into_iter().find_map(|(turn, &(batch, file))| {
            let change = &self.batches[batch].changes[file];
            let lines = load(change, false);
            let is_ahead =
                |line: &usize| turn > 0 || if is_forward { *line > self.place.line } else { *line < self.place.line };
            let is_match = |line: &usize| {
                let own = &lines[*line].text;
                let rest = lines.get(line + 1).filter(|next| next.is_continuation);
                let text = format!("{own}{}", rest.map_or("", |rest| &rest.text));
                self.matches(&text).next().is_some_and(|found| found.start < own.len())
                    || (*line == 0 && self.matches(&change.file.path).next().is_some())
            };
            let mut hits = (0..lines.len()).filter(is_ahead).filter(is_match);
            Some(Place { batch, file, line: if is_forward { hits.next() } else { hits.next_back() }? })
        });
        match found {
            Some(place) => {
                self.jump(place.batch, place.file, load);
                self.go_to_line(place.line);
            }
            None if self.query.is_empty() => self.message = Some("Search with / first.".to_owned()),
            None => self.message = Some(format!("No batch has {}.", self.query)),
        }
    }

    /// Where the query stands in `text`. Case counts only if the query has a capital.
    pub(crate) fn matches(&self, text: &str) -> impl Iterator<Item = std::ops::Range<usize>> + use<> {
        let text = if self.query.contains(char::is_uppercase) { text.to_owned() } else { text.to_ascii_lowercase() };
        let found = text
            .match_indices(&self.query)
            .take_while(|_| !self.query.is_empty())
            .map(|(at, word)| at..at + word.len());
        found.collect::<Vec<_>>().into_iter()
    }
}
