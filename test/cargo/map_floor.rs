//! Starts and goals on a map lie where the robot can really be.

use esmac::common::seed::Seed;
use esmac::mobile::world::{Arena, ArenaRequirements, World};
use proptest::prelude::*;

use crate::maps::{encode_pgm, load_map};
use crate::support::{Sandbox, build_proptest_config, get_stderr};

const WALL: u8 = 0;
const UNKNOWN: u8 = 205;
const FREE: u8 = 254;
/// The frame's (0, 0) is at the centre or at the corner of the 20 m square image.
const CENTERED: f32 = -10.0;
const CORNER: f32 = 0.0;

/// `get_shade` takes metres from the image's centre.
fn render_map(get_shade: impl Fn(f32, f32) -> u8) -> Vec<u8> {
    encode_pgm(400, 400, |x, y| get_shade((x as f32 - 199.5) * 0.05, (y as f32 - 199.5) * 0.05))
}

/// As Nav2's map saver writes them.
fn format_keys(origin: f32) -> String {
    format!(
        "resolution: 0.05\norigin: [{origin}, {origin}, 0]\nnegate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.25\n"
    )
}

/// A square room at the origin.
fn get_room_shade(x: f32, y: f32, half_side: f32) -> Option<u8> {
    let distance = x.abs().max(y.abs());
    (distance < half_side + 0.1).then_some(if distance < half_side { FREE } else { WALL })
}

/// The starts and goals of 200 episodes, in metres from the image's centre.
fn sample_positions(world: World, origin: f32) -> Vec<[f32; 2]> {
    let requirements = ArenaRequirements {
        robot_radius: 0.1,
        sensor_range: 1.0,
        light_count: 1,
        needs_path: true,
        first_zone: None,
    };
    let arena = Arena::new(world, requirements).unwrap();
    let scenes = (0..200).map(|seed| arena.sample_scene(Seed(seed)).unwrap());
    let positions = scenes.flat_map(|scene| [scene.start.at, scene.lights[0].at]);
    positions.map(|position| position.map(|coordinate| coordinate - origin - 10.0)).collect()
}

fn compute_fraction(image: &[u8], origin: f32, keys: &str, predicate: impl Fn(f32, f32) -> bool) -> f32 {
    let positions = sample_positions(load_map(image, &(format_keys(origin) + keys)), origin);
    positions.iter().filter(|&&[x, y]| predicate(x, y)).count() as f32 / positions.len() as f32
}

#[test]
fn episodes_stay_inside_a_room_whatever_surrounds_it() {
    let is_inside = |x: f32, y: f32| x.abs().max(y.abs()) < 2.5;
    for (outside, origin) in
        [UNKNOWN, 204, 216, FREE].into_iter().flat_map(|shade| [(shade, CENTERED), (shade, CORNER)])
    {
        let closed = render_map(|x, y| get_room_shade(x, y, 2.5).unwrap_or(outside));
        assert_eq!(compute_fraction(&closed, origin, "", is_inside), 1.0, "{outside} {origin}");
        let with_door = render_map(|x, y| {
            if (2.5..2.6).contains(&x) && y.abs() < 0.45 {
                FREE
            } else {
                get_room_shade(x, y, 2.5).unwrap_or(outside)
            }
        });
        let is_within_walls = |x: f32, y: f32| x.abs().max(y.abs()) < 2.65;
        assert_eq!(compute_fraction(&with_door, origin, "", is_within_walls), 1.0, "{outside} {origin}");
        assert!(compute_fraction(&with_door, origin, "", |x, _| x > 1.5) > 0.1);
    }
}

#[test]
fn unknown_gray_is_solid_in_every_mode_unless_it_is_the_floor() {
    let image =
        render_map(|x, y| if x.hypot(y) < 1.0 { UNKNOWN } else { get_room_shade(x, y, 2.5).unwrap_or(WALL) });
    let is_grey = |x: f32, y: f32| x.hypot(y) < 1.0;
    assert_eq!(compute_fraction(&image, CENTERED, "", is_grey), 0.0);
    assert_eq!(compute_fraction(&image, CENTERED, "mode: scale", is_grey), 0.0);
    assert!(compute_fraction(&image, CENTERED, "grey_is_free: true", is_grey) > 0.05);
    let grey_floor = render_map(|x, y| get_room_shade(x, y, 2.5).unwrap_or(WALL).min(UNKNOWN));
    assert!(compute_fraction(&grey_floor, CENTERED, "", is_grey) > 0.05);
}

#[test]
fn lidar_fan_through_a_door_is_not_floor() {
    let image = render_map(|x, y| {
        let is_in_fan = (2.0..9.0).contains(&x) && y.abs() < 0.45 + 0.5 * (x - 2.1).max(0.0);
        if is_in_fan { FREE } else { get_room_shade(x, y, 2.0).unwrap_or(UNKNOWN) }
    });
    let is_outside = |x: f32, _| x > 2.2;
    assert_eq!(compute_fraction(&image, CENTERED, "", is_outside), 0.0);
    assert_eq!(compute_fraction(&image, CENTERED, "start: {at: [1, 1]}", is_outside), 0.0);
    assert!(compute_fraction(&image, CENTERED, "floor: [[6, 0]]", is_outside) > 0.4);
}

#[test]
fn episodes_stay_on_a_track_whose_infield_and_outside_are_free() {
    let image = render_map(|x, y| {
        if [6.0, 8.0].iter().any(|radius| (x.hypot(y) - radius).abs() < 0.06) { WALL } else { FREE }
    });
    // The frame's (0, 0) is in the infield, on the track, outside, and at the corner.
    for origin in [CENTERED, -5.0, -1.0, CORNER] {
        assert_eq!(
            compute_fraction(&image, origin, "", |x, y| (6.0..8.0).contains(&x.hypot(y))),
            1.0,
            "{origin}"
        );
    }
}

fn render_framed_map(frame_width: f32, get_shade: impl Fn(f32, f32) -> Option<u8>) -> Vec<u8> {
    render_map(
        |x, y| if x.abs().max(y.abs()) > 10.0 - frame_width { WALL } else { get_shade(x, y).unwrap_or(FREE) },
    )
}

#[test]
fn margin_between_a_frame_and_a_building_is_not_floor() {
    for (frame_width, half_side, origin) in [(0.05, 9.3, CORNER), (0.15, 6.0, CORNER), (0.05, 8.0, -1.0)] {
        let image = render_framed_map(frame_width, |x, y| get_room_shade(x, y, half_side));
        assert_eq!(compute_fraction(&image, origin, "", |x, y| x.abs().max(y.abs()) < half_side), 1.0);
    }
    let track = render_framed_map(0.05, |x, y| {
        [6.0, 8.0].iter().any(|radius| (x.hypot(y) - radius).abs() < 0.06).then_some(WALL)
    });
    assert_eq!(compute_fraction(&track, CENTERED, "", |x, y| (6.0..8.0).contains(&x.hypot(y))), 1.0);
}

#[test]
fn room_whose_walls_are_the_images_edge_is_floor() {
    let is_outside_closet = |x: f32, y: f32| x.abs().max(y.abs()) > 3.0;
    let empty = render_framed_map(0.05, |_, _| None);
    assert!(compute_fraction(&empty, CORNER, "", is_outside_closet) > 0.8);
    let with_closet = render_framed_map(0.05, |x, y| get_room_shade(x, y, 3.0));
    assert_eq!(compute_fraction(&with_closet, CORNER, "", is_outside_closet), 1.0);
    let get_shelf_shade =
        |x: f32, y: f32| get_room_shade(x.rem_euclid(5.0) - 2.5, y.rem_euclid(5.0) - 2.5, 1.5);
    let with_shelves = render_framed_map(0.05, get_shelf_shade);
    assert_eq!(compute_fraction(&with_shelves, CORNER, "", |x, y| get_shelf_shade(x, y).is_none()), 1.0);
}

#[test]
fn entire_open_field_is_floor() {
    let image = render_map(|x, y| {
        let is_post = x.rem_euclid(4.0) < 0.4 && y.rem_euclid(4.0) < 0.4;
        get_room_shade(x - 2.0, y - 2.0, 1.0).unwrap_or(if is_post { WALL } else { FREE })
    });
    assert!(compute_fraction(&image, CORNER, "", |x, y| x.abs().max(y.abs()) > 7.0) > 0.3);
}

fn render_two_rooms() -> Vec<u8> {
    render_map(|x, y| get_room_shade(x, y, 1.5).or(get_room_shade(x - 6.0, y, 2.5)).unwrap_or(UNKNOWN))
}

#[test]
fn room_is_selected_by_floor_then_by_given_positions_then_by_the_origin_then_by_area() {
    let compute_large_room_fraction =
        |origin, keys| compute_fraction(&render_two_rooms(), origin, keys, |x, _| x > 3.0);
    assert_eq!(compute_large_room_fraction(CORNER, ""), 1.0);
    assert_eq!(compute_large_room_fraction(CENTERED, ""), 0.0);
    assert_eq!(compute_large_room_fraction(CENTERED, "start: {at: [6, 0]}"), 1.0);
    assert_eq!(compute_large_room_fraction(CENTERED, "lights: [{at: [6, 0]}]"), 1.0);
    assert_eq!(compute_large_room_fraction(CENTERED, "floor: [[6, 0]]"), 1.0);
    for keys in ["floor: all", "floor: [[0, 0], [6, 0]]"] {
        assert!((0.6..0.95).contains(&compute_large_room_fraction(CENTERED, keys)), "{keys}");
    }
}

#[test]
fn log_gives_the_floor_area_and_the_key_that_selects_an_unused_room() {
    let sandbox = Sandbox::new();
    sandbox.write("rooms.pgm", render_two_rooms());
    let command = "evaluate seek-and-avoid --episodes 1 --robot turtlebot3-burger --world rooms.yaml";
    let write_map = |keys: &str| {
        sandbox.write("rooms.yaml", format!("image: rooms.pgm\n{}{keys}", format_keys(CENTERED)))
    };
    write_map("");
    let log = get_stderr(&sandbox.run(command));
    for expected in ["grey 205", "use 7.3 m² of floor", "22.1 m² is not connected"] {
        assert!(log.contains(expected), "{log}");
    }
    write_map(log.split('`').find(|code| code.starts_with("floor: [[")).unwrap());
    assert!(get_stderr(&sandbox.run(command)).contains("use 22.1 m² of floor"));
    write_map("floor: [[0, 5]]");
    sandbox.assert_input_error(command, &["rooms.yaml", "floor", "[0, 5]"]);
    sandbox.write("rooms.yaml", "floor: all\nlights: [{at: [1, 1]}]");
    sandbox.assert_input_error(command, &["`floor` needs a `map`"]);
}

#[test]
fn start_in_a_wall_is_rejected_without_a_floor_summary() {
    let sandbox = Sandbox::new();
    sandbox.write("rooms.pgm", render_two_rooms());
    sandbox
        .write("rooms.yaml", format!("image: rooms.pgm\n{}start: {{at: [1.55, 0]}}", format_keys(CENTERED)));
    let log = get_stderr(&sandbox.run("evaluate seek-and-avoid --world rooms.yaml"));
    assert!(log.contains("not in the map's free space") && !log.contains("of floor"), "{log}");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, ..build_proptest_config() })]

    #[test]
    fn episodes_stay_inside_a_rotated_room_with_an_open_door(
        half_side in 1.5_f32..6.0,
        angle in 0.0_f32..6.3,
        door_half_width in 0.2_f32..0.5,
        outside in prop::sample::select(vec![UNKNOWN, FREE]),
        origin in prop::sample::select(vec![CENTERED, CORNER]),
    ) {
        let rotate = |x: f32, y: f32| (x * angle.cos() + y * angle.sin(), y * angle.cos() - x * angle.sin());
        let image = render_map(|x, y| {
            let (x, y) = rotate(x, y);
            let is_in_fan = x > 0.0 && y.abs() < door_half_width + 0.3 * (x - half_side).max(0.0);
            if is_in_fan { FREE } else { get_room_shade(x, y, half_side).unwrap_or(outside) }
        });
        // The doorway counts as inside.
        let is_inside = |x, y| {
            let (x, y) = rotate(x, y);
            x.abs().max(y.abs()) < half_side + 0.3
        };
        prop_assert_eq!(compute_fraction(&image, origin, "", is_inside), 1.0);
    }
}
