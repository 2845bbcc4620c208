//! Keeps the values of strings out of signatures.
//!
//! A compiler prints the type of `const key = "abc"` as `"abc"`, and that of `{ [key]: 1 }` as `{ abc: number; }`.
//! Nothing in such a text tells a value from a written type or a name. So a string stays only if the file writes it
//! as a type or a key, and a member only if the file has its name. The rest is left out, whatever it looks like.

use borsh::{BorshDeserialize, BorshSerialize};
use oxc_ast::AstKind;
use oxc_ast::ast::{PropertyKey, TSLiteral};
use oxc_ast_visit::{Visit, walk};
use probe_sdk::{Source, secrets};
use rustc_hash::FxHashSet;

use crate::summary::{ParsedFile, Part, Slot};
use crate::syntax::{Dialect, is_name_part, with_program};

const OMITTED_STRING: &str = "\"...\"";
/// As the compilers write it for the members that they leave out.
const OMITTED_MEMBERS: &str = "...;";
/// The words that can stand before a member's name, or in its place.
const MODIFIERS: [&str; 4] = ["readonly ", "get ", "set ", "new "];

/// What one file writes, which its signatures may therefore show. Of code that cannot be parsed, nothing is known.
#[derive(Default, BorshSerialize, BorshDeserialize)]
pub(crate) struct Written {
    /// The strings in literal types, and the pieces of template types.
    types: FxHashSet<String>,
    /// The identifiers, and the keys that are literals.
    names: FxHashSet<String>,
}

impl Part for Written {
    const SLOT: Slot = Slot::Written;

    fn read(file: &ParsedFile<'_, '_>) -> Self {
        let mut written = Self::default();
        for tree in file.trees.iter().filter(|tree| !tree.is_mended()) {
            written.visit_program(tree.program);
        }
        written
    }

    /// It is as large as the file, and is read only while that is indexed.
    fn may_be_stored(&self, _: &Source<'_>) -> bool {
        false
    }
}

impl Written {
    /// For a copy that differs from the repository's file.
    pub(crate) fn of_code(code: &str, dialect: Dialect) -> Self {
        let mut written = Self::default();
        let _ = with_program(code, dialect, |program| written.visit_program(program));
        written
    }

    pub(crate) fn without_values(&self, signature: &str) -> String {
        let is_type = |text: &str| self.types.contains(text);
        let is_name = |text: &str| self.names.contains(text);
        Filter { is_type: &is_type, is_name: &is_name, has_inferred_members: true }.apply(signature)
    }
}

/// For a signature that was copied from a declaration outside the index. A generated file writes values as types.
pub(crate) fn without_strings(signature: &str, name: &str) -> String {
    Filter { is_type: &|_| false, is_name: &|text| text == name, has_inferred_members: false }.apply(signature)
}

impl<'a> Visit<'a> for Written {
    fn enter_node(&mut self, kind: AstKind<'a>) {
        let name = match kind {
            AstKind::IdentifierName(name) => name.name.as_str(),
            AstKind::IdentifierReference(name) => name.name.as_str(),
            AstKind::BindingIdentifier(name) => name.name.as_str(),
            AstKind::TSExternalModuleDeclaration(module) => module.id.value.as_str(),
            AstKind::TSTemplateLiteralType(template) => {
                return self.types.extend(template.quasis.iter().map(|piece| piece.value.raw.to_string()));
            }
            AstKind::TSLiteralType(literal) => {
                if let TSLiteral::StringLiteral(text) = &literal.literal {
                    self.types.insert(text.value.to_string());
                }
                return;
            }
            AstKind::TSEnumMember(member) => member.id.static_name().as_str(),
            _ => return,
        };
        if !self.names.contains(name) {
            self.names.insert(name.to_owned());
        }
    }

    fn visit_property_key(&mut self, key: &PropertyKey<'a>) {
        self.names.extend(key.static_name().map(String::from));
        walk::walk_property_key(self, key);
    }
}

struct Filter<'a> {
    is_type: &'a dyn Fn(&str) -> bool,
    is_name: &'a dyn Fn(&str) -> bool,
    has_inferred_members: bool,
}

impl Filter<'_> {
    /// The text may end anywhere, since the compilers cut long ones short.
    fn apply(&self, signature: &str) -> String {
        let mut kept = String::with_capacity(signature.len());
        let mut rest = signature;
        while let Some(letter) = rest.chars().next() {
            let starts_member = self.has_inferred_members && (kept.ends_with("{ ") || kept.ends_with("; "));
            let length = if starts_member && self.has_unknown_key(rest) {
                match kept.strip_suffix("...; ") {
                    Some(_) => _ = kept.pop(),
                    None => kept.push_str(OMITTED_MEMBERS),
                }
                member_length(rest)
            } else if is_quote(letter) {
                let literal = &rest[..literal_length(rest)];
                self.add_literal(literal, &mut kept);
                literal.len()
            } else {
                kept.push(letter);
                letter.len_utf8()
            };
            rest = &rest[length..];
        }
        kept
    }

    fn add_literal(&self, literal: &str, kept: &mut String) {
        let pieces = pieces(literal);
        let is_type = |piece: &&str| piece.is_empty() || (self.is_type)(piece);
        if kept.ends_with("import(") || matches!(pieces[..], [whole] if (self.is_name)(whole) && !follows_colon(kept)) {
            kept.push_str(literal);
        } else if pieces.iter().all(is_type) {
            kept.push_str(&secrets::mask(literal));
        } else {
            kept.push_str(OMITTED_STRING);
        }
    }

    fn has_unknown_key(&self, mut member: &str) -> bool {
        for modifier in MODIFIERS {
            member = member.strip_prefix(modifier).unwrap_or(member);
        }
        if member.starts_with(is_quote) {
            return !pieces(&member[..literal_length(member)]).into_iter().all(self.is_name);
        }
        let (key, after) = member.split_at(member.find(|letter| !is_name_part(letter)).unwrap_or(member.len()));
        // A parameter's pattern has braces too.
        let is_pattern = after.starts_with(',') || after.starts_with(" }");
        !key.is_empty() && !is_pattern && !(self.is_name)(key)
    }
}

/// Whether what comes next is a type, and so no name.
fn follows_colon(text: &str) -> bool {
    text.trim_end().ends_with([':', '|', '>', '<', ','])
}

fn is_quote(letter: char) -> bool {
    matches!(letter, '"' | '\'' | '`')
}

/// The length of the string or template at the start of `text`.
fn literal_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let mut offset = 1;
    while offset < bytes.len() {
        match bytes[offset] {
            b'\\' => offset += 2,
            b'$' if bytes[0] == b'`' && bytes.get(offset + 1) == Some(&b'{') => {
                offset += 2 + member_length(&text[offset + 2..]);
            }
            byte if byte == bytes[0] => return offset + 1,
            _ => offset += 1,
        }
    }
    text.len()
}

/// The length up to the end of the member that `text` starts with, or up to the brace that closes its type.
fn member_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let mut open_braces = 0;
    let mut offset = 0;
    while offset < bytes.len() {
        match bytes[offset] {
            b';' if open_braces == 0 => return offset + 1,
            b'}' if open_braces == 0 => return offset,
            b'{' => open_braces += 1,
            b'}' => open_braces -= 1,
            byte if is_quote(byte as char) => offset += literal_length(&text[offset..]) - 1,
            _ => {}
        }
        offset += 1;
    }
    text.len()
}

/// The text of a string, or those around the substitutions of a template. A substitution that is more than a name
/// counts as text.
fn pieces(literal: &str) -> Vec<&str> {
    let (quote, inside) = literal.split_at(1);
    let inside = inside.strip_suffix(quote).unwrap_or(inside);
    if quote != "`" {
        return vec![inside];
    }
    let mut parts = inside.split("${");
    let mut pieces: Vec<&str> = parts.next().into_iter().collect();
    for part in parts {
        pieces.push(part.trim_start_matches(is_name_part).strip_prefix('}').unwrap_or(part));
    }
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_file_writes_as_a_type_or_a_name_stays() {
        let source = "type A = 'on' | `id-${number}`; const b = { size: 'hidden', 'a-b': 'size' };";
        let signatures = Written::of_code(source, Dialect::TypeScript);
        for (printed, stored) in [
            (r#"var a: "on" | "hid\"den""#, r#"var a: "on" | "...""#),
            (r#"var a: "size""#, r#"var a: "...""#),
            (r#"(property) 'a-b': ["hidden", 1]"#, r#"(property) 'a-b': ["...", 1]"#),
            ("var a: `id-${number}` | `hidden-${string}`", r#"var a: `id-${number}` | "...""#),
            (r#"var a: `id-${Upper<"hid`den">}`[]"#, r#"var a: "..."[]"#),
            (r#"var a: { readonly size: "hidden"; "a-b": 1; }"#, r#"var a: { readonly size: "..."; "a-b": 1; }"#),
            (r#"var a: { hidden: { size: ";"; }; "hid-den"(): 1; size: 1; }"#, "var a: { ...; size: 1; }"),
            (
                "var a: ({ other, more }: Other) => { [key: string]: 1; }",
                "var a: ({ other, more }: Other) => { [key: string]: 1; }",
            ),
            (r#"var a: typeof import("src/b")"#, r#"var a: typeof import("src/b")"#),
            (r#"var a: "hid..."#, r#"var a: "...""#),
            ("var a: { size: 1; hid...", "var a: { size: 1; ...;"),
        ] {
            assert_eq!(signatures.without_values(printed), stored);
        }
    }
}
