//! Splits a shell script into its simple commands. It gives up on syntax that it does not know.

/// How many command substitutions may stand inside each other.
const DEEPEST: usize = 16;

/// The words of each command, without quotes and redirections. A word with an expansion keeps a `$`. The commands inside
/// `$(...)` are among the others.
pub(super) fn commands(script: &str) -> Option<Vec<Vec<String>>> {
    let mut reader = Reader { rest: script, commands: Vec::new(), depth: 0 };
    reader.read_list()?;
    Some(reader.commands)
}

struct Reader<'a> {
    rest: &'a str,
    commands: Vec<Vec<String>>,
    /// How many `$(` are open.
    depth: usize,
}

impl Reader<'_> {
    /// Reads to the end of the script, or of the open substitution.
    fn read_list(&mut self) -> Option<()> {
        let mut words = Vec::new();
        let mut open_subshells = 0;
        let mut here_document = None;
        loop {
            self.rest = self.rest.trim_start_matches([' ', '\t', '\r']);
            if self.eat("\\\n") {
                continue;
            }
            let Some(next) = self.rest.chars().next() else {
                self.commands.push(words);
                return (self.depth == 0).then_some(());
            };
            if next == '#' {
                self.rest = &self.rest[self.rest.find('\n').unwrap_or(self.rest.len())..];
            } else if opens_a_test(&words) {
                // The operators in a test join no commands.
                self.skip_inert_text("]]")?;
                words.push("]]".to_owned());
            } else if matches!(next, '<' | '>') || self.rest.starts_with("&>") {
                here_document = self.read_redirection()?.or(here_document);
            } else if matches!(next, '\n' | ';' | '&' | '|' | '(' | ')') {
                self.rest = &self.rest[1..];
                self.commands.push(std::mem::take(&mut words));
                match next {
                    '(' => open_subshells += 1,
                    ')' if open_subshells > 0 => open_subshells -= 1,
                    ')' => return (self.depth > 0).then_some(()),
                    '\n' if let Some(end) = here_document.take() => self.skip_here_document(&end)?,
                    _ => {}
                }
            } else {
                words.push(self.read_word()?);
            }
        }
    }

    /// Returns the word that ends the here-document, if it starts one.
    fn read_redirection(&mut self) -> Option<Option<String>> {
        let starts_a_document = self.rest.starts_with("<<") && !self.rest.starts_with("<<<");
        self.rest = self.rest.trim_start_matches(['<', '>', '&']).trim_start_matches(' ');
        let target = self.read_word()?;
        Some(starts_a_document.then_some(target))
    }

    fn read_word(&mut self) -> Option<String> {
        let mut word = String::new();
        let mut is_quoted = false;
        while let Some(next) = self.rest.chars().next() {
            if !is_quoted && " \t\r\n;&|()<>".contains(next) {
                return Some(word);
            }
            self.rest = &self.rest[next.len_utf8()..];
            match next {
                '`' => return None,
                '"' => is_quoted = !is_quoted,
                '\'' if !is_quoted => {
                    let (text, rest) = self.rest.split_once('\'')?;
                    word.push_str(text);
                    self.rest = rest;
                }
                '\\' => {
                    let mut letters = self.rest.chars();
                    word.extend(letters.next().filter(|letter| *letter != '\n'));
                    self.rest = letters.as_str();
                }
                '$' => {
                    word.push('$');
                    self.read_expansion()?;
                }
                letter => word.push(letter),
            }
        }
        (!is_quoted).then_some(word)
    }

    /// Reads what follows a `$`.
    fn read_expansion(&mut self) -> Option<()> {
        if self.eat("{{") {
            // GitHub replaces this before the shell sees it.
            self.rest = self.rest.split_once("}}")?.1;
        } else if self.eat("((") {
            self.skip_inert_text("))")?;
        } else if self.eat("(") {
            if self.depth == DEEPEST {
                return None;
            }
            self.depth += 1;
            self.read_list()?;
            self.depth -= 1;
        }
        Some(())
    }

    fn skip_here_document(&mut self, end: &str) -> Option<()> {
        while !self.rest.is_empty() {
            let (line, rest) = self.rest.split_once('\n').unwrap_or((self.rest, ""));
            self.rest = rest;
            if line.trim() == end {
                return Some(());
            }
            if may_run_a_command(line) {
                break;
            }
        }
        None
    }

    /// Skips past `end`, unless the text before it may run a command.
    fn skip_inert_text(&mut self, end: &str) -> Option<()> {
        let (text, rest) = self.rest.split_once(end)?;
        self.rest = rest;
        (!may_run_a_command(text)).then_some(())
    }

    fn eat(&mut self, start: &str) -> bool {
        let rest = self.rest.strip_prefix(start);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }
}

fn opens_a_test(words: &[String]) -> bool {
    let is_a_keyword = |word: &String| matches!(word.as_str(), "!" | "if" | "elif" | "while" | "until" | "then" | "do");
    words.split_last().is_some_and(|(last, before)| last == "[[" && before.iter().all(is_a_keyword))
}

fn may_run_a_command(text: &str) -> bool {
    text.contains("$(") || text.contains('`')
}

#[cfg(test)]
mod tests {
    use super::commands;

    fn programs(script: &str) -> Option<String> {
        Some(commands(script)?.iter().filter_map(|words| words.first().cloned()).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn every_command_is_found_wherever_it_stands() {
        for (script, expected) in [
            ("a && b | c; d &\n(e) # f", Some("a b c d e")),
            ("a \"x; $(b 'y)') z\" '; c' \\\n d", Some("b a")),
            ("a ${{ x && y }} > out 2>&1", Some("a")),
            ("a <<'END' | b\nc; d\nEND\ne", Some("a b e")),
            ("[[ x && y ]] || a", Some("[[ a")),
            ("a <<END\nEND\nb\nc <<END\nx\nEND", Some("a b c")),
            ("a [[\nb\nc ]]", Some("a b c")),
            ("a <(b)", Some("a b")),
            ("a `b`", None),
            ("a <<END\n$(b)\nEND", None),
            ("a 'b", None),
        ] {
            assert_eq!(programs(script).as_deref(), expected, "{script}");
        }
        assert_eq!(programs(&"$(".repeat(100_000)), None);
    }
}
