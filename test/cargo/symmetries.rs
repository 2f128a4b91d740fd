//! Methods use the symmetries that a task declares, and infer none from names.

use esmac::common::Result;
use esmac::controller::{Input, InputGroup, Interface};
use esmac::run::{Override, Plan, SimulatorMode};

const EXTERNAL_TASK: &str = "name: t, outputs: [x, y, z], inputs: {v_x: [-1, 1], v_y: [-1, 1], v_z: [-1, 1]}";

fn load_plan(experiment: &str, overrides: &str) -> Result<Plan> {
    Plan::load(experiment, &Override::parse_list(overrides)?, || SimulatorMode::Builtin)
}

fn load_external_plan(keys: &str) -> Result<Plan> {
    load_plan(
        "thesis",
        &format!("method=esmac population=48 worlds=null task={{external: {{{EXTERNAL_TASK}, {keys}}}}}"),
    )
}

/// The non-zero weights and biases of all controllers in the first generation.
fn count_initial_weights(plan: &Plan) -> usize {
    plan.build_method().unwrap().ask(1).iter().map(|job| job.controller.count_weights()).sum()
}

#[test]
fn experiment_can_turn_symmetries_off() {
    for experiment in ["grab-and-insert", "grab-and-insert-team"] {
        let [with, without] =
            ["", "symmetries=false"].map(|overrides| load_plan(experiment, overrides).unwrap());
        assert!(count_initial_weights(&with) < count_initial_weights(&without), "{experiment}");
    }
}

#[test]
fn external_task_gets_vector_prior_only_if_declared_or_resumed_from_release() {
    let mut undeclared = load_external_plan("measures: []").unwrap();
    let declared = load_external_plan("vectors: [v], equivalent_horizontal_axes: true").unwrap();
    assert!(count_initial_weights(&declared) < count_initial_weights(&undeclared));
    undeclared.experiment.esmac_version = "0.2.0".to_owned();
    assert_eq!(undeclared.build_problem().interface, declared.build_problem().interface);
}

#[test]
fn invalid_symmetry_declarations_are_rejected() {
    for (keys, cause) in [
        ("vectors: [w]", "`w_x`"),
        ("vectors: [v, v]", "listed once"),
        ("equivalent_horizontal_axes: true", "needs `vectors`"),
    ] {
        assert!(load_external_plan(keys).err().unwrap().to_string().contains(cause), "{keys}");
    }
}

#[test]
fn only_groups_that_a_controller_file_can_name_are_declared() {
    let build_input = |name: &str| Input { name: name.to_owned(), low: 0.0, high: 1.0 };
    let mut interface = Interface::new(["a_0", "b", "a_1", "a_2"].map(build_input).into(), vec!["u".into()]);
    interface.symmetries = interface.parse_symmetries();
    assert!(interface.list_declared_groups().iter().all(|group| group.count == 1));
    assert!(interface.check_symmetries().is_ok());
    interface.symmetries.rings.push(InputGroup { first: 2, count: 2 });
    assert!(interface.check_symmetries().is_err());
}
