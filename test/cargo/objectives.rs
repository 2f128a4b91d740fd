//! NSGA-II as a run's selection, and its Pareto front.

use crate::support::{SMALL_BUDGET, Sandbox};

/// Each row's file and its first two values.
fn read_front(sandbox: &Sandbox, run: &str) -> Vec<(String, [f64; 2])> {
    let row = |line: &str| {
        let cells: Vec<&str> = line.split(',').collect();
        (cells[0].to_owned(), [1, 2].map(|column| cells[column].parse().unwrap()))
    };
    sandbox.read(&format!("{run}/front.csv")).lines().skip(1).map(row).collect()
}

#[test]
fn front_trades_guidance_for_size_and_its_files_can_be_evaluated() {
    let sandbox = Sandbox::new();
    for method in ["adaptive", "esmac", "esp"] {
        let settings = format!("--set method={method} --set selection=nsga2 --set generations=40");
        sandbox
            .run_checked(&format!("evolve {} {settings} --out {method}", SMALL_BUDGET.replace("=12", "=30")));
        assert!(sandbox.read(&format!("{method}/front.csv")).starts_with("controller,guidance,size,"));
        let front = read_front(&sandbox, method);
        assert!(
            front.len() > 1 && sandbox.list_files(&format!("{method}/front")).len() == front.len(),
            "{method}"
        );
        assert!(front.is_sorted_by(|(_, a), (_, b)| a[0] > b[0] && a[1] > b[1]), "{front:?}");
        sandbox.run_checked(&format!("evaluate {method}/{} --episodes 1", front[front.len() - 1].0));
        assert_eq!(sandbox.read(&format!("{method}/front.svg")).matches("<circle").count(), front.len() + 1);
    }
}

#[test]
fn objectives_of_grab_and_insert_are_the_two_halves_of_its_score() {
    let sandbox = Sandbox::new();
    sandbox
        .run_checked(&format!("evolve grab-and-insert-front {SMALL_BUDGET} --set generations=3 --out run"));
    assert!(sandbox.read("run/front.csv").starts_with("controller,grab_score,insert_score,"));
    let result = sandbox.run_json("evaluate run/front/1.yaml");
    let [grab, insert, score] =
        ["grab_score", "insert_score", "fitness"].map(|key| result[key].as_f64().unwrap());
    assert!((grab.midpoint(insert) - score).abs() < 1e-4);
}

#[test]
fn negated_measure_is_minimized_and_resume_removes_stale_front_files() {
    let sandbox = Sandbox::new();
    let objectives = "--set selection=nsga2 --set 'objectives=[-final_distance_m, size]'";
    sandbox.run_checked(&format!(
        "evolve {SMALL_BUDGET} --set method=adaptive {objectives} --set generations=9 --out run"
    ));
    // As if the front had been larger. A file that front.csv does not list is the user's, and stays.
    let table = sandbox.read("run/front.csv");
    let (_, values) = table.lines().last().unwrap().split_once(',').unwrap();
    let numbers = read_front(&sandbox, "run").len() + 1..40;
    let rows: String = numbers.clone().map(|number| format!("front/{number}.yaml,{values}\n")).collect();
    sandbox.write("run/front.csv", &(table + &rows));
    numbers.for_each(|number| sandbox.write(&format!("run/front/{number}.yaml"), ""));
    sandbox.run_checked("evolve --resume run --set generations=30");
    let front = read_front(&sandbox, "run");
    assert!(front.len() > 1 && front.is_sorted_by(|(_, a), (_, b)| a[0] < b[0] && a[1] > b[1]), "{front:?}");
    assert_eq!(sandbox.list_files("run/front").len(), front.len());
}

#[test]
fn invalid_objectives_are_rejected() {
    let sandbox = Sandbox::new();
    sandbox.assert_input_error("evolve --set 'objectives=[score, size]'", &["needs `selection: nsga2`"]);
    for (change, expected_text) in [
        ("objectives=[score, sise]", "Did you mean `size`"),
        ("objectives=[score]", "the number of `objectives` is 1"),
        ("method=neat", "`neat`"),
    ] {
        sandbox.assert_input_error(
            &format!("evolve --set selection=nsga2 --set '{change}'"),
            &["phototaxis", expected_text],
        );
    }
}
