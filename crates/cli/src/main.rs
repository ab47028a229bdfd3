//! The `tallyfd` command.

fn main() -> std::process::ExitCode {
    tallyfd::main()
}
