use std::fs;

use crate::support::{SMALL_BUDGET, Sandbox, build_example_command, get_stderr};

const STUDY: &str = "
experiment: trial.yaml
seeds: 4
methods: [selector]
variants:
  seeded: {method: standard, start_from: seeds/mine.yaml}
  twin: {method: selector}
  '=1+1 </svg> | \"x\"': {generations: 2, population: 18}
tests:
  room: {worlds: room.yaml, noise: 0, episodes: 20, broken_sensors: {stuck: 1}}";

fn create_study_files() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("lab/study.yaml", STUDY);
    sandbox.write("lab/trial.yaml", "worlds: scenario-3\ngenerations: 3");
    sandbox.write("lab/room.yaml", "lights: [{at: [2, 1]}]");
    sandbox.write("lab/seeds/mine.yaml", esmac::run::BUILTIN_CONTROLLERS.get("thesis-seed").unwrap());
    sandbox
}

#[test]
fn study_gives_every_variant_the_same_budget_and_the_same_episodes() {
    let sandbox = create_study_files();
    let result = sandbox.run_json(&format!("compare lab/study.yaml {SMALL_BUDGET} --out study"));
    let rows = result["results"].as_array().unwrap();
    assert_eq!(rows.len(), 2 * 4);
    for test in rows.chunks(4) {
        let (first, seeded, twin) = (&test[0], &test[1], &test[2]);
        assert_eq!(
            (&twin["fitness"], &twin["fitness_margin"]),
            (&first["fitness"], &first["fitness_margin"])
        );
        assert!(first["p"].is_null() && twin["p"] == 1.0 && seeded["fitness"] != first["fitness"]);
    }

    let mut generations = csv::Reader::from_path(sandbox.path("study/generations.csv")).unwrap();
    let at_the_end = |row: &csv::StringRecord| &row[4] == "180";
    assert_eq!(generations.records().map(Result::unwrap).filter(at_the_end).count(), 4 * 4);
    assert_eq!(sandbox.read("study/champions.csv").lines().count(), 1 + 4 * 4 * 2);

    let mean = |variant: usize| {
        let mut champions = csv::Reader::from_path(sandbox.path("study/champions.csv")).unwrap();
        let rows = champions.records().map(Result::unwrap).skip(8 * variant).step_by(2).take(4);
        rows.map(|row| row[5].parse::<f64>().unwrap()).sum::<f64>() / 4.0
    };
    assert!((mean(1) - rows[1]["fitness"].as_f64().unwrap()).abs() < 1e-9);
}

#[test]
fn names_are_escaped_in_tables_and_plots() {
    let sandbox = create_study_files();
    sandbox.run_checked(&format!("compare lab/study.yaml {SMALL_BUDGET} --set seeds=1 --out study"));
    assert!(sandbox.read("study/summary.csv").contains("\n\"'=1+1 </svg> | \"\"x\"\"\","));
    assert!(sandbox.read("study/results.md").contains(r"=1+1 \</svg\> \| "));
    let plots: Vec<String> =
        sandbox.list_files("study").into_iter().filter(|name| name.ends_with(".svg")).collect();
    assert_eq!(plots.len(), 5 + 4 + 2 + 4);
    assert!(plots.iter().all(|plot| sandbox.read(&format!("study/{plot}")).matches("</svg>").count() == 1));
    assert!(sandbox.read("study/fitness.svg").contains("&lt;/svg&gt;"));
}

#[test]
fn study_resumes_from_its_directory_and_skips_finished_runs() {
    let sandbox = create_study_files();
    sandbox.run_checked(&format!("compare lab/study.yaml {SMALL_BUDGET} --out study"));
    let uninterrupted =
        ["results.md", "champions.csv", "generations.csv"].map(|name| sandbox.read(&format!("study/{name}")));
    for directory in ["lab", "study/2-seeded/seed-3"] {
        fs::remove_dir_all(sandbox.path(directory)).unwrap();
    }
    let removed_files = [
        "seed-0/measurements.json",
        "seed-0/checkpoint.json",
        "seed-1/measurements.json",
        "seed-1/experiment.yaml",
    ];
    removed_files
        .iter()
        .for_each(|name| fs::remove_file(sandbox.path(&format!("study/3-twin/{name}"))).unwrap());

    let log = get_stderr(&sandbox.run("compare --resume study"));
    assert_eq!(log.matches(" of 16: ").count(), 3, "{log}");
    assert_eq!(
        ["results.md", "champions.csv", "generations.csv"].map(|name| sandbox.read(&format!("study/{name}"))),
        uninterrupted
    );
}

#[test]
fn example_method_runs_in_a_comparison() {
    let sandbox = Sandbox::new();
    let mut command = build_example_command("hill_climber");
    command.arg("compare").arg(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/hill_climber.yaml"));
    let output = command
        .args(["--set", "seeds=2", "--set", "generations=15", "--json"])
        .current_dir(sandbox.path(""))
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", get_stderr(&output));
    let row = &serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap()["results"][1];
    // Standing still scores 327.
    assert!(row["variant"] == "hill-climber" && row["fitness"].as_f64().unwrap() > 340.0, "{row}");
}

fn read_run_fitness(sandbox: &Sandbox, run: &str, arguments: &str) -> f64 {
    sandbox.run_json(&format!("evaluate study/{run}/seed-0/champion.yaml {arguments}"))["fitness"]
        .as_f64()
        .unwrap()
}

fn list_fitnesses(result: &serde_json::Value) -> Vec<f64> {
    result["results"].as_array().unwrap().iter().map(|row| row["fitness"].as_f64().unwrap()).collect()
}

#[test]
fn variant_is_tested_on_its_own_robot() {
    // Without noise or ranges every episode is the same, so `evaluate` must give the study's figure.
    let sandbox = Sandbox::new();
    sandbox.write(
        "study.yaml",
        "experiment: {worlds: [scenario-1], noise: 0, generations: 3}
seeds: 1
variants:
  usual: {}
  slow: {robot: {radius: 0.05, axle: 0.1, max_speed: 0.05, proximity: {rate: 10}}}
tests: {other: {worlds: scenario-2}}",
    );
    let expected = |sandbox: &Sandbox| {
        ["", "--world scenario-2"]
            .map(|worlds| {
                ["1-usual", "2-slow"]
                    .map(|run| read_run_fitness(sandbox, run, &format!("--episodes 40 {worlds}")))
            })
            .concat()
    };
    assert_eq!(
        list_fitnesses(&sandbox.run_json(&format!("compare study.yaml {SMALL_BUDGET} --out study"))),
        expected(&sandbox)
    );
    fs::remove_file(sandbox.path("study/2-slow/seed-0/measurements.json")).unwrap();
    assert_eq!(list_fitnesses(&sandbox.run_json("compare --resume study")), expected(&sandbox));
}

#[test]
fn variant_is_tested_in_its_own_cell() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "study.yaml",
        "{experiment: insert, seeds: 1, variants: {usual: {}, noisy: {cell.pose_noise: 0.05}}}",
    );
    sandbox.run_checked(&format!("compare study.yaml {SMALL_BUDGET} --set generations=1 --out study"));
    for run in ["1-usual", "2-noisy"] {
        sandbox.write(
            &format!("study/{run}/seed-0/champion.yaml"),
            esmac::run::BUILTIN_CONTROLLERS.get("line-up-and-seat").unwrap(),
        );
    }
    let rows = &sandbox.run_json("compare --resume study")["results"];
    assert!(rows[0]["success_rate"] == 1.0 && rows[1]["success_rate"].as_f64().unwrap() < 0.8, "{rows}");
}

#[test]
fn test_that_names_worlds_keeps_the_start_of_the_experiment() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "study.yaml",
        "experiment: {worlds: [scenario-1], start: {at: [4.5, 2.5], yaw: 0}, generations: 2}
seeds: 1
methods: [esmac]
tests: {same: {worlds: scenario-1}, far: {start: {at: [0, 2.5], yaw: 0}}}",
    );
    let fitnesses =
        list_fitnesses(&sandbox.run_json(&format!("compare study.yaml {SMALL_BUDGET} --out study")));
    assert!(fitnesses[0] == fitnesses[1] && fitnesses[0] != fitnesses[2], "{fitnesses:?}");
    let stored = sandbox.read("study/study.yaml");
    sandbox.write("study/study.yaml", stored + "  added: {worlds: scenario-1}\n");
    assert_eq!(
        list_fitnesses(&sandbox.run_json("compare --resume study")),
        [&fitnesses[..], &fitnesses[..1]].concat()
    );
}

#[test]
fn resumed_study_with_more_seeds_generations_and_other_tests_equals_a_fresh_study() {
    let sandbox = Sandbox::new();
    let build_study = |seeds, generations, test| {
        format!(
            "{{set: {{generations: {generations}}}, seeds: {seeds}, methods: [perceptron, esmac], tests: {{{test}}}}}"
        )
    };
    sandbox.write("small.yaml", build_study(1, 3, "kept: {noise: 0.125}, removed: {noise: 0}"));
    sandbox.write("large.yaml", build_study(2, 26, "kept: {noise: 0.5}"));
    sandbox.run_checked(&format!("compare small.yaml {SMALL_BUDGET} --out study"));
    sandbox.run_checked(&format!("compare large.yaml {SMALL_BUDGET} --out fresh"));
    let stored = sandbox.read("study/study.yaml").replace("  removed:\n    noise: 0.0\n", "");
    let edited =
        stored.replace("seeds: 1\n", "seeds: 2\n").replace(" generations: 3\n", " generations: 26\n");
    sandbox.write("study/study.yaml", edited.replace("noise: 0.125", "noise: 0.5"));
    sandbox.run_checked("compare --resume study");
    assert_eq!(sandbox.list_files("study"), sandbox.list_files("fresh"));
    for name in ["results.md", "champions.csv", "generations.csv", "curves.csv", "fitness.svg"] {
        assert_eq!(sandbox.read(&format!("study/{name}")), sandbox.read(&format!("fresh/{name}")), "{name}");
    }
}

#[test]
fn resumed_study_rejects_an_edit_that_its_runs_contradict() {
    let sandbox = Sandbox::new();
    sandbox.write("study.yaml", "{set: {generations: 3}, seeds: 1, methods: [esmac]}");
    sandbox.run_checked(&format!("compare study.yaml {SMALL_BUDGET} --out study"));
    let (stored, results) = (sandbox.read("study/study.yaml"), sandbox.read("study/results.md"));
    for (before, after, key) in
        [(" generations: 3", " generations: 2", "`generations`"), (" noise: 0.2", " noise: 0.3", "`noise`")]
    {
        sandbox.write("study/study.yaml", stored.replace(before, after));
        sandbox
            .assert_input_error("compare --resume study", &["study.yaml", "variant `esmac`", "seed-0", key]);
        assert_eq!(sandbox.read("study/results.md"), results);
    }
}

#[test]
fn curve_of_each_method_is_measured_on_the_test_episodes_and_ends_at_the_table() {
    let sandbox = Sandbox::new();
    sandbox.write("study.yaml", "{set: {generations: 6}, seeds: 1, methods: [esmac, standard, neat]}");
    let table = list_fitnesses(&sandbox.run_json(&format!("compare study.yaml {SMALL_BUDGET} --out study")));
    let mut reader = csv::Reader::from_path(sandbox.path("study/curves.csv")).unwrap();
    let fitnesses: Vec<f64> = reader.records().map(|row| row.unwrap()[3].parse().unwrap()).collect();
    assert_eq!(fitnesses.chunks(6).map(|curve| curve[5]).collect::<Vec<_>>(), table);
    assert!(sandbox.read("study/fitness.svg").contains("on the test episodes"));

    fs::remove_file(sandbox.path("study/3-neat/seed-0/leaders.json")).unwrap();
    sandbox.run_checked("compare --resume study");
    assert!(sandbox.read("study/fitness.svg").contains("Mean fitness of the population"));
}
