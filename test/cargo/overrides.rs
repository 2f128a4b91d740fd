//! `--set KEY=VALUE` reads a value as the user typed it.

use esmac::run::{Override, Plan, SimulatorMode};
use proptest::prelude::*;

use crate::support::{SMALL_BUDGET, Sandbox, build_proptest_config};

fn load_name(overrides: &[Override]) -> String {
    Plan::load("phototaxis", overrides, || SimulatorMode::Builtin).unwrap().experiment.name.unwrap()
}

#[test]
fn string_value_preserves_yaml_special_characters() {
    let names = [
        "123",
        "1e3",
        "007",
        "0x10",
        "1.50",
        "true",
        "Null",
        "---",
        "a #2",
        "#1",
        "a: b",
        "- a",
        "[old] lab",
    ];
    for name in names.into_iter().chain(["&a b", "*a", "!a b", "@a", "%a", "|", "> a", "? a", "bob's", "a=b"])
    {
        assert_eq!(load_name(&[format!("name={name}").parse().unwrap()]), name);
    }
    assert_eq!(load_name(&["name='[a #2]'".parse().unwrap()]), "[a #2]");
    assert_eq!(load_name(&[Override::new("name", 123)]), "123");
}

#[test]
fn file_name_is_not_truncated() {
    for name in ["clutter #2.yaml", "2024", "lab: east.yaml", "&x clutter"] {
        let sandbox = Sandbox::new();
        sandbox.write(name, "name: expected\nlights: [{at: [3, 0]}]");
        sandbox.run_checked(&format!(
            "evolve {SMALL_BUDGET} --set generations=1 --set 'worlds={name}' --out run"
        ));
        assert!(sandbox.read("run/champion.yaml").contains("name: expected"), "{name}");
    }
}

#[test]
fn value_that_yaml_would_truncate_is_rejected() {
    let sandbox = Sandbox::new();
    sandbox
        .assert_input_error("evolve --set 'worlds=[clutter #2.yaml, gaps]'", &["`#` starts a YAML comment"]);
    sandbox.assert_input_error("evolve --set 'worlds=[clutter] #[2]'", &["`#` starts a YAML comment"]);
    sandbox.assert_input_error(
        "evolve --set 'generations=1 #0'",
        &["generations=1 #0", "expected a whole number"],
    );
}

#[test]
fn list_is_split_outside_quotes_and_brackets_that_start_a_value() {
    for first in
        ["name=bob's", "name=a[1", "name='a b'", "name='a'' b'", r#"name="a\" b""#, "worlds=[a's, 'b ]']"]
    {
        let expected = [first.parse().unwrap(), "seed=3".parse().unwrap()];
        assert_eq!(Override::parse_list(&format!("{first} seed=3")).unwrap(), expected);
    }
}

#[test]
fn null_removes_a_key_and_so_selects_its_default() {
    let load_experiment = |source: &str, overrides: &str| {
        Plan::load(source, &Override::parse_list(overrides).unwrap(), || SimulatorMode::Builtin)
            .map(|plan| plan.experiment)
    };
    for (source, overrides) in [
        ("phototaxis", "seed=3 seed=null"),
        ("phototaxis", "task=foraging task=null"),
        ("phototaxis", "neat.species=2 neat=null"),
        ("phototaxis", "finals.builtin_episodes=2 finals.builtin_episodes=null"),
        ("phototaxis", "goal.as_inputs=null cell.start=null"),
        ("insert", "cell.start=[0.5,0,0.3] cell.start=null"),
    ] {
        assert_eq!(
            load_experiment(source, overrides).unwrap(),
            load_experiment(source, "").unwrap(),
            "{overrides}"
        );
    }
    let sandbox = Sandbox::new();
    sandbox.write("experiment.yaml", "{task: insert, robot: null, noise: null, cell: {start: null}}");
    assert_eq!(load_experiment(sandbox.path("experiment.yaml").to_str().unwrap(), "").unwrap().cell, None);
    for overrides in ["sed=null", "cell.strat=null", "esmac.max_state=null"] {
        assert!(
            load_experiment("insert", overrides).unwrap_err().to_string().contains("Did you mean"),
            "{overrides}"
        );
    }
}

proptest! {
    #![proptest_config(build_proptest_config())]

    #[test]
    fn any_unquoted_name_is_kept(name in "[!#-&(-Z^-z|][ -~]{0,8}[!-~]") {
        prop_assume!(name != "null");
        prop_assert_eq!(load_name(&[format!("name={name}").parse().unwrap()]), name);
    }
}
