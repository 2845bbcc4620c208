//! What an expression in a config may be.

/// A function stands for what it returns, since tools call the functions that they are given.
#[derive(Debug, Default, Clone, PartialEq)]
pub(crate) enum Value {
    /// `undefined`, `null`, or a property that is not there.
    #[default]
    Nothing,
    Bool(bool),
    Text(String),
    /// An absolute path or a file URL, as the way from its base. That way starts with `.` or `..`.
    Path(Base, String),
    /// The source of a regular expression.
    Regex(String),
    /// An item that may be absent has [`Nothing`](Self::Nothing) among its alternatives.
    List(Vec<Value>),
    /// A later property hides an earlier one with the same key, if it is certain.
    Object(Vec<Property>),
    /// One of several values, none of which is an `Either`.
    Either(Vec<Value>),
    Outside(Reference),
    /// A call of a function that is not in the file, such as a plugin or `mergeConfig`.
    Call(Box<Call>),
    Unknown {
        line: u32,
        /// The values that it is made from.
        parts: Vec<Value>,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Base {
    /// The folder of the evaluated file.
    OwnFolder,
    /// The folder in which the tool is started.
    WorkingFolder,
}

/// Stands for the name of the evaluated file in a [`Value::Path`].
pub(super) const OWN_NAME: &str = "\0";

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Property {
    /// There is none for the spread of a value that is not known, and for a computed key.
    pub(crate) key: Option<String>,
    pub(crate) value: Value,
    /// Not so if it is set under a condition, or assigned after the object is made.
    pub(crate) is_certain: bool,
}

/// An import or a global, or a member of one. `import base from "./base"` makes `base.test` the members `default` and `test`.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Reference {
    /// There is none for a global, whose name is the first member.
    pub(crate) specifier: Option<String>,
    pub(crate) members: Vec<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Call {
    pub(crate) line: u32,
    /// The name before the parenthesis, as it is written: `set` in `config.alias.set(..)`.
    pub(crate) name: String,
    /// The function, or for a method its object.
    pub(crate) receiver: Value,
    pub(crate) arguments: Vec<Value>,
}

impl Value {
    pub(crate) fn of_json(json: &serde_json::Value) -> Self {
        match json {
            serde_json::Value::Null => Self::Nothing,
            serde_json::Value::Bool(is_true) => Self::Bool(*is_true),
            serde_json::Value::Number(number) => Self::Text(number.to_string()),
            serde_json::Value::String(text) => Self::Text(text.clone()),
            serde_json::Value::Array(items) => Self::List(items.iter().map(Self::of_json).collect()),
            serde_json::Value::Object(fields) => {
                Self::Object(fields.iter().map(|(key, value)| Property::certain(key, Self::of_json(value))).collect())
            }
        }
    }

    pub(super) fn object_with(key: &str, value: Self) -> Self {
        Self::Object(vec![Property::certain(key, value)])
    }

    /// This value or `other`.
    pub(super) fn or(self, other: Self) -> Self {
        // Looking for repeats among more than a few would take quadratic time.
        const MOST_COMPARED: usize = 16;
        let mut all = self.into_alternatives();
        for alternative in other.into_alternatives() {
            if all.len() > MOST_COMPARED || !all.contains(&alternative) {
                all.push(alternative);
            }
        }
        if all.len() == 1 { all.remove(0) } else { Self::Either(all) }
    }

    pub(super) fn any_of(values: impl IntoIterator<Item = Self>) -> Self {
        values.into_iter().reduce(Self::or).unwrap_or_default()
    }

    pub(super) fn or_nothing(self) -> Self {
        self.or(Self::Nothing)
    }

    pub(crate) fn alternatives(&self) -> &[Self] {
        match self {
            Self::Either(alternatives) => alternatives,
            _ => std::slice::from_ref(self),
        }
    }

    pub(super) fn into_alternatives(self) -> Vec<Self> {
        match self {
            Self::Either(alternatives) => alternatives,
            _ => vec![self],
        }
    }

    /// Whether it could be anything.
    pub(crate) fn is_opaque(&self) -> bool {
        matches!(self, Self::Outside(_) | Self::Call(_) | Self::Unknown { .. })
    }

    /// Whether it is nothing or `false`, which is how a config leaves out an item or switches off a setting.
    pub(crate) fn is_off(&self) -> bool {
        matches!(self, Self::Nothing | Self::Bool(false))
    }

    /// The line of what could not be worked out.
    pub(crate) fn line(&self) -> Option<u32> {
        match self {
            Self::Call(call) => Some(call.line),
            Self::Unknown { line, .. } => Some(*line),
            _ => None,
        }
    }

    /// The values directly inside it, in the order of the source.
    pub(super) fn children(&self) -> Vec<&Self> {
        match self {
            Self::List(values) | Self::Either(values) | Self::Unknown { parts: values, .. } => values.iter().collect(),
            Self::Object(properties) => properties.iter().map(|property| &property.value).collect(),
            Self::Call(call) => std::iter::once(&call.receiver).chain(&call.arguments).collect(),
            _ => Vec::new(),
        }
    }
}

impl Property {
    pub(super) fn certain(key: &str, value: Value) -> Self {
        Self { key: Some(key.to_owned()), value, is_certain: true }
    }

    pub(super) fn spread(value: Value) -> Self {
        Self { key: None, value, is_certain: false }
    }
}

impl Call {
    /// The module that the function is imported from.
    pub(crate) fn specifier(&self) -> Option<&str> {
        match &self.receiver {
            Value::Outside(reference) => reference.specifier.as_deref(),
            _ => None,
        }
    }

    pub(crate) fn argument(&self, position: usize) -> &Value {
        self.arguments.get(position).unwrap_or(&Value::Nothing)
    }
}
