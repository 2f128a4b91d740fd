//! The interface between the host process and a domain.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::{RawValue, to_raw_value};

use super::Server;
use crate::common::{Error, Result};

/// A domain's code in the host process, which acts on every physics step of an episode.
pub trait Driver: Sized + 'static {
    /// The name that [`super::Child::begin_episode`] passes.
    const NAME: &str;

    type Arguments: DeserializeOwned;
    type Command: DeserializeOwned;
    type Report: Serialize;

    /// The episode's models are in the `server`.
    fn start(server: &Server, arguments: Self::Arguments) -> Result<Self>;

    fn execute_command(&mut self, server: &Server, command: Self::Command) -> Result<Self::Report>;

    /// Removes the entities that the driver has created, before the episode's models are removed.
    fn finish(&mut self, _server: &Server) -> Result<()> {
        Ok(())
    }
}

/// A [`Driver`] with JSON in place of its types.
pub(super) trait JsonDriver {
    fn execute_json(&mut self, server: &Server, command: &RawValue) -> Result<Box<RawValue>>;
    fn finish_episode(&mut self, server: &Server) -> Result<()>;
}

impl<D: Driver> JsonDriver for D {
    fn execute_json(&mut self, server: &Server, command: &RawValue) -> Result<Box<RawValue>> {
        to_raw_value(&self.execute_command(server, parse_json(command)?)?).map_err(Error::failed)
    }

    fn finish_episode(&mut self, server: &Server) -> Result<()> {
        self.finish(server)
    }
}

fn parse_json<T: DeserializeOwned>(value: &RawValue) -> Result<T> {
    serde_json::from_str(value.get()).map_err(Error::failed)
}

pub struct DriverEntry {
    pub(super) name: &'static str,
    pub(super) start: fn(&Server, &RawValue) -> Result<Box<dyn JsonDriver>>,
}

impl DriverEntry {
    pub fn new<D: Driver>() -> Self {
        Self {
            name: D::NAME,
            start: |server, arguments| Ok(Box::new(D::start(server, parse_json(arguments)?)?)),
        }
    }
}
