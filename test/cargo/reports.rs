//! When `report.html` is written, and from which data. `test/browser/` tests the rendered page.

use serde_json::Value;

use crate::support::{SMALL_BUDGET, Sandbox};

const RESCORED: &str = "no final scores on record";

#[test]
fn regenerated_report_equals_original_and_uses_recorded_scores() {
    let sandbox = Sandbox::new();
    let run = sandbox.run_json(&format!("evolve {SMALL_BUDGET} --set generations=6 --out run"));
    let page = sandbox.read("run/report.html");
    assert!(
        page.contains(&format!("<big>{:.2}</big>", run["fitness"].as_f64().unwrap()))
            && !page.contains(RESCORED)
    );
    assert!(!page.replace("http://www.w3.org/2000/svg", "").contains("http:") && !page.contains("https:"));
    sandbox.run_checked("report run");
    assert!(sandbox.read("run/report.html") == page);
    assert_eq!(
        serde_json::from_str::<Value>(&sandbox.read("run/result.json")).unwrap()["scores"],
        run["scores"]
    );
}

#[test]
fn edited_champion_is_rescored() {
    let sandbox = Sandbox::new();
    sandbox.run_checked(&format!("evolve {SMALL_BUDGET} --set generations=6 --out run"));
    sandbox.write("run/champion.yaml", "states: {idle: {}}");
    sandbox.write("run/stats.csv", sandbox.read("run/stats.csv") + "7,builtin,4");
    sandbox.run_checked("report run");
    let page = sandbox.read("run/report.html");
    assert!(page.contains(RESCORED) && page.contains("<big>327.27</big>") && page.contains("6 generations"));
    sandbox.assert_input_error("report nowhere", &["not a run directory", "nowhere"]);
}

#[test]
fn report_of_largest_controller_is_under_2_mb() {
    let sandbox = Sandbox::new();
    let robot = "robot={radius: 0.1, axle: 0.1, max_speed: 1, proximity: {sensors: 360}}";
    let large = "--set method=standard --set thesis.states=64 --set population=2 --set thesis.elites=1";
    sandbox.run_checked(&format!(
        "evolve {SMALL_BUDGET} {large} --set '{robot}' --set generations=1 --set report.builtin_episodes=2 --out run"
    ));
    assert!(sandbox.read("run/report.html").len() < 2_000_000);
}

#[test]
fn species_are_counted() {
    let sandbox = Sandbox::new();
    sandbox.run_checked(&format!(
        "evolve {SMALL_BUDGET} --set method=neat --set population=48 --set generations=12 --out run"
    ));
    let stats = sandbox.read("run/stats.csv");
    assert!(
        stats.lines().next().unwrap().ends_with(",species")
            && stats.lines().skip(1).any(|row| !row.ends_with(",1"))
    );
}

#[test]
fn edited_champion_is_scored_in_the_setup_of_its_file() {
    let sandbox = Sandbox::new();
    sandbox.run_checked(&format!("evolve {SMALL_BUDGET} --set generations=6 --out run"));
    sandbox.write("run/room.yaml", "lights: [{at: [2, 1]}]");
    let champion = sandbox.read("run/champion.yaml");
    for edited in [
        champion.replace("noise: 0.2", "noise: 1"),
        champion.replace("- random-obstacles", "- room.yaml"),
        "{mode: ik-velocity, states: {a: {outputs: {z: {bias: 0.1}}}}}".to_owned(),
    ] {
        assert_ne!(edited, champion);
        sandbox.write("run/champion.yaml", &edited);
        sandbox.run_checked("report run");
        let fitness =
            sandbox.run_json("evaluate run/champion.yaml --episodes 40")["fitness"].as_f64().unwrap();
        assert!(sandbox.read("run/report.html").contains(&format!("<big>{fitness:.2}</big>")), "{edited}");
    }
}

#[test]
fn task_without_success_reports_none() {
    let sandbox = Sandbox::new();
    let experiment = "{task: {composed: {seconds: 3, score: {speed: 1}}}, generations: 2}";
    sandbox.write("study.yaml", format!("{{experiment: {experiment}, seeds: 1, methods: [esmac]}}"));
    let result = sandbox.run_json(&format!("compare study.yaml {SMALL_BUDGET} --out study"));
    assert!(result["results"][0]["success_rate"].is_null() && result["results"][0]["fitness"].is_f64());
    let champion = "study/1-esmac/seed-0/champion.yaml";
    assert!(sandbox.run_json(&format!("explain {champion}"))["whole"]["success_rate"].is_null());
    let pages = ["results.md", "report.html", "1-esmac/seed-0/report.html"]
        .map(|name| sandbox.read(&format!("study/{name}")));
    let texts = [format!("explain {champion}"), format!("evaluate {champion} --robustness --episodes 2")];
    for text in pages.into_iter().chain(texts.map(|command| sandbox.run_checked(&command))) {
        let text = text.to_lowercase();
        assert!(text.contains("fitness") && !text.contains("success") && !text.contains("failure"), "{text}");
    }
    for name in ["summary.csv", "champions.csv", "generations.csv"] {
        let mut reader = csv::Reader::from_path(sandbox.path(&format!("study/{name}"))).unwrap();
        let (header, row) = (reader.headers().unwrap().clone(), reader.records().next().unwrap().unwrap());
        let cells: Vec<_> =
            header.iter().zip(&row).filter(|(column, _)| column.contains("success")).collect();
        assert!(cells.len() == 2 && cells.iter().all(|(_, cell)| cell.is_empty()), "{name}: {cells:?}");
    }
}

#[test]
fn list_aligns_every_description() {
    let text = Sandbox::new().run_checked("list");
    let find_column =
        |line: &str| line.len() - line.trim_start().split_once("  ").unwrap().1.trim_start().len();
    let columns: Vec<usize> = text.lines().filter(|line| line.starts_with("  ")).map(find_column).collect();
    assert!(columns.len() > 50 && columns.iter().all(|&column| column == columns[0]), "{text}");
}

#[test]
fn scores_of_another_version_are_measured_again_and_backed_up() {
    let sandbox = Sandbox::new();
    let run = sandbox.run_json(&format!("evolve {SMALL_BUDGET} --set generations=1 --out run"));
    let (champion, expected_result) = (sandbox.read("run/champion.yaml"), sandbox.read("run/result.json"));
    let mut result: Value = serde_json::from_str(&expected_result).unwrap();
    assert_eq!(result.as_object_mut().unwrap().remove("esmac_version").unwrap(), env!("CARGO_PKG_VERSION"));
    result["scores"][0]["fitness"] = 987.25.into();
    let (old_result, old_page) = (result.to_string(), "<footer>Written by esmac 0.2.0.</footer>");
    sandbox.write("run/result.json", &old_result);
    sandbox.write("run/report.html", old_page);

    for _ in 0..2 {
        sandbox.run_checked("report run");
    }
    let page = sandbox.read("run/report.html");
    assert!(page.contains("from another version") && !page.contains("987.25"));
    assert_eq!(sandbox.read("run/result.json"), old_result);
    assert_eq!(sandbox.list_files("run/backups"), ["1"]);
    assert_eq!(sandbox.read("run/backups/1/report.html"), old_page);

    assert_eq!(sandbox.run_json("evolve --resume run")["scores"], run["scores"]);
    assert_eq!(sandbox.read("run/result.json"), expected_result);
    assert_eq!(sandbox.read("run/backups/2/result.json"), old_result);
    assert_eq!(sandbox.read("run/champion.yaml"), champion);
    assert!(!sandbox.read("run/report.html").contains("from another version"));
}
