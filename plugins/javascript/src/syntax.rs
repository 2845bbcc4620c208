//! Reads JavaScript and TypeScript source: the scripts of components, their tokens, their trees and their imports.
//!
//! The import graph reads tokens, which is fastest and survives any mistake. All other facts come from a [`Tree`].

mod ast;
mod comments;
mod delete_exports;
mod drop_export;
pub(crate) mod imports;
mod lexer;
mod parse;
pub(crate) mod parts;
mod scopes;
mod scripts;
mod tokens;
mod tree;
mod words;

pub(crate) use ast::{bound_names, constant_string, declaration_in, lists_exports};
pub(crate) use comments::{comments, import_start};
pub(crate) use delete_exports::delete_exports;
pub(crate) use drop_export::drop_export;
#[cfg(test)]
pub(crate) use parse::count;
pub(crate) use parse::{Syntax, Tree, with_program, with_tree, with_trees};
pub(crate) use scripts::{
    COMPONENT_EXTENSIONS, Dialect, SCRIPT_EXTENSIONS, Script, is_declaration_file, is_javascript, is_source,
    scripts_in, source_files, style_blocks,
};
pub(crate) use tokens::{Kind, Lexed, Token, Tokens};
pub(crate) use words::{is_name_part, words};
