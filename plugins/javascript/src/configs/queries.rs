//! The questions that readers ask of a value.
//!
//! [`Value::at`] follows the structure, and so can tell that a setting is absent. [`Value::settings`] and
//! [`Value::strings`] search everything, and so also find what is passed to code that cannot be seen.

use rustc_hash::FxHashSet;

use super::value::{Base, Call, OWN_NAME, Reference, Value};

/// No reader looks further up, and each setting has its own copy of them.
const MOST_KEYS_ABOVE: usize = 8;

/// A property, wherever it stands.
pub(crate) struct Setting<'a> {
    pub(crate) key: &'a str,
    pub(crate) value: &'a Value,
    /// The keys of the nearest properties around it, the outermost first.
    pub(crate) above: Vec<&'a str>,
}

impl Setting<'_> {
    /// Whether its keys end in `path`, such as `test.include`.
    pub(crate) fn is(&self, path: &str) -> bool {
        let mut keys = std::iter::once(&self.key).chain(self.above.iter().rev());
        path.rsplit('.').all(|wanted| keys.next() == Some(&wanted))
    }

    pub(crate) fn is_any(&self, paths: &[&str]) -> bool {
        paths.iter().any(|path| self.is(path))
    }

    pub(crate) fn is_within(&self, key: &str) -> bool {
        self.above.contains(&key)
    }
}

impl Value {
    /// All that its property `key` may be. A call such as `withPlugin({ .. })` is taken to pass on what it is given.
    pub(crate) fn at(&self, key: &str) -> Vec<&Self> {
        match self {
            Self::Either(alternatives) => alternatives.iter().flat_map(|alternative| alternative.at(key)).collect(),
            Self::Object(properties) => {
                let mut found = Vec::new();
                let mut may_be_absent = true;
                for property in properties.iter().rev() {
                    if property.key.is_none() {
                        found.extend(property.value.at(key));
                        may_be_absent = false;
                    } else if property.key.as_deref() == Some(key) {
                        found.extend(property.value.alternatives());
                        if property.is_certain {
                            return found;
                        }
                    }
                }
                found.extend(may_be_absent.then_some(&Self::Nothing));
                found
            }
            Self::Call(call) => {
                let mut found: Vec<&Self> = call.arguments.iter().flat_map(|argument| argument.at(key)).collect();
                found.retain(|value| **value != Self::Nothing && !value.is_opaque());
                if found.is_empty() { vec![self] } else { found }
            }
            _ if self.is_opaque() => vec![self],
            _ => vec![&Self::Nothing],
        }
    }

    /// The same for a path of keys, such as `test.include`.
    pub(crate) fn at_path(&self, path: &str) -> Vec<&Self> {
        let mut found = vec![self];
        for key in path.split('.') {
            found = found.into_iter().flat_map(|value| value.at(key)).collect();
        }
        found
    }

    /// What is written for its property `key`, leaving out what a spread of something unknown may add.
    pub(crate) fn written(&self, key: &str) -> Vec<&Self> {
        let own = self.settings().into_iter().filter(|setting| setting.key == key && setting.above.is_empty());
        own.flat_map(|setting| setting.value.alternatives()).collect()
    }

    /// The strings of that.
    pub(crate) fn strings_at(&self, key: &str) -> Vec<String> {
        self.written(key).into_iter().flat_map(Self::strings).collect()
    }

    /// Every item that it may have as a list. Any other value is a list of itself, as it is to most tools.
    pub(crate) fn items(&self) -> Vec<&Self> {
        let mut items = Vec::new();
        for alternative in self.alternatives() {
            match alternative {
                Self::List(list) => items.extend(list.iter().flat_map(Self::alternatives)),
                _ => items.push(alternative),
            }
        }
        items.retain(|item| !item.is_off());
        items
    }

    /// Each known key with its value, if it is an object.
    pub(crate) fn entries(&self) -> Vec<(&str, &Self)> {
        let Self::Object(properties) = self else { return Vec::new() };
        properties.iter().filter_map(|property| Some((property.key.as_deref()?, &property.value))).collect()
    }

    /// The string, or the way to the path from its base.
    pub(crate) fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            Self::Path(_, way) if !way.ends_with(OWN_NAME) => Some(way),
            _ => None,
        }
    }

    pub(crate) fn is_from_own_folder(&self) -> bool {
        matches!(self, Self::Path(Base::OwnFolder, _))
    }

    /// Every string and path in it. A call with nothing but strings is taken to join them, as `fromRoot("src", "a.ts")` would.
    pub(crate) fn strings(&self) -> Vec<String> {
        let mut strings = Vec::new();
        self.walk(&mut Vec::new(), &mut |_, value| {
            if let Self::Call(call) = value
                && let Some(joined) = call.joined_arguments()
            {
                strings.extend(call.receiver.strings());
                strings.push(joined);
                return false;
            }
            strings.extend(value.text().map(str::to_owned));
            true
        });
        strings
    }

    /// Every property in it, at any depth.
    pub(crate) fn settings(&self) -> Vec<Setting<'_>> {
        self.settings_outside(&[])
    }

    /// The same, without those inside `skipped`, which are parts of this very value.
    pub(crate) fn settings_outside(&self, skipped: &[&Self]) -> Vec<Setting<'_>> {
        let skipped: FxHashSet<*const Self> = skipped.iter().copied().map(std::ptr::from_ref).collect();
        let mut settings = Vec::new();
        self.walk(&mut Vec::new(), &mut |above, value| {
            if skipped.contains(&std::ptr::from_ref(value)) {
                return false;
            }
            for (key, value) in value.entries() {
                settings.push(Setting {
                    key,
                    value,
                    above: above[above.len().saturating_sub(MOST_KEYS_ABOVE)..].to_vec(),
                });
            }
            true
        });
        settings
    }

    pub(crate) fn calls(&self) -> Vec<&Call> {
        let mut calls = Vec::new();
        self.walk(&mut Vec::new(), &mut |_, value| {
            if let Self::Call(call) = value {
                calls.push(&**call);
            }
            true
        });
        calls
    }

    /// The imports and globals in it.
    pub(crate) fn references(&self) -> Vec<&Reference> {
        let mut references = Vec::new();
        self.walk(&mut Vec::new(), &mut |_, value| {
            if let Self::Outside(reference) = value {
                references.push(reference);
            }
            true
        });
        references
    }

    /// Visits each value with the keys above it. `visit` says whether to go on into that value.
    fn walk<'a>(&'a self, above: &mut Vec<&'a str>, visit: &mut dyn FnMut(&[&'a str], &'a Self) -> bool) {
        if !visit(above, self) {
            return;
        }
        if let Self::Object(properties) = self {
            for property in properties {
                let depth = above.len();
                above.extend(property.key.as_deref());
                property.value.walk(above, visit);
                above.truncate(depth);
            }
        } else {
            for child in self.children() {
                child.walk(above, visit);
            }
        }
    }
}

impl Call {
    /// Its arguments as one path, if it has some and all are strings.
    pub(crate) fn joined_arguments(&self) -> Option<String> {
        let parts: Vec<&str> = self.arguments.iter().map(Value::text).collect::<Option<_>>()?;
        (!parts.is_empty()).then(|| parts.join("/"))
    }
}
