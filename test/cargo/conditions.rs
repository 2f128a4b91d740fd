//! The condition parser, on seeded random texts.

use esmac::controller::{Condition, Input, Interface};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::support::build_proptest_config;

const INPUTS: [&str; 6] = ["prox_0", "prox_1", "to_cube_x", "to_cube_y", "to_cube_z", "Never"];
/// There are few levels, so that readings often equal thresholds exactly.
const LEVELS: [f32; 5] = [-1.0, 0.0, 0.25, 0.5, 1.0];

fn build_interface() -> Interface {
    let inputs = INPUTS.map(|name| Input { name: name.to_owned(), low: -1.0, high: 1.0 }).into();
    Interface::new(inputs, vec!["out".to_owned()])
}

/// A condition's text, and its expected value for the generated readings.
type ConditionCase = (String, bool);

/// Each signal with its value, computed independently of the library.
fn compute_signals(readings: &[f32], steps: f32) -> Vec<(&'static str, f32)> {
    let [a, b, x, y, z, _] = readings[..] else { panic!("there are six inputs") };
    let derived = [
        ("max(prox)", a.max(b)),
        ("min( prox )", a.min(b)),
        ("mean (prox)", f32::midpoint(a, b)),
        ("length(to_cube)", (x * x + y * y + z * z).sqrt()),
        ("horizontal(to_cube)", (x * x + y * y).sqrt()),
        ("steps_in_state", steps),
    ];
    INPUTS.into_iter().zip(readings.iter().copied()).chain(derived).collect()
}

fn generate_condition(signals: Vec<(&'static str, f32)>) -> impl Strategy<Value = ConditionCase> {
    let parts = (select(signals), select(&["<", ">", "==", "<=", ">="][..]), select(&LEVELS[..]), " {0,2}");
    let comparison = parts.prop_map(|((name, reading), symbol, level, gap)| {
        let holds = match symbol {
            "<" => reading < level,
            ">" => reading > level,
            "<=" => reading <= level,
            ">=" => reading >= level,
            _ => (reading - level).abs() < 0.005,
        };
        (format!("{name}{gap}{symbol}{gap}{level:e}"), holds)
    });
    let constant = select(vec![("always".to_owned(), true), ("never".to_owned(), false)]);
    // Two levels of `a and b or c and d`, which expand to at most 256 comparisons.
    prop_oneof![5 => comparison, 1 => constant].prop_recursive(2, 16, 4, |inner| {
        vec(vec(inner, 1..=2), 1..=2).prop_map(|any_of| {
            let all = |cases: &Vec<ConditionCase>| {
                cases.iter().map(|case| &*case.0).collect::<Vec<_>>().join(" and ")
            };
            let text = any_of.iter().map(all).collect::<Vec<_>>().join(" OR ");
            (format!("({text})"), any_of.iter().any(|cases| cases.iter().all(|case| case.1)))
        })
    })
}

fn generate_readings_and_condition() -> impl Strategy<Value = (Vec<f32>, f32, ConditionCase)> {
    (vec(select(&LEVELS[..]), INPUTS.len()), select(&[0.0_f32, 1.0][..])).prop_flat_map(
        |(readings, steps)| {
            (Just(readings.clone()), Just(steps), generate_condition(compute_signals(&readings, steps)))
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, ..build_proptest_config() })]

    #[test]
    fn condition_and_its_printed_form_evaluate_correctly(
        (readings, steps, (text, holds)) in generate_readings_and_condition(),
    ) {
        let interface = build_interface();
        let condition = Condition::parse(&text, &interface).unwrap();
        let printed = Condition::parse(&condition.to_text(&interface), &interface).unwrap();
        prop_assert_eq!(condition.evaluate(&readings, steps, true), holds);
        prop_assert_eq!(printed.evaluate(&readings, steps, true), holds);
        prop_assert_eq!(printed, condition);
    }

    #[test]
    fn finite_thresholds_round_trip_bit_exactly(value in any::<f32>()) {
        let interface = build_interface();
        let printed = Condition::parse(&format!("prox_0 > {value:e}"), &interface).unwrap().to_text(&interface);
        let read = Condition::parse(&printed, &interface).unwrap().any_of[0][0].value;
        prop_assert_eq!(read.to_bits(), value.to_bits());
    }

    #[test]
    fn corrupted_condition_parses_or_gives_input_error(
        (_, _, (text, _)) in generate_readings_and_condition(), splice_index: prop::sample::Index,
        dropped_length in 0..6_usize, noise in r"(?s).{0,4}|[()<>=!&|.e-]{0,3}",
    ) {
        let (interface, (before, after)) = (build_interface(), text.split_at(splice_index.index(text.len())));
        for text in [format!("{before}{noise}{}", after.get(dropped_length..).unwrap_or_default()), noise] {
            match Condition::parse(&text, &interface) {
                Ok(condition) => prop_assert_eq!(Condition::parse(&condition.to_text(&interface), &interface).unwrap(), condition),
                Err(error) => prop_assert_eq!(error.get_exit_status(), 2),
            }
        }
    }
}
