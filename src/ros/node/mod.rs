//! The node wrapper. It gives every node the ROS 2 conventions that r2r leaves out, and runs the node's
//! futures on tokio's current-thread runtime. docs/nodes.md describes the behaviour that users see.

mod arguments;
mod clock;
mod discovery;
mod graph;
mod logging;
mod overrides;
mod parameter_services;
mod parameters;
mod parent;
pub mod qos;
mod receiver;
mod resume_timer;

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::convert::Infallible;
use std::ffi::OsString;
use std::rc::Rc;
use std::time::{Duration, Instant};

use r2r::{
    Client, Context, Publisher, QosProfile, ServiceRequest, WrappedServiceTypeSupport, WrappedTypesupport,
};
use tokio::runtime::Runtime;
use tokio::sync::Notify;

pub use self::arguments::select_enclave_arguments;
use self::arguments::{NodeName, RosArguments};
pub use self::clock::{CLOCK_TOPIC, NodeClock, build_header};
pub use self::discovery::Discovery;
pub use self::graph::Graph;
use self::parameter_services::ParameterServices;
pub use self::parameters::{Declaration, Parameters};
pub use self::parent::LAUNCH_PID_VARIABLE;
pub use self::receiver::Receiver;
pub use self::resume_timer::ResumeTimer;
use crate::common::{Error, ErrorContext, Result, StopFlag, from_name};

/// The time that is allowed for the last messages to reach their subscribers. r2r cannot wait for acknowledgements.
pub const LINGER_TIME: Duration = Duration::from_millis(300);
/// A spin blocks the runtime and only a message ends it early, so this bounds the delay of tokio's timers.
const MAX_SPIN_TIME: Duration = Duration::from_millis(50);

pub struct NodeOptions {
    pub name: &'static str,
    /// Appends a random suffix to `name`. Parameter files may use the name with or without the suffix.
    pub has_unique_name: bool,
    pub namespace: &'static str,
    pub parameters: &'static [Declaration],
    /// The default of the parameter `discovery`.
    pub discovery: Discovery,
    /// If true, the node also shuts down cleanly on SIGHUP and SIGQUIT, because it must stop the robot.
    pub commands_robot: bool,
}

pub struct Node {
    endpoints: Endpoints,
    clock: NodeClock,
    parameter_services: RefCell<ParameterServices>,
    /// Keyed by service name. r2r cannot destroy a client, so each client is reused.
    clients: RefCell<HashMap<String, Rc<dyn Any>>>,
    /// The environment before the discovery settings were added.
    original_environment: Vec<(OsString, OsString)>,
    stop: StopFlag,
    runtime: Runtime,
    next_spin_time: Cell<Duration>,
    spin_signal: Notify,
}

/// Creates topics and services, with the remapping rules and the QoS overrides applied.
pub struct Endpoints {
    handle: RefCell<r2r::Node>,
    arguments: RosArguments,
    name: NodeName,
    parameters: Parameters,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallError {
    Unavailable,
    NoResponse,
}

impl Node {
    /// Creates the node and passes it to `body`. Must be called before the process has a second thread.
    pub fn run(options: &NodeOptions, body: impl FnOnce(&Self) -> Result<()>) -> Result<()> {
        let node = Self::new(options)?;
        let result = body(&node);
        if let Err(error) = &result {
            logging::publish_final_error(error);
        }
        result
    }

    fn new(options: &NodeOptions) -> Result<Self> {
        let stop = if options.commands_robot {
            StopFlag::from_termination_signals()
        } else {
            StopFlag::from_interrupt_signals()
        }?;
        let arguments = RosArguments::parse(std::env::args_os())?;
        let default_name = match options.has_unique_name {
            true => format!("{}_{:08x}", options.name, rand::random::<u32>()),
            false => options.name.to_owned(),
        };
        let name = arguments.remap_node(&default_name, options.namespace)?;
        logging::redirect_logs(&name);
        let alias = (name.name == default_name).then_some(options.name);
        let overrides = overrides::select_overrides(arguments::read_overrides()?, &name, alias);
        let parameters = Parameters::new(options, overrides)?;
        let original_environment = std::env::vars_os().collect();
        let _profile_file = discovery::configure(
            from_name(&parameters.get_text("discovery")).add_context("parameter `discovery`")?,
        )?;
        parent::stop_with_launcher(stop.clone())?;

        // r2r panics if rcl cannot start, after it has printed the cause.
        let context =
            std::panic::catch_unwind(Context::create).map_err(|_| Error::input("ROS 2 could not start"))?;
        let handle = RefCell::new(r2r::Node::create(context?, &default_name, options.namespace)?);
        let endpoints = Endpoints { handle, arguments, name, parameters };
        logging::advertise_rosout(&endpoints)?;
        Ok(Self {
            clock: NodeClock::new(&endpoints)?,
            parameter_services: RefCell::new(ParameterServices::new(&endpoints)?),
            endpoints,
            clients: RefCell::default(),
            original_environment,
            stop,
            runtime: tokio::runtime::Builder::new_current_thread()
                .enable_time()
                .build()
                .map_err(Error::failed)?,
            next_spin_time: Cell::new(Duration::ZERO),
            spin_signal: Notify::new(),
        })
    }

    /// Runs `future`, and meanwhile receives messages, updates the clock and serves the parameters.
    /// `future` is polled after every spin, before the next spin can block.
    pub fn block_on<F: Future>(&self, future: F) -> F::Output {
        self.runtime.block_on(async {
            tokio::select! {
                biased;
                output = future => output,
                never = self.spin() => match never {},
            }
        })
    }

    async fn spin(&self) -> Infallible {
        loop {
            self.handle.borrow_mut().spin_once(self.next_spin_time.replace(MAX_SPIN_TIME));
            self.clock.update();
            self.parameter_services.borrow_mut().serve(&self.endpoints, &self.clock);
            self.spin_signal.notify_waiters();
            tokio::task::yield_now().await;
        }
    }

    /// Completes when any message or request has arrived, and at the latest after `timeout`.
    pub async fn wait_for_messages(&self, timeout: Duration) {
        self.next_spin_time.set(self.next_spin_time.get().min(timeout));
        self.spin_signal.notified().await;
    }

    /// Unlike tokio's timers, this is not delayed by a spin.
    pub async fn sleep_until(&self, deadline: Instant) {
        while let Some(remaining_time) = deadline.checked_duration_since(Instant::now()) {
            self.wait_for_messages(remaining_time).await;
        }
    }

    /// Completes after a signal, or when the launch that started the node has ended.
    pub async fn wait_for_shutdown(&self) {
        while !self.stop.is_requested() {
            self.spin_signal.notified().await;
        }
    }

    /// Waits up to `discovery_timeout` for the service, and then up to `response_timeout` for its response.
    pub async fn call_service<T: WrappedServiceTypeSupport + 'static>(
        &self,
        service: &str,
        request: &T::Request,
        discovery_timeout: Duration,
        response_timeout: Duration,
    ) -> Result<T::Response, CallError> {
        let client = self.get_client::<T>(service).ok_or(CallError::Unavailable)?;
        let availability = r2r::Node::is_available(&*client).map_err(|_| CallError::Unavailable)?;
        if !matches!(tokio::time::timeout(discovery_timeout, availability).await, Ok(Ok(()))) {
            return Err(CallError::Unavailable);
        }
        let response = client.request(request).map_err(|_| CallError::NoResponse)?;
        let response = tokio::time::timeout(response_timeout, response).await;
        response.ok().and_then(r2r::Result::ok).ok_or(CallError::NoResponse)
    }

    fn get_client<T: WrappedServiceTypeSupport + 'static>(&self, service: &str) -> Option<Rc<Client<T>>> {
        let mut clients = self.clients.borrow_mut();
        if !clients.contains_key(service) {
            let client = self.handle.borrow_mut().create_client::<T>(service, QosProfile::services_default());
            clients.insert(service.to_owned(), Rc::new(client.ok()?));
        }
        clients[service].clone().downcast().ok()
    }

    /// The environment for a child process that is a node too.
    pub fn get_original_environment(&self) -> &[(OsString, OsString)] {
        &self.original_environment
    }

    pub fn get_clock(&self) -> &NodeClock {
        &self.clock
    }

    /// The flag behind [`Self::wait_for_shutdown`], for work on other threads.
    pub fn get_stop(&self) -> &StopFlag {
        &self.stop
    }
}

impl std::ops::Deref for Node {
    type Target = Endpoints;

    fn deref(&self) -> &Endpoints {
        &self.endpoints
    }
}

impl Endpoints {
    pub fn get_name(&self) -> &NodeName {
        &self.name
    }

    pub fn get_parameters(&self) -> &Parameters {
        &self.parameters
    }

    /// The fully qualified name of a topic or service, after remapping.
    pub fn resolve_name(&self, topic: &str) -> Result<String> {
        self.arguments.resolve_name(topic, &self.name)
    }

    pub fn create_publisher<T: WrappedTypesupport>(
        &self,
        topic: &str,
        qos: QosProfile,
    ) -> Result<Publisher<T>> {
        let qos = self.override_qos(topic, "publisher", qos)?;
        Ok(self.handle.borrow_mut().create_publisher(topic, qos)?)
    }

    pub fn destroy_publisher<T: WrappedTypesupport>(&self, publisher: Publisher<T>) {
        self.handle.borrow_mut().destroy_publisher(publisher);
    }

    pub fn subscribe<T: WrappedTypesupport + 'static>(
        &self,
        topic: &str,
        qos: QosProfile,
    ) -> Result<Receiver<T>> {
        let qos = self.override_qos(topic, "subscription", qos)?;
        let stream = self.handle.borrow_mut().subscribe(topic, qos);
        stream
            .map(Receiver::new)
            .map_err(|cause| Error::Input(format!("cannot subscribe to `{topic}`: {cause}")))
    }

    pub fn create_service<T: WrappedServiceTypeSupport + 'static>(
        &self,
        service: &str,
    ) -> Result<Receiver<ServiceRequest<T>>> {
        Ok(Receiver::new(self.handle.borrow_mut().create_service(service, QosProfile::services_default())?))
    }

    /// The message type of each publisher. `topic` is a fully qualified name.
    pub fn get_publisher_types(&self, topic: &str) -> Vec<String> {
        let publishers = self.handle.borrow().get_publishers_info_by_topic(topic, false);
        publishers.into_iter().flatten().map(|publisher| publisher.topic_type).collect()
    }

    fn override_qos(&self, topic: &str, entity: &str, qos: QosProfile) -> Result<QosProfile> {
        let topic = self.resolve_name(topic)?;
        tracing::debug!("creating a {entity} on {topic}");
        qos::apply_overrides(qos, &self.parameters, &topic, entity)
    }
}

pub fn count_subscribers<T: WrappedTypesupport + 'static>(publisher: &Publisher<T>) -> usize {
    publisher.get_inter_process_subscription_count().unwrap_or(0)
}
