//! Applies `extends` and then `!reference`, in the order in which GitLab does.

use std::collections::BTreeMap;
use std::rc::Rc;

use probe_formats::yaml::{self, items};
use probe_sdk::serde_json::{Map, Value};

const REFERENCE: &str = "!reference";
/// GitLab's own limit on the levels of `extends`. Its limit on references is no higher.
const DEEPEST: usize = 11;

pub(super) struct Expansion<'a> {
    top: &'a Value,
    /// The top-level values with their templates applied.
    extended: BTreeMap<String, Rc<Value>>,
    /// Templates and references can multiply a pipeline as aliases can.
    for_templates: Budget,
    for_values: Budget,
    /// Some template or reference leads nowhere.
    has_loose_end: bool,
}

impl<'a> Expansion<'a> {
    pub(super) fn new(top: &'a Value) -> Self {
        Self {
            top,
            extended: BTreeMap::new(),
            for_templates: Budget(yaml::MOST_BYTES),
            for_values: Budget(yaml::MOST_REPEATED_BYTES),
            has_loose_end: false,
        }
    }

    /// Whether something had to be left out.
    pub(super) fn is_incomplete(&self) -> bool {
        self.has_loose_end || self.for_templates.0 == 0 || self.for_values.0 == 0
    }

    /// The whole value at a path of keys, or null.
    pub(super) fn get(&mut self, keys: &[&str]) -> Value {
        self.at(keys, 0)
    }

    fn at(&mut self, keys: &[&str], depth: usize) -> Value {
        let Some((first, rest)) = keys.split_first() else { return Value::Null };
        let definition = self.extend(first, 0);
        let mut value = &*definition;
        for (position, key) in rest.iter().enumerate() {
            if let Some(referenced) = value.get(REFERENCE) {
                return self.follow(referenced, &rest[position..], depth);
            }
            value = &value[key];
        }
        if !self.for_values.can_copy(value) {
            return Value::Null;
        }
        let mut copy = value.clone();
        self.replace_references(&mut copy, depth);
        copy
    }

    /// The value at the keys `further` within what a reference names.
    fn follow(&mut self, referenced: &Value, further: &[&str], depth: usize) -> Value {
        let keys = [&yaml::strings(referenced)[..], further].concat();
        let value = if depth < DEEPEST { self.at(&keys, depth + 1) } else { Value::Null };
        self.has_loose_end |= value.is_null() && further.is_empty();
        value
    }

    fn replace_references(&mut self, value: &mut Value, depth: usize) {
        if let Some(referenced) = value.get(REFERENCE) {
            *value = self.follow(referenced, &[], depth);
        } else if let Value::Array(items) = value {
            items.iter_mut().for_each(|item| self.replace_references(item, depth));
        } else if let Value::Object(entries) = value {
            entries.values_mut().for_each(|entry| self.replace_references(entry, depth));
        }
    }

    fn extend(&mut self, name: &str, depth: usize) -> Rc<Value> {
        if let Some(known) = self.extended.get(name) {
            return known.clone();
        }
        let own = &self.top[name];
        let mut whole = Value::Object(Map::new());
        for template in items(&own["extends"]).iter().filter_map(Value::as_str) {
            if depth == DEEPEST || !self.top[template].is_object() {
                self.has_loose_end = true;
                continue;
            }
            let base = self.extend(template, depth + 1);
            if self.for_templates.can_copy(&base) {
                merge(&mut whole, &base);
            }
        }
        if self.for_templates.can_copy(own) {
            merge(&mut whole, own);
        }
        let whole = Rc::new(whole);
        self.extended.insert(name.to_owned(), whole.clone());
        whole
    }
}

/// The bytes that may still be copied.
struct Budget(usize);

impl Budget {
    fn can_copy(&mut self, value: &Value) -> bool {
        if self.0 > 0 {
            self.0 = self.0.saturating_sub(yaml::size_of(value));
        }
        self.0 > 0
    }
}

/// Mappings merge at any depth. Anything else, a reference too, replaces what was there.
pub(super) fn merge(base: &mut Value, over: &Value) {
    match (base, over) {
        (Value::Object(known), Value::Object(entries))
            if !known.contains_key(REFERENCE) && !entries.contains_key(REFERENCE) =>
        {
            for (name, value) in entries {
                merge(known.entry(name).or_insert(Value::Null), value);
            }
        }
        (base, _) => base.clone_from(over),
    }
}
