//! The compilers of scripts, components and styles, with the libraries that they import into their output.

use super::Framework;

pub(super) const TABLES: &[Framework] = &[
    Framework {
        commands: &["tsc"],
        compiles: &["ts", "tsx", "mts", "cts"],
        ..Framework::new("TypeScript", &["typescript"])
    },
    Framework { commands: &["tsgo"], ..Framework::new("TypeScript", &["@typescript/native-preview"]) },
    Framework { loads: &["tslib"], config_words: &["importHelpers"], ..Framework::new("TypeScript", &[]) },
    Framework {
        loads: &["reflect-metadata"],
        config_words: &["emitDecoratorMetadata"],
        ..Framework::new("TypeScript", &[])
    },
    Framework { imported_into: &["ts", "tsx", "mts", "cts"], ..Framework::new("tslib", &["tslib"]) },
    Framework {
        loads: &["@swc/helpers"],
        config_words: &["externalHelpers"],
        plugin_word: Some("swc"),
        ..Framework::new("SWC", &["@swc/core"])
    },
    Framework { plugin_word: Some("parcel"), ..Framework::new("Parcel", &["parcel"]) },
    Framework {
        loads: &["react-dom"],
        compiles: &["jsx", "tsx"],
        imported_into: &["jsx", "tsx"],
        ..Framework::new("React", &["react"])
    },
    Framework { compiles: &["jsx", "tsx"], imported_into: &["jsx", "tsx"], ..Framework::new("Preact", &["preact"]) },
    Framework { imported_into: &["jsx", "tsx"], ..Framework::new("Solid", &["solid-js"]) },
    Framework { compiles: &["vue"], imported_into: &["vue", "jsx", "tsx"], ..Framework::new("Vue", &["vue"]) },
    Framework { compiles: &["scss", "sass"], ..Framework::new("Sass", &["sass", "sass-embedded"]) },
    Framework { compiles: &["less"], ..Framework::new("Less", &["less"]) },
    Framework { compiles: &["styl"], ..Framework::new("Stylus", &["stylus"]) },
    Framework {
        loads: &["autoprefixer"],
        plugin_word: Some("postcss"),
        compiles: &["css"],
        ..Framework::new("PostCSS", &["postcss"])
    },
    Framework { loads: &["autoprefixer"], ..Framework::new("Tailwind CSS", &["tailwindcss"]) },
    Framework { virtual_modules: &["uno.css", "uno:", "windi.css"], ..Framework::new("UnoCSS", &["unocss"]) },
    Framework { plugin_word: Some("remark"), ..Framework::new("remark", &["remark"]) },
    Framework {
        plugin_word: Some("graphql-codegen"),
        ..Framework::new("GraphQL Code Generator", &["@graphql-codegen/cli"])
    },
];
