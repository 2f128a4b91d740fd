//! The rules that keep the domains apart, and a domain that a program registers.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::{Sandbox, build_example_command};

/// A module imports only from itself and from later layers. Within `DOMAINS`, no module imports another.
const LAYERS: [&[&str]; 9] = [
    &["cli", "ros"],
    &["report"],
    &["run"],
    &["evolve"],
    &["evaluate"],
    &DOMAINS,
    &["episode", "gazebo"],
    &["controller"],
    &["lanes", "common"],
];
const DOMAINS: [&str; 3] = ["arm", "external", "mobile"];
/// The paths that may import any domain.
const REGISTRIES: [&str; 2] = ["run/registry", "ros/registry.rs"];

fn list_source_files(directory: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let paths = paths.flat_map(|path| if path.is_dir() { list_source_files(&path) } else { vec![path] });
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "rs")).collect()
}

/// The top-level modules that the code names, without its comments, re-exports and unit tests.
fn list_imports(text: &str) -> Vec<&str> {
    let lines = text.lines().map(str::trim).take_while(|line| *line != "mod tests {");
    let lines = lines.filter(|line| !line.starts_with("//") && !line.starts_with("pub use"));
    let paths = lines.flat_map(|line| line.split("crate::").skip(1));
    let roots = paths.flat_map(|path| match path.strip_prefix('{') {
        Some(list) => list.split(", ").collect(),
        None => vec![path],
    });
    roots.map(|root| root.split(|character: char| !character.is_alphanumeric()).next().unwrap()).collect()
}

fn is_import_allowed(file: &Path, module: &str, import: &str) -> bool {
    let find_layer = |name| LAYERS.iter().position(|layer| layer.contains(&name)).unwrap();
    if import == module || !DOMAINS.contains(&import) {
        return find_layer(import) >= find_layer(module);
    }
    file.starts_with(Path::new("ros").join(import))
        || REGISTRIES.iter().any(|registry| file.starts_with(registry))
}

#[test]
fn modules_import_only_lower_layers_and_only_registries_import_domains() {
    let (root, mut violations) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), Vec::new());
    for module in LAYERS.concat() {
        for path in list_source_files(&root.join(module)) {
            let (file, text) = (path.strip_prefix(&root).unwrap(), fs::read_to_string(&path).unwrap());
            let imports =
                list_imports(&text).into_iter().filter(|import| !is_import_allowed(file, module, import));
            violations.extend(imports.map(|import| format!("{} imports {import}", file.display())));
        }
    }
    assert_eq!(violations, [""; 0]);
}

#[test]
fn registered_domain_evolves_and_gets_report() {
    let sandbox = Sandbox::new();
    sandbox.write("toy.yaml", "{task: centering, generations: 40}");
    let run_toy = |arguments: &str| {
        build_example_command("toy_domain")
            .current_dir(sandbox.path(""))
            .args(arguments.split(' '))
            .output()
            .unwrap()
    };

    let output = run_toy("evolve toy.yaml --out run --json");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let result: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(result["task"], "centering");
    assert!(result["success_rate"].as_f64().unwrap() > 0.9, "{result}");
    let report = sandbox.read("run/report.html");
    assert!(report.contains("Task centering") && report.contains("stuck sensor"));
    assert!(run_toy("explain run/champion.yaml").status.success());

    for (key, cause) in [
        ("worlds=clutter", "the key `worlds` does not apply"),
        ("simulator=gazebo", "runs only on the simulator"),
    ] {
        let output = run_toy(&format!("evolve toy.yaml --set {key}"));
        assert_eq!(output.status.code(), Some(2));
        assert!(String::from_utf8_lossy(&output.stderr).contains(cause));
    }
}
