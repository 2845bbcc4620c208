//! The compiler options that are stored. Any other, such as an editor's plugin with its headers, may hold a secret.

/// Those that some probe reads.
#[rustfmt::skip]
pub(crate) const READ_OPTIONS: [&str; 46] = [
    // Where files are, and where imports lead.
    "allowJs", "baseUrl", "declarationDir", "outDir", "resolveJsonModule", "rootDir", "rootDirs", "typeRoots",
    // Which imports are erased.
    "emitDecoratorMetadata", "importsNotUsedAsValues", "preserveValueImports", "verbatimModuleSyntax",
    // What a name means to the indexers.
    "allowArbitraryExtensions", "allowImportingTsExtensions", "allowSyntheticDefaultImports", "allowUmdGlobalAccess",
    "checkJs", "customConditions", "esModuleInterop", "exactOptionalPropertyTypes", "experimentalDecorators",
    "importHelpers", "jsx", "jsxFactory", "jsxFragmentFactory", "jsxImportSource", "lib", "module", "moduleDetection",
    "moduleResolution", "moduleSuffixes", "noImplicitAny", "noImplicitThis", "noLib", "noUncheckedIndexedAccess",
    "resolvePackageJsonExports", "resolvePackageJsonImports", "strict", "strictBindCallApply",
    "strictBuiltinIteratorReturn", "strictFunctionTypes", "strictNullChecks", "target", "types",
    "useDefineForClassFields", "useUnknownInCatchVariables",
];
