//! Reads the name of a global symbol, such as ``scheme manager shop 1.0 src/`cart.ts`/Cart#total().``.
//!
//! The scip crate has a parser too, but it copies each symbol several times, and does not say where a descriptor starts.
//! What stands before the last descriptor is the symbol of the container.

use std::borrow::Cow;

use probe_sdk::facts::symbols::Level;
use scip::types::descriptor::Suffix;

/// Each container is read again by itself, so the time for one symbol grows with the square of this.
const MOST_DESCRIPTORS: usize = 250;

/// One step in a symbol's name, such as `Cart#` or `total().`.
#[derive(Debug)]
pub struct Descriptor<'a> {
    /// Without its suffix and its backticks.
    pub name: Cow<'a, str>,
    /// The sort of thing that it names.
    pub suffix: Suffix,
    /// Where it starts in the symbol.
    pub(crate) start: usize,
}

pub(crate) struct Parsed<'a> {
    pub(crate) package: Cow<'a, str>,
    pub(crate) descriptors: Vec<Descriptor<'a>>,
}

/// `None` if it does not follow SCIP's grammar. Unlike there, it may have no descriptors, and then stands for its package.
pub(crate) fn parse(symbol: &str) -> Option<Parsed<'_>> {
    let mut rest = symbol;
    let _scheme = take_until(&mut rest, ' ')?;
    let _manager = take_until(&mut rest, ' ')?;
    let package = take_until(&mut rest, ' ')?;
    let _version = take_until(&mut rest, ' ')?;
    let mut descriptors = Vec::new();
    while !rest.is_empty() && descriptors.len() < MOST_DESCRIPTORS {
        let start = symbol.len() - rest.len();
        let (name, suffix) = take_descriptor(&mut rest)?;
        descriptors.push(Descriptor { name, suffix, start });
    }
    let package = if package == "." { Cow::default() } else { package };
    rest.is_empty().then_some(Parsed { package, descriptors })
}

/// The level of a symbol that has these descriptors after those of its module. A module has none.
pub(crate) fn level(inside_module: &[Descriptor<'_>]) -> Option<Level> {
    let is_minor =
        |own: &Descriptor<'_>| matches!(own.suffix, Suffix::Meta | Suffix::Parameter | Suffix::TypeParameter);
    match inside_module {
        [] => None,
        _ if inside_module.iter().any(is_minor) => Some(Level::Minor),
        [_] => Some(Level::TopLevel),
        _ => Some(Level::Member),
    }
}

/// A name as it is written in a symbol.
pub fn escaped(name: &str) -> Cow<'_, str> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'+' | b'-' | b'$');
    if !name.is_empty() && name.bytes().all(is_plain) {
        name.into()
    } else {
        format!("`{}`", name.replace('`', "``")).into()
    }
}

fn take_descriptor<'a>(rest: &mut &'a str) -> Option<(Cow<'a, str>, Suffix)> {
    for (opening, closing, suffix) in [('(', ')', Suffix::Parameter), ('[', ']', Suffix::TypeParameter)] {
        if let Some(inside) = rest.strip_prefix(opening) {
            *rest = inside;
            let name = take_name(rest)?;
            *rest = rest.strip_prefix(closing)?;
            return Some((name, suffix));
        }
    }
    let name = take_name(rest)?;
    let (mark, after) = rest.split_at_checked(1)?;
    *rest = after;
    let suffix = match mark {
        "/" => Suffix::Namespace,
        "#" => Suffix::Type,
        "." => Suffix::Term,
        ":" => Suffix::Meta,
        "!" => Suffix::Macro,
        "(" => {
            let (_disambiguator, after) = rest.split_once(").")?;
            *rest = after;
            Suffix::Method
        }
        _ => return None,
    };
    Some((name, suffix))
}

fn take_name<'a>(rest: &mut &'a str) -> Option<Cow<'a, str>> {
    if let Some(escaped) = rest.strip_prefix('`') {
        *rest = escaped;
        return take_until(rest, '`');
    }
    let ends_name = |letter: char| !letter.is_alphanumeric() && !matches!(letter, '_' | '+' | '-' | '$');
    let (name, after) = rest.split_at(rest.find(ends_name)?);
    *rest = after;
    (!name.is_empty()).then_some(name.into())
}

/// Takes the text before `end`, and `end` itself. Where `end` is doubled, it is a part of the text.
fn take_until<'a>(rest: &mut &'a str, end: char) -> Option<Cow<'a, str>> {
    let mut taken = Cow::default();
    loop {
        let (part, after) = rest.split_once(end)?;
        taken += part;
        *rest = after.strip_prefix(end).unwrap_or(after);
        if rest.len() == after.len() {
            return Some(taken);
        }
        taken.to_mut().push(end);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_the_scip_crate() {
        for symbol in [
            "scheme manager my  shop 1.0 src/`a``b.ts`/Cart#total(+1).(net)",
            "scheme . . . größe/Map#[K]",
            "scheme manager shop . log!size0:key.",
        ] {
            let ours = parse(symbol).unwrap();
            let theirs = scip::symbol::parse_symbol(symbol).unwrap();
            assert_eq!(ours.package, theirs.package.name);
            assert_eq!(
                Vec::from_iter(ours.descriptors.iter().map(|own| (&*own.name, own.suffix))),
                Vec::from_iter(theirs.descriptors.iter().map(|own| (&*own.name, own.suffix.unwrap())))
            );
        }
    }

    #[test]
    fn a_malformed_or_endless_symbol_is_refused() {
        for descriptors in ["name", "`open#", "f(", "(a]", "#", "a😀", &"a.".repeat(100_000)] {
            assert!(parse(&format!("scheme . . . {descriptors}")).is_none(), "{descriptors}");
        }
    }
}
