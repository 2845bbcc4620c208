mod boundaries;
mod import_cycles;
mod name_uses;
mod patterns;
mod unused_code;
