fn main() -> std::process::ExitCode {
    esmac::common::program::main(esmac::ros::watchdog::main)
}
