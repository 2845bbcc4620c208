//! The limits on nesting. A compiler's time grows with up to the fourth power of the depth.

use crate::syntax::{Kind, Tokens, Tree, is_name_part};

/// Of brackets and of the substitutions in templates.
const MOST_BRACKETS: usize = 100;
/// Of the syntax tree, in which each link of a chain such as `a.b.c` or `a + b + c` is a level.
const MOST_LEVELS: usize = 1000;

/// Why a file that is too deep is left out.
pub(crate) fn refusal() -> String {
    format!(
        "it is nested too deeply: over {MOST_BRACKETS} levels of brackets, or {MOST_LEVELS} of any syntax, chains \
         included; split the deepest expression or type, or add the file to `exclude`"
    )
}

/// `tokens` are those of the tree's `code`. The tree has no parentheses, so brackets are counted in them.
pub(crate) fn is_too_deep(code: &str, tokens: Tokens<'_>, tree: &Tree<'_>) -> bool {
    // The compilers get past any mistake, so code without a whole tree needs an estimate.
    let estimate =
        || open_angle_brackets(tokens).max(open_arrows(tokens)).max(longest_chain(tokens)).max(open_tags(code));
    has_too_many_brackets(tokens) || tree.depth > MOST_LEVELS || (tree.is_mended() && estimate() > MOST_LEVELS)
}

pub(crate) fn has_too_many_brackets(tokens: Tokens<'_>) -> bool {
    let mut open: usize = 0;
    for index in 0..tokens.len() {
        open = open.saturating_add_signed(tokens.nesting(index) as isize);
        if open > MOST_BRACKETS {
            return true;
        }
    }
    false
}

/// The most `<` that wait for their `>` at once.
fn open_angle_brackets(tokens: Tokens<'_>) -> usize {
    deepest_count(tokens, |index, count| match tokens.text(index) {
        "<" => count + 1,
        ">" => count.saturating_sub(1),
        _ => count,
    })
}

/// The most arrow functions of which each is in the body of the one before.
fn open_arrows(tokens: Tokens<'_>) -> usize {
    deepest_count(tokens, |index, count| match tokens.text(index) {
        "=>" => count + 1,
        "," => 0,
        _ if tokens.starts_line(index) && !matches!(tokens.before(index), "=>" | "?" | ":") => 0,
        _ => count,
    })
}

/// The most operators and keywords in one statement or item, with those around it. A union is no chain.
fn longest_chain(tokens: Tokens<'_>) -> usize {
    deepest_count(tokens, |index, count| match tokens.text(index) {
        "," | "case" | "function" | "class" | "interface" => 0,
        "{" => count,
        "|" if tokens.is_literal(index + 1) => count,
        "else" | "if" | "new" | "typeof" | "await" | "void" | "keyof" | "as" => count + 1,
        _ if matches!(tokens.kind(index), Kind::Punctuation | Kind::Template) => count + 1,
        _ => count,
    })
}

/// Keeps a count for the current statement inside each open bracket, and returns their greatest sum. `next` gets a
/// token's index and the count before that token.
fn deepest_count(tokens: Tokens<'_>, next: impl Fn(usize, usize) -> usize) -> usize {
    let mut outer_counts = Vec::new();
    let mut outer_sum = 0;
    let mut count = 0;
    let mut deepest = 0;
    for index in 0..tokens.len() {
        let starts_statement = tokens.before(index) == ";" || tokens.follows_implied_semicolon(index);
        if starts_statement && tokens.text(index) != "else" {
            count = 0;
        }
        if tokens.nesting(index) < 0 {
            count = outer_counts.pop().unwrap_or(0);
            outer_sum -= count;
            continue;
        }
        count = next(index, count);
        deepest = deepest.max(outer_sum + count);
        if tokens.nesting(index) > 0 {
            outer_counts.push(count);
            outer_sum += count;
            count = 0;
        }
    }
    deepest
}

/// The most JSX elements that are open at once, judged by the text alone.
fn open_tags(code: &str) -> usize {
    let mut open: usize = 0;
    let mut deepest = 0;
    for (offset, _) in code.match_indices(['<', '/']) {
        let (before, rest) = code.split_at(offset);
        let starts_tag =
            rest.starts_with('<') && rest[1..].starts_with(|next: char| next.is_alphabetic() || next == '>');
        if rest.starts_with("</") || rest.starts_with("/>") {
            open = open.saturating_sub(1);
        } else if starts_tag && !before.ends_with(is_name_part) {
            open += 1;
            deepest = deepest.max(open);
        }
    }
    deepest
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::{Dialect, Lexed, with_tree};

    fn is_refused(code: &str) -> bool {
        with_tree(code, Dialect::Tsx, |tree| is_too_deep(code, Lexed::of_text(code, Dialect::Tsx).tokens(code), tree))
    }

    #[test]
    fn every_kind_of_nesting_is_refused_with_or_without_a_syntax_error() {
        for (start, opening, middle, closing) in [
            ("a = ", "(", "1", ")"),
            ("a = ", "[", "1", "]"),
            ("a = ", "{b:", "1", "}"),
            ("a = ", "`${", "1", "}`"),
            ("a = ", "<b>", "", "</b>"),
            ("a = ", "<>", "", "</>"),
            ("a = ", "b =>\n", "1", ""),
            ("a = ", "b ? 1 : ", "1", ""),
            ("a = ", "b ? (c) : d => ", "1", ""),
            ("a = ", "!", "1", ""),
            ("a = ", "new ", "b", ""),
            ("a = ", "b<", "1", ""),
            ("a = ", "", "b", "\n.b"),
            ("a = ", "", "b", "()"),
            ("a = ", "", "b", " + b"),
            ("a = ", "", "b", "``"),
            ("", "if (a) b; else ", "c", ""),
            ("type A = ", "Map<1, ", "1", ">"),
            ("type A = ", "keyof ", "B", ""),
            ("type A = ", "", "B", "[]"),
            ("type A = ", "B extends 1 ? 2 : ", "3", ""),
        ] {
            for mistake in ["", "const = ;\n"] {
                let code =
                    |depth| format!("{mistake}{start}{}{middle}{};", opening.repeat(depth), closing.repeat(depth));
                assert!(is_refused(&code(3000)), "{mistake}{opening}{closing}");
                assert!(!is_refused(&code(90)), "{mistake}{opening}{closing}");
            }
        }
    }

    #[test]
    fn long_flat_code_is_not_refused() {
        for (start, item, end) in [
            ("type A = ", "| 'a'", ";"),
            ("a = [", "b => b.c + 1,", "];"),
            ("a = <b>", "<c d={1} /><e>f</e>", "</b>;"),
            ("", "a.b(c < 1)\n", ""),
            ("", "function a<B>(c: D<B>) {}\n", ""),
        ] {
            for mistake in ["", "const = ;\n"] {
                assert!(!is_refused(&format!("{mistake}{start}{}{end}", item.repeat(3000))), "{mistake}{item}");
            }
        }
    }
}
