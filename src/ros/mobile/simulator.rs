use r2r::geometry_msgs::msg::TwistStamped;
use r2r::visualization_msgs::msg::Marker;

use super::markers::{draw_disc, draw_grid, draw_scene, shift_pose};
use super::topics::SensorPublishers;
use crate::common::Result;
use crate::common::seed::Seed;
use crate::episode::{DomainKeys, InitialConditions, Setup, Task};
use crate::gazebo::Child;
use crate::mobile::builtin::BuiltinWheeled;
use crate::mobile::gazebo::GazeboWheeled;
use crate::mobile::robot::{WheeledSimulation, Wheels};
use crate::mobile::task::MobileTask;
use crate::mobile::world::{Scene, WorldList};
use crate::mobile::{MobileConditions, MobileEnvironment};
use crate::ros::markers::{BASE_FRAME, BLUE, YELLOW, build_marker, build_pose};
use crate::ros::mobile::velocity;
use crate::ros::node::Receiver;
use crate::ros::robot_sim::{SceneDisplay, SimulationControl};

/// Runs one episode after another.
pub async fn run_episodes(
    control: &mut SimulationControl<'_>,
    environment: &MobileEnvironment,
    series: Seed,
    mut gazebo: Option<Child>,
) -> Result<()> {
    // With an input for each beam, the simulators' ranges are the scan.
    let robot = environment.robot.with_raw_beams();
    let keys = DomainKeys::default()
        .with("robot", Some(robot.clone()))
        .with("worlds", Some(WorldList::from_worlds(environment.iter_worlds())));
    let setup = &Setup::new(Task::new(environment.task.clone()), keys, "".as_ref())?;
    let is_stamped = control.node.get_parameters().get_bool("stamped");
    let mut runner = WheeledEpisodeRunner {
        topics: SensorPublishers::new(control.node, &robot, setup.interface())?,
        display: SceneDisplay::new(control.node)?,
        commands: velocity::subscribe(control.node, velocity::ROBOT_TOPIC, is_stamped)?,
    };
    let stop = control.node.get_stop();
    for episode in (0..).take_while(|_| !stop.is_requested()) {
        let conditions = &setup.sample_conditions(series, [episode])?;
        let frame_offset = setup.environment().get_frame_offset(episode);
        let MobileConditions { bodies, scenes } = conditions.get();
        match &mut gazebo {
            Some(child) => {
                let simulation = GazeboWheeled::new(child, &robot, bodies[0], &scenes[0])?;
                runner.run_episode(control, simulation, setup, conditions, frame_offset).await
            }
            None => {
                let simulation = BuiltinWheeled::new(0.0, &robot, bodies, scenes);
                runner.run_episode(control, simulation, setup, conditions, frame_offset).await
            }
        }?;
    }
    Ok(())
}

struct WheeledEpisodeRunner {
    topics: SensorPublishers,
    display: SceneDisplay,
    commands: Receiver<TwistStamped>,
}

impl WheeledEpisodeRunner {
    fn show_scene(
        &mut self,
        task: &MobileTask,
        scene: &Scene,
        frame_offset: [f64; 2],
        radius: f32,
    ) -> Result<()> {
        if let Some(floorplan) = &scene.floorplan {
            let mut map = draw_grid(&floorplan.grid);
            shift_pose(&mut map.info.origin, frame_offset);
            self.display.show_map(&map)?;
        }
        let heading = build_marker(
            "robot",
            BASE_FRAME,
            Marker::ARROW as i32,
            build_pose([0.0; 2], 0.11, 0.0),
            [radius, 0.02, 0.02],
            YELLOW,
        );
        let mut markers = draw_scene(scene, task.get_zones());
        markers.iter_mut().for_each(|marker| shift_pose(&mut marker.pose, frame_offset));
        markers.extend([draw_disc("robot", BASE_FRAME, [0.0; 2], radius, 0.1, BLUE), heading]);
        self.display.show_scene(markers)
    }

    /// An episode begins with the first command. After the episode ends, the robot keeps driving until it
    /// collides or is reset. Like many real robots, it keeps executing its last command.
    async fn run_episode(
        &mut self,
        control: &mut SimulationControl<'_>,
        mut simulation: impl WheeledSimulation<f32>,
        setup: &Setup,
        conditions: &InitialConditions,
        frame_offset: [f64; 2],
    ) -> Result<()> {
        let environment: &MobileEnvironment = setup.downcast().expect("`run` builds it for a wheeled robot");
        let (task, briefing) = (&environment.task, environment.build_briefing(0.0, 0.0, conditions, 0..1));
        let mut referee = task.as_compiled().build_scalar_referee(&briefing);
        let mut inputs = vec![0.0; setup.interface().inputs.len()];
        self.show_scene(task, &briefing.scenes[0], frame_offset, briefing.body.radius)?;
        self.topics.start_episode(task, &briefing.scenes[0], frame_offset);
        referee.observe(simulation.readings(), &mut inputs);
        let (mut latest_command, mut step_count, mut has_ended) = (None, 0, false);
        // Discard the commands that were sent for the previous episode.
        self.commands.drain().for_each(drop);
        loop {
            self.topics.publish_readings(
                control.advance_clock(briefing.body.period)?,
                simulation.readings(),
                &inputs,
                &briefing.body,
            )?;
            let receive_command = || {
                let command = self.commands.try_receive().map(|message| velocity::read_twist(&message.twist));
                latest_command = command.or(latest_command);
                self.display.show_state().map(|()| command.is_some())
            };
            if !control.wait_for_tick(true, receive_command).await? {
                return Ok(());
            }
            let Some(command) = latest_command else { continue };
            step_count += 1;
            if !has_ended
                && (referee.score(simulation.readings(), true) || step_count >= setup.task().max_steps)
            {
                has_ended = true;
                control.publish_outcome(referee.verdict(0), setup.task().defines_success, step_count)?;
            }
            if !simulation.readings().collided {
                simulation.drive(Wheels::new(&briefing.body).clamp_twist(command), true)?;
                referee.observe(simulation.readings(), &mut inputs);
            }
        }
    }
}
