//! The child process: it steps a Gazebo server in lockstep with its parent's requests.

use std::collections::VecDeque;
use std::os::fd::AsFd;
use std::os::unix::process::parent_id;
use std::time::{Duration, Instant};

use serde_json::value::RawValue;

use super::Model;
use super::driver::{DriverEntry, JsonDriver};
use super::protocol::{Channel, Request};
use super::server::{Entity, ParsedModel, Server};
use crate::common::{Error, Result};

/// Enough for the models of two runs. Each parsed model takes megabytes.
const MODEL_CACHE_CAPACITY: usize = 6;

/// Reads a world's SDF from standard input, which is a socket, and then answers requests until the
/// parent closes it.
pub fn serve(entries: &[DriverEntry]) -> Result<()> {
    exit_with_parent();
    let socket = std::io::stdin().as_fd().try_clone_to_owned().map_err(Error::failed)?;
    let mut channel = Channel::new(socket.into());
    let Ok(world) = channel.receive::<String>() else { exit_immediately() };
    let mut host = Host {
        server: Server::start(&world)?,
        model_cache: VecDeque::new(),
        models: Vec::new(),
        driver: None,
    };
    let (is_timed, start_time, mut control_steps) =
        (std::env::var_os("ESMAC_GAZEBO_TIMING").is_some(), Instant::now(), 0);
    while let Ok(request) = channel.receive() {
        if matches!(request, Request::Step { .. }) {
            control_steps += 1;
        } else if is_timed {
            let [step_seconds, total_seconds] =
                [host.server.time_in_steps.get(), start_time.elapsed()].map(|time| time.as_secs_f64());
            tracing::info!(
                "{control_steps} control steps, {step_seconds:.3} s of {total_seconds:.3} s inside Gazebo's step"
            );
        }
        if channel.send(&host.handle_request(request, entries)?).is_err() {
            break;
        }
    }
    exit_immediately()
}

/// The closed socket also signals the parent's exit, but the socket is not read while Gazebo hangs.
fn exit_with_parent() {
    let parent = parent_id();
    std::thread::spawn(move || {
        while parent_id() == parent {
            std::thread::sleep(Duration::from_millis(200));
        }
        exit_immediately()
    });
}

/// Skips Gazebo's static destructors, which would race with its running threads.
fn exit_immediately() -> ! {
    signal_hook::low_level::exit(0)
}

struct Host {
    server: Server,
    /// The parsed models with their SDF text, most recently used first.
    model_cache: VecDeque<(String, ParsedModel)>,
    models: Vec<Entity>,
    driver: Option<Box<dyn JsonDriver>>,
}

impl Host {
    fn handle_request(&mut self, request: Request, entries: &[DriverEntry]) -> Result<Box<RawValue>> {
        match request {
            Request::Begin { driver, models, arguments } => {
                let entry = entries.iter().find(|entry| entry.name == driver);
                let entry =
                    entry.ok_or_else(|| Error::Failed(format!("there is no Gazebo driver `{driver}`")))?;
                self.replace_models(&models)?;
                self.driver = Some((entry.start)(&self.server, &arguments)?);
                Ok(RawValue::NULL.to_owned())
            }
            Request::Step { models, command } => {
                self.add_models(&models)?;
                let driver = self.driver.as_mut().ok_or_else(|| Error::failed("no episode has begun"))?;
                driver.execute_json(&self.server, &command)
            }
        }
    }

    /// Recreates every model. Resetting only the poses would keep state from the previous episode.
    fn replace_models(&mut self, models: &[Model]) -> Result<()> {
        if let Some(mut driver) = self.driver.take() {
            driver.finish_episode(&self.server)?;
        }
        self.models.drain(..).for_each(|model| self.server.remove_entity(model));
        self.server.step()?;
        self.add_models(models)
    }

    fn add_models(&mut self, models: &[Model]) -> Result<()> {
        for model in models {
            let cache_index = self.model_cache.iter().position(|(sdf, _)| *sdf == model.sdf);
            let entry = match cache_index.and_then(|index| self.model_cache.remove(index)) {
                Some(entry) => entry,
                None => (model.sdf.clone(), self.server.parse_model(&model.sdf)?),
            };
            self.models.push(self.server.create_model(&entry.1, self.models.len(), model));
            self.model_cache.push_front(entry);
            self.model_cache.truncate(MODEL_CACHE_CAPACITY);
        }
        Ok(())
    }
}
