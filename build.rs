fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "gazebo")]
    {
        let shim = "src/gazebo/shim";
        println!("cargo::rerun-if-changed={shim}");
        println!("cargo::rerun-if-env-changed=ESMAC_GAZEBO_PREFIX");
        // CMake's cache would hold on to the Gazebo of the last build.
        let out = std::env::var("OUT_DIR").expect("cargo sets it");
        std::fs::remove_dir_all(format!("{out}/build")).ok();
        cmake::Config::new(shim).profile("Release").build();
    }
}
