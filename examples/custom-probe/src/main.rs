mod json_keys;
mod shell_syntax;

fn main() -> std::process::ExitCode {
    probe::main()
}
