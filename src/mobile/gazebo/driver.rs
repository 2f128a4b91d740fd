use super::{WheeledReport, sdf};
use crate::common::Result;
use crate::gazebo::{Driver, Entity, Server};
use crate::lanes::Frame;

pub struct WheeledDriver {
    base: Entity,
    body: Entity,
    wheels: [Entity; 2],
    rays: Vec<[[f64; 3]; 2]>,
}

impl Driver for WheeledDriver {
    const NAME: &str = super::DRIVER_NAME;

    /// The start and the end of each ray, in the robot's frame.
    type Arguments = Vec<[[f32; 3]; 2]>;
    /// The wheels' speeds in each physics step.
    type Command = Vec<[f32; 2]>;
    type Report = WheeledReport;

    fn start(server: &Server, rays: Self::Arguments) -> Result<Self> {
        let ([left, right], body) =
            (sdf::WHEEL_JOINTS.map(|name| server.find_entity(name)), server.find_entity(sdf::BODY)?);
        server.enable_contacts(body);
        let rays = rays.iter().map(|ends| ends.map(|point| point.map(f64::from))).collect();
        Ok(Self { base: server.find_entity(sdf::BASE_LINK)?, body, wheels: [left?, right?], rays })
    }

    fn execute_command(&mut self, server: &Server, wheel_speeds: Self::Command) -> Result<WheeledReport> {
        let (mut poses, mut contact_index) = (Vec::with_capacity(wheel_speeds.len()), None);
        // Rays cost more than the physics, so only the last step casts them.
        server.set_rays(self.base, &[]);
        for (step, &speeds) in (1..).zip(&wheel_speeds) {
            if step == wheel_speeds.len() {
                server.set_rays(self.base, &self.rays);
            }
            for (wheel, speed) in self.wheels.into_iter().zip(speeds) {
                server.command_velocity(wheel, (speed / sdf::WHEEL_RADIUS).into());
            }
            server.step()?;
            contact_index = contact_index.or_else(|| server.is_touching(self.body).then_some(poses.len()));
            let Frame { axes: [forwards, ..], at } = server.get_frame(self.base);
            poses.push([at.0[0], at.0[1], forwards.0[1].atan2(forwards.0[0])]);
        }
        let to_hit = |fraction: f64| Some(fraction as f32).filter(|fraction| (0.0..1.0).contains(fraction));
        let hits = server.get_ray_fractions(self.base, self.rays.len())?.into_iter().map(to_hit).collect();
        Ok(WheeledReport { poses, contact_index, hit_fractions: hits })
    }
}
