//! SCIP has some ninety kinds of symbol, and probe a dozen.

use probe_sdk::facts::symbols::SymbolKind;
use scip::types::descriptor::Suffix;
use scip::types::symbol_information::Kind;

pub(crate) fn of_information(kind: Kind) -> Option<SymbolKind> {
    use Kind::*;
    Some(match kind {
        // What is a module is told from the symbol's descriptors, so this is one inside another.
        Module | Namespace | Package | PackageObject => SymbolKind::Namespace,
        Class | Struct | Object | SingletonClass | Mixin | Message | Contract => SymbolKind::Class,
        Interface | Trait | Protocol | TypeClass | Concept => SymbolKind::Interface,
        Enum => SymbolKind::Enum,
        Type | TypeAlias | Union | AssociatedType => SymbolKind::Type,
        Function | Macro => SymbolKind::Function,
        Method | AbstractMethod | MethodAlias | MethodSpecification | ProtocolMethod | PureVirtualMethod
        | SingletonMethod | StaticMethod | TraitMethod | TypeClassMethod => SymbolKind::Method,
        Constructor => SymbolKind::Constructor,
        Variable | Constant | Value | StaticVariable => SymbolKind::Variable,
        Property | Field | EnumMember | Accessor | Getter | Setter | Attribute | Key | Event | StaticDataMember
        | StaticEvent | StaticField | StaticProperty => SymbolKind::Property,
        Parameter | TypeParameter | SelfParameter | ThisParameter | MethodReceiver => SymbolKind::Parameter,
        _ => return None,
    })
}

pub(crate) fn is_static(kind: Kind) -> bool {
    use Kind::*;
    matches!(kind, StaticDataMember | StaticEvent | StaticField | StaticMethod | StaticProperty | SingletonMethod)
}

/// For a symbol of which the index gives no kind. `container` is the suffix of the descriptor before its own.
pub(crate) fn of_suffix(suffix: Suffix, container: Option<Suffix>) -> SymbolKind {
    let is_member = container.is_some_and(|container| container != Suffix::Namespace);
    match suffix {
        Suffix::Namespace => SymbolKind::Namespace,
        Suffix::Type => SymbolKind::Type,
        Suffix::Method if is_member => SymbolKind::Method,
        Suffix::Method | Suffix::Macro => SymbolKind::Function,
        Suffix::Term if is_member => SymbolKind::Property,
        Suffix::Term => SymbolKind::Variable,
        Suffix::Parameter | Suffix::TypeParameter => SymbolKind::Parameter,
        _ => SymbolKind::Other,
    }
}
