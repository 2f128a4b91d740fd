//! `esmac init`, and its JSON Schemas.

use boon::{Compiler, Schemas};
use esmac::common::yaml;
use esmac::mobile::world;
use esmac::run::{BUILTIN_CONTROLLERS, BUILTIN_EXPERIMENTS};
use serde_json::Value;

use crate::support::{SMALL_BUDGET, Sandbox};

fn matches_schema(sandbox: &Sandbox, kind: &str, text: &str) -> bool {
    let (mut compiler, mut schemas) = (Compiler::new(), Schemas::new());
    let schema: Value = serde_json::from_str(&sandbox.read(&format!("lab/schemas/{kind}.json"))).unwrap();
    compiler.add_resource("urn:schema", schema).unwrap();
    let schema = compiler.compile("urn:schema", &mut schemas).unwrap();
    schemas.validate(&yaml::parse(text).unwrap(), schema).is_ok()
}

#[test]
fn starter_files_run_unchanged_and_with_composed_task() {
    let sandbox = Sandbox::new();
    sandbox.run_checked("init lab");
    assert!(
        sandbox.run_json("evaluate lab/controller.yaml --episodes 200")["success_rate"].as_f64().unwrap()
            > 0.5
    );
    sandbox
        .run_checked(&format!("evolve lab/experiment.yaml {SMALL_BUDGET} --set generations=2 --out first"));
    let starter = sandbox.read("lab/experiment.yaml");
    let composed =
        starter.replace("task: go-to-goal", "").replace("# task:", "task:").replace("\n#  ", "\n ");
    sandbox.write("lab/composed.yaml", &composed);
    let run = sandbox
        .run_json(&format!("evolve lab/composed.yaml {SMALL_BUDGET} --set generations=2 --out second"));
    assert!(run["scores"][0]["smoothness"].is_number() && matches_schema(&sandbox, "experiment", &composed));
    for run in ["first", "second"] {
        assert!(matches_schema(&sandbox, "experiment", &sandbox.read(&format!("{run}/experiment.yaml"))));
        assert!(matches_schema(&sandbox, "controller", &sandbox.read(&format!("{run}/champion.yaml"))));
    }
}

#[test]
fn schemas_accept_builtin_files_and_reject_invalid_files() {
    let sandbox = Sandbox::new();
    sandbox.run_checked("init lab");
    let builtin_sets = [
        BUILTIN_EXPERIMENTS,
        BUILTIN_CONTROLLERS,
        esmac::run::registry::BUILTIN_ROBOTS,
        world::BUILTIN_WORLDS,
    ];
    for stock in builtin_sets {
        let (kind, starter) = (stock.kind, sandbox.read(&format!("lab/{}.yaml", stock.kind)));
        assert!(
            starter.contains(&format!("$schema=schemas/{kind}.json"))
                && matches_schema(&sandbox, kind, &starter)
        );
        assert!(!matches_schema(&sandbox, kind, &(starter + "colour: red")));
        for (name, text) in stock.files {
            assert!(matches_schema(&sandbox, kind, text), "{name}");
        }
    }
    assert!(
        !matches_schema(&sandbox, "experiment", "task: go-to-gaol")
            && !matches_schema(&sandbox, "world", "lights: [{at: [1]}]")
    );
    assert!(
        !matches_schema(&sandbox, "experiment", "esmac: {states: 2}")
            && matches_schema(&sandbox, "experiment", "thesis: {states: 2}")
    );
}

#[test]
fn init_overwrites_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("robot.yaml", "mine");
    sandbox.assert_input_error("init .", &["robot.yaml", "nothing was written"]);
    sandbox.assert_input_error("init robot.yaml", &["robot.yaml"]);
    assert_eq!(sandbox.read("robot.yaml"), "mine");
}
