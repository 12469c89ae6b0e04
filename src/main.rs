//! The `d2fab` command.

mod cli;

fn main() -> std::process::ExitCode {
    cli::main()
}
