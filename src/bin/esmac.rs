fn main() -> std::process::ExitCode {
    esmac::common::program::main(esmac::cli::main)
}
