fn main() -> std::process::ExitCode {
    esmac::common::program::main(esmac::ros::robot_sim::main)
}
