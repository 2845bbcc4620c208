//! Reads JavaScript and TypeScript source for probes: tokens, the scripts of components, and imports.
//!
//! It works on tokens rather than on tree shapes. The tree-sitter grammars reject some valid code
//! and build wrong trees for more, but the tokens around `import`, `from` and `require` survive.

pub mod bindings;
mod comments;
mod drop_export;
pub mod imports;
mod lexer;
mod program;
mod scopes;
mod scripts;
mod tokens;
mod tree;
mod uses;
mod words;

pub use comments::{comments, import_start};
pub(crate) use drop_export::drop_export;
pub use program::{Unparsed, with_program};
pub use scripts::{
    COMPONENT_EXTENSIONS, Dialect, SCRIPT_EXTENSIONS, Script, is_declaration_file, is_javascript, is_source,
    scripts_in, source_files, style_blocks,
};
pub use tokens::{Kind, Lexed, Token, Tokens};
pub use uses::uses;
pub use words::{is_name_part, words};
