//! Nav2 maps: how they are read, and that a map is the same world as its cells written as boxes.

use std::io::Cursor;
use std::path::Path;

use esmac::common::seed::Seed;
use esmac::common::{Source, yaml};
use esmac::episode::{Coordinate, Quantity};
use esmac::evaluate::{Evaluator, Job};
use esmac::lanes::InstructionSet;
use esmac::mobile::world::{Grid, Obstacle, Shape, World, WorldSource};
use esmac::run::ControllerFile;
use image::{ImageFormat, Rgba, RgbaImage};
use rand::RngExt;

use crate::support::{
    SMALL_BUDGET, Sandbox, build_series, create_evaluator, format_constant_controller, get_stderr,
    load_robot, parse_task, parse_world, run_episodes,
};

pub const MAP_KEYS: &str =
    "resolution: 0.05\norigin: [-1, 2, 0]\nnegate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.196\n";

/// `get_shade` takes x and y in pixels from the lower left corner.
pub fn encode_pgm(width: usize, height: usize, get_shade: impl Fn(usize, usize) -> u8) -> Vec<u8> {
    let mut bytes = format!("P5\n# a comment\n{width} {height}\n255\n").into_bytes();
    bytes.extend(
        (0..height).rev().flat_map(|y| (0..width).map(move |x| (x, y))).map(|(x, y)| get_shade(x, y)),
    );
    bytes
}

/// Two rooms with a door, a closed cupboard, a diagonal wall, unknown space and specks.
pub fn render_office() -> Vec<u8> {
    let mut generator = Seed(3).generator();
    let specks: Vec<(usize, usize)> =
        (0..25).map(|_| (generator.random_range(0..140), generator.random_range(0..90))).collect();
    encode_pgm(140, 90, |x, y| match (x, y) {
        (70, 0..55 | 70..) | (100..=130, 5 | 30) | (100 | 130, 5..=30) => 0,
        (15..45, _) if y == x + 10 || y == x + 11 => 0,
        (90..105, 60..72) => 205,
        _ if specks.contains(&(x, y)) => 0,
        _ => 254,
    })
}

pub fn load_map(image: &[u8], keys: &str) -> World {
    let sandbox = Sandbox::new();
    sandbox.write("picture.pgm", image);
    sandbox.write("map.yaml", format!("image: picture.pgm\n{keys}"));
    WorldSource::Named(sandbox.path("map.yaml").display().to_string()).load(Path::new(""), Ok).unwrap()
}

pub fn build_grid(world: &World) -> Grid {
    let Some(Source::Inline(map)) = &world.map else { panic!("the map is not embedded") };
    map.build_grid().unwrap()
}

/// Only an embedded map applies the yaw of its origin.
fn load_rotated_office(yaw: f64) -> World {
    let mut world = load_map(&render_office(), MAP_KEYS);
    let Some(Source::Inline(map)) = &mut world.map else { panic!("the map is not embedded") };
    map.origin[2] = yaw;
    world
}

fn read_free_cells(image: &[u8], changes: &[(&str, &str)]) -> Vec<u8> {
    let keys = changes.iter().fold(MAP_KEYS.to_owned(), |keys, (old, new)| keys.replace(old, new));
    build_grid(&load_map(image, &keys)).free.into_iter().map(u8::from).collect()
}

#[test]
fn thresholds_modes_and_negate_follow_nav2() {
    let shades = encode_pgm(6, 1, |x, _| [0, 60, 100, 205, 206, 255][x]);
    assert_eq!(read_free_cells(&shades, &[]), [0, 0, 0, 0, 1, 1]);
    assert_eq!(read_free_cells(&shades, &[("0.196", "0.25")]), [0, 0, 0, 1, 1, 1]);
    assert_eq!(read_free_cells(&shades, &[("negate: 0", "negate: 1")]), [1, 0, 0, 0, 0, 0]);
    assert_eq!(read_free_cells(&shades, &[("negate: 0", "negate: true\nsaved_by: me")]), [1, 0, 0, 0, 0, 0]);
    assert_eq!(read_free_cells(&shades, &[("negate", "mode: Scale\nnegate")]), [0, 0, 1, 1, 1, 1]);
    assert_eq!(read_free_cells(&shades, &[("negate", "mode: raw\nnegate")]), [1, 1, 0, 0, 0, 0]);
}

#[test]
fn ascii_16_bit_and_png_images_load_and_transparency_is_unknown() {
    assert_eq!(read_free_cells(b"P2\n2 2\n15\n0 15\n15 15\n", &[]), [1, 1, 0, 1]);
    assert_eq!(read_free_cells(b"P5\n2 1\n65535\n\x00\xff\xff\x00", &[]), [0, 1]);
    let pixels = [[255; 4], [255, 255, 255, 128], [0, 0, 0, 255], [250, 255, 240, 255]];
    let mut png = Cursor::new(Vec::new());
    RgbaImage::from_fn(4, 1, |x, _| Rgba(pixels[x as usize])).write_to(&mut png, ImageFormat::Png).unwrap();
    assert_eq!(read_free_cells(png.get_ref(), &[]), [1, 0, 0, 1]);
}

#[test]
fn colors_are_converted_to_gray_with_rec_601_weights() {
    // Cyan is 179, and gold is 202. Rec. 709 gives 201 and 207, which are free at these thresholds.
    let pixels = [[0, 255, 255, 255], [255, 214, 0, 255], [255, 255, 0, 255], [0, 255, 0, 255]];
    let mut png = Cursor::new(Vec::new());
    RgbaImage::from_fn(4, 1, |x, _| Rgba(pixels[x as usize])).write_to(&mut png, ImageFormat::Png).unwrap();
    assert_eq!(read_free_cells(png.get_ref(), &[("0.196", "0.25")]), [0, 1, 1, 0]);
    assert_eq!(read_free_cells(png.get_ref(), &[]), [0, 0, 1, 0]);
}

#[test]
fn yaw_of_an_origin_is_ignored_as_in_amcl() {
    let expected = load_map(&render_office(), MAP_KEYS);
    for yaw in ["0.7", "-3.14", "-nan", "nan", ".nan"] {
        assert_eq!(
            load_map(&render_office(), &MAP_KEYS.replace("2, 0]", &format!("2, {yaw}]"))),
            expected,
            "{yaw}"
        );
    }
}

#[test]
fn image_is_found_in_the_home_directory_and_beside_a_moved_map() {
    let sandbox = Sandbox::new();
    sandbox.write("maps/lab.pgm", render_office());
    sandbox.write("home/other.pgm", render_office());
    let evaluate = |file: &str, text: String| {
        sandbox.write(file, text);
        let mut command =
            sandbox.build_command(&format!("evaluate seek-and-avoid --episodes 4 --world {file}"));
        let output = command.env("HOME", sandbox.path("home")).output().unwrap();
        assert!(output.status.success(), "{}", get_stderr(&output));
        output.stdout
    };
    let expected = evaluate("maps/lab.yaml", format!("image: lab.pgm\n{MAP_KEYS}"));
    for image in
        ["~/other.pgm", "/home/someone/lab.pgm", "maps/lab.pgm", r"C:\maps\lab.pgm", "package://a/lab.pgm"]
    {
        assert_eq!(evaluate("maps/lab.yaml", format!("image: {image}\n{MAP_KEYS}")), expected, "{image}");
    }
}

#[test]
fn world_keys_in_map_file_are_used_or_rejected() {
    let keys = "start: {at: [0, 3]}\nlights: [{at: [1, 4]}]\nobstacles: [{box: [1, 1], at: [4, 4]}]\n\
                spacing: {path_to_goal: [1, 2]}\nfloor: all\nname: lab\n";
    let expected = World { map: load_map(&render_office(), MAP_KEYS).map, ..parse_world(keys) };
    assert_eq!(load_map(&render_office(), &format!("{MAP_KEYS}{keys}")), expected);

    let sandbox = Sandbox::new();
    sandbox.write("lab.pgm", render_office());
    sandbox.write("world.yaml", "map: lab.yaml");
    for (file, key, expected) in [
        ("world.yaml", "start: {at: [0, 3]}", "`start` belongs to the world"),
        ("lab.yaml", "start: [0, 3]", "start: "),
        ("lab.yaml", "obstacle: []", "Did you mean `obstacles`?"),
        ("lab.yaml", "Mode: raw", "Did you mean `mode`?"),
        ("lab.yaml", "zones: []", "move it to the experiment"),
    ] {
        sandbox.write("lab.yaml", format!("image: lab.pgm\n{MAP_KEYS}{key}"));
        sandbox
            .assert_input_error(&format!("evaluate seek-and-avoid --world {file}"), &["lab.yaml", expected]);
    }
}

#[test]
fn keys_of_other_tools_in_a_map_file_are_ignored() {
    let (sandbox, expected) = (Sandbox::new(), load_map(&render_office(), MAP_KEYS));
    sandbox.write("lab.pgm", render_office());
    sandbox.write("world.yaml", "map: lab.yaml");
    for key in [
        "floor: 2",
        "floor: ground",
        "floor_id: 2",
        "description:",
        "metadata: {author: }",
        "robot: tb3",
        "model: x",
        "zones: [kitchen]",
    ] {
        sandbox.write("lab.yaml", format!("image: lab.pgm\n{MAP_KEYS}{key}"));
        for name in ["lab.yaml", "world.yaml"] {
            let source = WorldSource::Named(sandbox.path(name).display().to_string());
            let actual = source.load(Path::new(""), Ok).unwrap();
            assert_eq!(World { name: expected.name.clone(), ..actual }, expected, "{name}: {key}");
        }
    }
}

#[test]
fn large_speckled_map_is_embedded_without_loss() {
    let mut generator = Seed(5).generator();
    let specks: Vec<bool> = (0..4000 * 4000).map(|_| generator.random_bool(0.03)).collect();
    let world =
        load_map(&encode_pgm(4000, 4000, |x, y| if specks[y * 4000 + x] { 0 } else { 254 }), MAP_KEYS);
    assert!(yaml::to_text(&world).len() < 1 << 20);
    assert!(build_grid(&world).free.iter().zip(&specks).all(|(is_free, is_speck)| is_free != is_speck));
}

#[test]
fn map_in_utm_coordinates_gives_the_episodes_of_the_same_map_at_the_origin() {
    let run_at = |[x, y]: [f64; 2]| {
        let keys = format!(
            "{}start: {{at: [{}, {}]}}\nobstacles: [{{cylinder: 0.1, at: [{}, {}]}}]",
            MAP_KEYS.replace("-1, 2", &format!("{}, {}", x - 3.5, y - 2.25)),
            x - 1.03125,
            y + 0.03125,
            x - 0.53125,
            y + 0.0625,
        );
        run_episodes(
            "go-to-goal",
            "turtlebot3-burger",
            load_map(&render_office(), &keys),
            &format_constant_controller(2.0, 2.1),
            16,
        )
    };
    let expected = run_at([0.0; 2]);
    assert!(expected.iter().all(|outcome| outcome.count_steps() > 5));
    assert!(run_at([500_000.0, 4_649_776.0]) == expected);
}

#[test]
fn zones_and_traces_are_in_the_frame_of_a_utm_map() {
    let sandbox = Sandbox::new();
    sandbox.write("field.pgm", encode_pgm(100, 100, |_, _| 254));
    let keys = MAP_KEYS.replace("-1, 2", "500000.2, 4649776.3");
    sandbox.write("field.yaml", format!("image: field.pgm\n{keys}start: {{at: [500001.01, 4649778.13]}}"));
    let write_controller = |zone: &str| {
        let task = format!("{{composed: {{zones: [{{at: {zone}, radius: 0.02}}], score: {{zones: 1}}}}}}");
        let setup =
            format!("task: {task}\nrobot: {{radius: 0.1, axle: 0.16, max_speed: 0.2}}\nworlds: field.yaml");
        sandbox.write("straight.yaml", format!("{setup}\n{}", format_constant_controller(1.0, 1.0)));
    };
    // As an `f32`, this y would be 4649778, which the robot misses.
    write_controller("[500002.1, 4649778.13]");
    assert_eq!(
        sandbox.run_json("evaluate straight.yaml --episodes 1 --trace trace.csv")["success_rate"],
        1.0
    );
    let trace = sandbox.read("trace.csv");
    let position: Vec<f64> =
        trace.lines().last().unwrap().split(',').skip(3).take(2).map(|cell| cell.parse().unwrap()).collect();
    assert!(
        (position[0] - 500_002.1).abs() < 0.05 && (position[1] - 4_649_778.13).abs() < 1e-3,
        "{position:?}"
    );
    write_controller("[2, 2]");
    sandbox.assert_input_error("evaluate straight.yaml", &["zones[0]", "x is 2, but must be from 499003"]);
}

/// Returns a box for every occupied cell, and for a border of cells around the map.
fn convert_cells_to_boxes(grid: &Grid) -> Vec<Obstacle<Quantity, Coordinate>> {
    let cells = (-1..=grid.height as isize).flat_map(|y| (-1..=grid.width as isize).map(move |x| (x, y)));
    let cube = |(x, y): (isize, isize)| Obstacle {
        shape: Shape::Box { size: [grid.resolution.into(); 2] },
        position: <[f32; 2]>::from(grid.to_world(x as f32 + 0.5, y as f32 + 0.5)).map(Into::into),
        yaw: grid.yaw.into(),
        height: 0.0.into(),
        clearance: 0.0,
    };
    cells.filter(|&(x, y)| !grid.is_free(x, y)).map(cube).collect()
}

#[test]
fn rotated_map_matches_equivalent_boxes_in_readings_and_collisions() {
    for (yaw, name) in [(0.0, "turtlebot3-burger"), (0.7, "turtlebot3-burger"), (0.0, "footbot")] {
        let map = load_rotated_office(yaw);
        let start = build_grid(&map).to_world(55.0, 45.0);
        let base_world = parse_world(&format!(
            "lights: [{{at: [0, 0]}}]\nstart: {{at: [{}, {}], yaw: {{uniform: [-3, 3]}}}}",
            start.x, start.y
        ));
        let boxes = World { obstacles: convert_cells_to_boxes(&build_grid(&map)), ..base_world.clone() };
        let [on_map, among_boxes] = [World { map: map.map, ..base_world }, boxes]
            .map(|world| run_episodes("phototaxis", name, world, &format_constant_controller(2.0, 2.1), 16));
        let (mut differences, mut readings) = (0, 0);
        for (actual, reference) in on_map.iter().zip(&among_boxes) {
            assert_eq!((actual.count_steps(), actual.verdict.measures[0]), (reference.count_steps(), 1.0));
            let before_the_crash = actual.trace.len() - 30;
            readings +=
                actual.trace.chunks(30).flat_map(|row| &row[4..16]).filter(|&&reading| reading > 0.0).count();
            differences += (0..before_the_crash)
                .filter(|&index| (actual.trace[index] - reference.trace[index]).abs() > 1e-3)
                .count();
        }
        // A ray that grazes a corner may hit in only one of them.
        assert!(readings > 500 && differences <= 2, "{name}: {differences} of {readings}");
    }
}

#[test]
fn maps_and_sampled_robots_are_bit_identical_across_simd_widths_and_batches() {
    let rotated = load_rotated_office(1.0);
    let open = parse_world("obstacles: [{cylinder: 0.3, at: [1, 0.2]}]\nlights: [{at: [2, 0]}]");
    let varied = load_robot(
        "{radius: {uniform: [0.1, 0.15]}, axle: 0.16, max_speed: {uniform: [0.2, 0.9]}, latency: {uniform: [0, 0.3]}, \
          proximity: {rate: {uniform: [4, 10]}, mount: {at: [0.03, 0], yaw: {uniform: [-0.1, 0.1]}}}}",
    );
    for name in [
        "go-to-goal",
        "{composed: {seconds: 20, score: {distance: -1, clearance: 1, smoothness: 1, speed: 1}}}",
    ] {
        let setup = crate::support::build_setup(
            parse_task(name),
            varied.clone(),
            vec![load_map(&render_office(), MAP_KEYS), rotated.clone(), open.clone()],
            0.1,
        )
        .unwrap();
        let controller = ControllerFile::load("seek-and-avoid", Path::new(""))
            .unwrap()
            .build_controller(setup.interface())
            .unwrap();
        let run_episodes = |instruction_set, size: u64| {
            let job = |first: u64| Job { controller: controller.clone(), episodes: first..first + size };
            let mut evaluator = create_evaluator(2);
            (evaluator.instruction_set, evaluator.traced) = (instruction_set, true);
            evaluator
                .evaluate(
                    build_series(&setup),
                    &(0..60).step_by(size as usize).map(job).collect::<Vec<_>>(),
                    &|_| {},
                )
                .unwrap()
                .concat()
        };
        let sets = InstructionSet::list_available();
        let scalar = run_episodes(sets[0], 60);
        assert!(
            sets[1..].iter().all(|&set| run_episodes(set, 60) == scalar && run_episodes(set, 5) == scalar),
            "{name}"
        );
    }
}

#[test]
fn run_embeds_map_and_robot() {
    let sandbox = Sandbox::new();
    sandbox.write("lab/maps/büro.pgm", render_office());
    sandbox.write("lab/maps/büro.yaml", format!("\u{feff}image: büro.pgm\n{MAP_KEYS}").replace('\n', "\r\n"));
    sandbox.write("lab/bot.yaml", "radius: 0.12\naxle: 0.2\nmax_speed: 0.3\nproximity: {sensors: 8}");
    sandbox.write(
        "lab/world.yaml",
        "map: maps/büro.yaml\nobstacles: [{cylinder: 0.1, at: [{uniform: [0, 2]}, 3]}]",
    );
    sandbox.write(
        "lab/run.yaml",
        "task: go-to-goal\nrobot: bot.yaml\nworlds: [world.yaml, maps/büro.yaml, {map: maps/büro.yaml}]",
    );
    let uninterrupted =
        sandbox.run_json(&format!("evolve lab/run.yaml {SMALL_BUDGET} --set generations=8 --out whole"));
    sandbox.run_checked(&format!("evolve lab/run.yaml {SMALL_BUDGET} --set generations=4 --out resumed"));
    std::fs::remove_dir_all(sandbox.path("lab")).unwrap();
    sandbox.run_checked("evolve --resume resumed --set generations=8");
    assert_eq!(sandbox.read("whole/champion.yaml"), sandbox.read("resumed/champion.yaml"));
    sandbox.write("alone.yaml", sandbox.read("whole/champion.yaml"));
    assert_eq!(sandbox.run_json("evaluate alone.yaml --episodes 40")["fitness"], uninterrupted["fitness"]);
}

#[test]
fn invalid_map_error_names_file_and_cause() {
    let sandbox = Sandbox::new();
    sandbox.write("good.pgm", render_office());
    sandbox.write("cut.pgm", &render_office()[..500]);
    sandbox.write("huge.pgm", "P5\n100000 100000\n255\n");
    sandbox.write("black.pgm", encode_pgm(50, 50, |_, _| 0));
    sandbox.write("closet.pgm", encode_pgm(14, 14, |_, _| 254));
    let cases: [(&str, &str, &str, &[&str]); 10] = [
        ("missing.pgm", "", "", &["missing.pgm", "No such file"]),
        ("cut.pgm", "", "", &["cut.pgm"]),
        ("map.yaml", "", "", &["map.yaml"]),
        ("huge.pgm", "", "", &["huge.pgm", "pixels"]),
        ("black.pgm", "", "", &["no free space", "negate"]),
        ("closet.pgm", "", "", &["no path", "1 to 8 m"]),
        ("good.pgm", "0.05", "0", &["`resolution` is 0"]),
        ("good.pgm", "free_thresh: 0.196\n", "", &["free_thresh"]),
        ("good.pgm", "[-1, 2, 0]", "[5e9, 2, 0]", &["`origin`", "5000000000"]),
        ("good.pgm", "negate", "mode: binary\nnegate", &["`binary`", "trinary"]),
    ];
    for (image, old, new, expected_texts) in cases {
        sandbox.write("map.yaml", format!("image: {image}\n{}", MAP_KEYS.replacen(old, new, 1)));
        sandbox.assert_input_error(
            "evolve go-to-goal --set worlds=map.yaml",
            &[&["map.yaml"], expected_texts].concat(),
        );
    }
    sandbox.write("map.yaml", format!("image: good.pgm\n{MAP_KEYS}"));
    sandbox.write("world.yaml", "map: map.yaml\nstart: {at: [2.5, 3]}");
    sandbox.assert_input_error(
        "evolve go-to-goal --set worlds=world.yaml",
        &["world.yaml", "start", "free space"],
    );
}
