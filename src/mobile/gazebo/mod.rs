//! A wheeled robot in Gazebo.

#[cfg(feature = "gazebo")]
pub(super) mod driver;
mod scenery;
pub mod sdf;

use serde::{Deserialize, Serialize};

use self::scenery::SceneryLoader;
use self::sdf::PHYSICS;
use super::robot::scan::Beam;
use super::robot::trajectory::{MotionCurve, MotionSegment};
use super::robot::{
    Body, Drive, Pose, Ring, Robot, Twist, WheeledReadings, WheeledSimulation, Wheels, ramp_speed,
};
use super::world::{Arena, ArenaRequirements, Layout, Scene, Start, World, WorldSource};
use crate::common::seed::Seed;
use crate::common::{ErrorContext, Result};
use crate::episode::{Delay, Simulation};
use crate::gazebo::{Child, Model, Transform};
use crate::lanes::Vec2;

/// A ray that began on the rim could hit the robot's own body.
const RAY_GAP: f32 = 0.001;

const DRIVER_NAME: &str = "wheeled";

#[derive(Serialize, Deserialize)]
pub struct WheeledReport {
    /// The x, y and yaw after each physics step.
    pub poses: Vec<[f32; 3]>,
    /// The index of the first physics step with a contact.
    pub contact_index: Option<usize>,
    /// For each ray, the fraction of its length at which it hit an obstacle.
    pub hit_fractions: Vec<Option<f32>>,
}

/// One episode in the Gazebo server of a child process.
pub struct GazeboWheeled<'a> {
    child: &'a mut Child,
    scene: &'a Scene,
    scenery: SceneryLoader,
    /// Gazebo has no light sensor, so the occlusion of lights is computed from the pose that Gazebo reports.
    layout: Layout<f32>,
    body: Body,
    ring: Ring,
    /// Each beam's angle, and the range at which its ray starts.
    beams: Vec<(f32, f32)>,
    delay: Delay<f32>,
    /// `None` if only the tyres' traction limits the acceleration.
    ramped_speeds: Option<[f32; 2]>,
    /// The total duration of the control steps so far, minus the total duration of the physics steps.
    time_remainder: f32,
    readings: WheeledReadings<f32>,
}

impl<'a> GazeboWheeled<'a> {
    pub fn new(child: &'a mut Child, robot: &Robot, body: Body, scene: &'a Scene) -> Result<Self> {
        let (ring, scenes) = (Ring::new(robot), std::slice::from_ref(scene));
        let lidar = Ring::new(&robot.with_raw_beams());
        let compute_direction = |angle: f32| Vec2::from_angle(angle + body.misalignment);
        let build_beam = |index: usize| {
            let angle = lidar.compute_angle(index as f32);
            (angle, Ring::compute_rim_range(body.radius, body.mount, compute_direction(angle)) + RAY_GAP)
        };
        let beams: Vec<(f32, f32)> = (0..lidar.rim_ranges.len()).map(build_beam).collect();
        let build_ray = |&(angle, start): &(f32, f32)| {
            let compute_point = |range: f32| body.mount + compute_direction(angle) * range;
            [compute_point(start), compute_point(ring.no_hit_range)]
                .map(|Vec2 { x, y }| [x, y, sdf::RAY_HEIGHT])
        };
        let rays: Vec<_> = beams.iter().map(build_ray).collect();

        let sensor_range = robot.compute_sensor_range() + body.max_speed * body.period;
        let mut scenery = SceneryLoader::new(scene.clone(), sensor_range, child.has_window());
        let models = scenery.load_next_chunk(scene.start.at.into()).into_iter();
        let at_origin = Model::new(&sdf::format_robot(&Start { at: [0.0; 2], yaw: 0.0 }, &body));
        let models = models
            .chain([Model {
                pose: Transform::from_planar_pose(scene.start.at, scene.start.yaw),
                ..at_origin
            }])
            .collect();
        let mut simulation = Self {
            child,
            scene,
            scenery,
            layout: Layout::new(0.0, scenes),
            delay: Delay::for_wheels(robot, &body),
            ramped_speeds: (robot.drive == Drive::Arcs).then_some([0.0; 2]),
            time_remainder: 0.0,
            readings: WheeledReadings::from_scenes(0.0, scenes, ring.rim_ranges.len()),
            body,
            ring,
            beams,
        };
        simulation.child.begin_episode(PHYSICS, DRIVER_NAME, models, &rays)?;
        simulation.take_step(Vec::new(), &[[0.0; 2]])?;
        Ok(simulation)
    }

    /// Moves the readings through the `poses` of the physics steps, as far as the first contact. Gazebo tests
    /// for contacts only at the start of each physics step, so the motions in between are swept as well.
    fn follow_poses(&mut self, poses: &[[f32; 3]], contact_index: Option<usize>) {
        let WheeledReadings { pose, collided, trajectory, .. } = &mut self.readings;
        let distances = poses.iter().map(|&[x, y, _]| (Vec2 { x, y } - pose.position).length());
        trajectory.begin_step(pose.position, distances.fold(0.0, f32::max));
        for (index, &[x, y, yaw]) in poses.iter().enumerate() {
            let (start, end) = (pose.position, Vec2 { x, y });
            let curve = MotionCurve::new(*trajectory.push_motion(MotionSegment::Line([start, end])));
            let reported_contact = (contact_index == Some(index)).then_some(1.0);
            let contact = curve.find_contact(self.scene, self.body.radius).or(reported_contact);
            *pose = Pose::new(contact.map_or(end, |fraction| start + (end - start) * fraction), yaw);
            *collided = contact.is_some();
            if let Some(fraction) = contact {
                trajectory.contact_time = index as f32 + fraction;
                break;
            }
        }
    }

    fn take_step(&mut self, models: Vec<Model>, wheel_speeds: &[[f32; 2]]) -> Result<()> {
        let WheeledReport { poses, contact_index, hit_fractions: hits } =
            self.child.take_step(models, &wheel_speeds)?;
        self.follow_poses(&poses, contact_index);
        let (position, no_hit_range, readings) =
            (self.readings.pose.position, self.ring.no_hit_range, &mut self.readings);
        let build_beam = |(&(angle, start), hit): (&(f32, f32), Option<f32>)| Beam {
            origin: self.ring.mount,
            angle,
            range: hit.map_or(no_hit_range, |fraction| start + fraction * (no_hit_range - start)),
            is_too_close: false,
        };
        self.ring.bin_beams(self.beams.iter().zip(hits).map(build_beam), &mut readings.ranges);
        self.body.limit_ranges(&mut readings.ranges, no_hit_range);
        readings.gap_squared = self.layout.move_to(position, true);
        readings.update_occlusion(&self.layout, true);
        Ok(())
    }
}

impl Simulation<f32> for GazeboWheeled<'_> {
    type Readings = WheeledReadings<f32>;

    fn readings(&self) -> &Self::Readings {
        &self.readings
    }

    fn advance(&mut self, outputs: &[f32], live: bool) -> Result<()> {
        self.drive(Wheels::new(&self.body).compute_command(outputs), live)
    }
}

impl WheeledSimulation<f32> for GazeboWheeled<'_> {
    fn drive(&mut self, command: Twist, _live: bool) -> Result<()> {
        let targets = Wheels::new(&self.body).compute_speeds(self.delay.delay_twist(command));
        let step_count = ((self.time_remainder + self.body.period) / PHYSICS.time_step).round().max(1.0);
        self.time_remainder += self.body.period - step_count * PHYSICS.time_step;
        let compute_next_speeds = |_| match &mut self.ramped_speeds {
            Some(speeds) => [0, 1].map(|wheel| {
                ramp_speed(&mut speeds[wheel], targets[wheel], self.body.max_acceleration, PHYSICS.time_step)
            }),
            None => targets,
        };
        let wheel_speeds: Vec<_> = (0..step_count as usize).map(compute_next_speeds).collect();
        let models = self.scenery.load_next_chunk(self.readings.pose.position).into_iter().collect();
        self.take_step(models, &wheel_speeds)
    }
}

/// One sample of a world with the `robot` at its start, as an SDF file that `gz sim` opens.
pub fn export_world(source: &WorldSource, robot: &Robot, seed: Seed) -> Result<String> {
    let body = robot.build_nominal_body();
    let build_arena = |world: World| {
        let requirements = ArenaRequirements {
            robot_radius: body.radius,
            light_count: world.lights.len(),
            ..ArenaRequirements::default()
        };
        Arena::new(world, requirements)
    };
    let arena = source.load("".as_ref(), build_arena).add_context("SDF export needs a world")?;
    Ok(sdf::format_standalone_world(&arena.sample_scene(seed)?, &body))
}
