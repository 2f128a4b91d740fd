//! The six parameter services and `/parameter_events`. r2r's own handler has no descriptors, no events and no
//! read-only parameters, and panics when a caller has exited.

use r2r::rcl_interfaces::msg::{
    FloatingPointRange, IntegerRange, ListParametersResult, Parameter, ParameterDescriptor, ParameterEvent,
    ParameterType, ParameterValue as ValueMessage, SetParametersResult,
};
use r2r::rcl_interfaces::srv::{
    DescribeParameters, GetParameterTypes, GetParameters, ListParameters, SetParameters,
    SetParametersAtomically,
};
use r2r::{ParameterValue as Value, Publisher, QosProfile, ServiceRequest, WrappedServiceTypeSupport};

use super::parameters::{ParameterEntry, ParameterKind};
use super::{Endpoints, NodeClock, Parameters, Receiver};
use crate::common::Result;

type RequestReceiver<T> = Receiver<ServiceRequest<T>>;

pub struct ParameterServices {
    list_requests: RequestReceiver<ListParameters::Service>,
    get_requests: RequestReceiver<GetParameters::Service>,
    type_requests: RequestReceiver<GetParameterTypes::Service>,
    describe_requests: RequestReceiver<DescribeParameters::Service>,
    set_requests: RequestReceiver<SetParameters::Service>,
    atomic_set_requests: RequestReceiver<SetParametersAtomically::Service>,
    events: Publisher<ParameterEvent>,
    /// The first event waits for the first spin, when the node has filled in its computed defaults.
    has_announced_parameters: bool,
}

impl ParameterServices {
    pub fn new(node: &Endpoints) -> Result<Self> {
        Ok(Self {
            list_requests: node.create_service("~/list_parameters")?,
            get_requests: node.create_service("~/get_parameters")?,
            type_requests: node.create_service("~/get_parameter_types")?,
            describe_requests: node.create_service("~/describe_parameters")?,
            set_requests: node.create_service("~/set_parameters")?,
            atomic_set_requests: node.create_service("~/set_parameters_atomically")?,
            events: node.create_publisher("/parameter_events", QosProfile::parameter_events())?,
            has_announced_parameters: false,
        })
    }

    pub fn serve(&mut self, node: &Endpoints, clock: &NodeClock) {
        let parameters = node.get_parameters();
        respond(&mut self.list_requests, |request| ListParameters::Response {
            result: list_parameters(parameters, &request.prefixes, request.depth),
        });
        respond(&mut self.get_requests, |request| GetParameters::Response {
            values: request.names.iter().map(|name| write_value(parameters, name)).collect(),
        });
        respond(&mut self.type_requests, |request| GetParameterTypes::Response {
            types: request.names.iter().map(|name| write_value(parameters, name).type_).collect(),
        });
        respond(&mut self.describe_requests, |request| DescribeParameters::Response {
            descriptors: request.names.iter().map(|name| describe_parameter(parameters, name)).collect(),
        });
        respond(&mut self.set_requests, |request| SetParameters::Response {
            results: request
                .parameters
                .chunks(1)
                .map(|parameter| set_parameters(parameters, parameter))
                .collect(),
        });
        respond(&mut self.atomic_set_requests, |request| SetParametersAtomically::Response {
            result: set_parameters(parameters, &request.parameters),
        });
        self.publish_event(node, clock);
    }

    fn publish_event(&mut self, node: &Endpoints, clock: &NodeClock) {
        let parameters = node.get_parameters();
        let is_first = !std::mem::replace(&mut self.has_announced_parameters, true);
        let changed_names = parameters.take_changed_names();
        if !is_first && changed_names.is_empty() {
            return;
        }
        let write_parameters = |names: Vec<String>| {
            names.into_iter().map(|name| Parameter { value: write_value(parameters, &name), name }).collect()
        };
        let event = ParameterEvent {
            stamp: clock.build_header("").stamp,
            node: node.get_name().qualify(),
            new_parameters: write_parameters(if is_first { parameters.list_names("") } else { Vec::new() }),
            changed_parameters: write_parameters(changed_names),
            deleted_parameters: Vec::new(),
        };
        if let Err(cause) = self.events.publish(&event) {
            tracing::warn!("cannot publish on /parameter_events: {cause}");
        }
    }
}

fn respond<T: WrappedServiceTypeSupport + 'static>(
    requests: &mut RequestReceiver<T>,
    build_response: impl Fn(&T::Request) -> T::Response,
) {
    for request in requests.drain() {
        let response = build_response(&request.message);
        // This fails only if the caller has exited.
        request.respond(response).ok();
    }
}

/// A `depth` of 0 is unlimited.
fn list_parameters(parameters: &Parameters, prefixes: &[String], depth: u64) -> ListParametersResult {
    let is_within_depth = |name: &str| depth == 0 || (name.matches('.').count() as u64) < depth;
    let mut names = parameters.list_names("");
    names.retain(|name| {
        let has_prefix = |prefix: &String| {
            name == prefix || name.strip_prefix(&format!("{prefix}.")).is_some_and(is_within_depth)
        };
        if prefixes.is_empty() { is_within_depth(name) } else { prefixes.iter().any(has_prefix) }
    });
    names.sort_unstable();
    let mut prefixes: Vec<String> =
        names.iter().filter_map(|name| Some(name.rsplit_once('.')?.0.to_owned())).collect();
    prefixes.sort_unstable();
    prefixes.dedup();
    ListParametersResult { names, prefixes }
}

fn describe_parameter(parameters: &Parameters, name: &str) -> ParameterDescriptor {
    let mut descriptor = ParameterDescriptor { name: name.to_owned(), ..Default::default() };
    let Some(ParameterEntry { declaration, .. }) = parameters.find_entry(name) else { return descriptor };
    descriptor.type_ = write_value(parameters, name).type_;
    descriptor.description = declaration.description.to_owned();
    descriptor.read_only = !declaration.is_writable;
    match declaration.kind {
        ParameterKind::Integer { range: [from_value, to_value], .. } => {
            descriptor.integer_range.push(IntegerRange { from_value, to_value, step: 0 });
        }
        ParameterKind::Double { range: [from_value, to_value], .. } => {
            descriptor.floating_point_range.push(FloatingPointRange { from_value, to_value, step: 0.0 });
        }
        _ => {}
    }
    descriptor
}

fn set_parameters(parameters: &Parameters, messages: &[Parameter]) -> SetParametersResult {
    let values = messages.iter().map(|Parameter { name, value }| (name.clone(), read_value(value)));
    let rejection = parameters.set_values(values).err();
    SetParametersResult {
        successful: rejection.is_none(),
        reason: rejection.map(|error| error.to_string()).unwrap_or_default(),
    }
}

const BOOL: u8 = ParameterType::PARAMETER_BOOL as u8;
const INTEGER: u8 = ParameterType::PARAMETER_INTEGER as u8;
const DOUBLE: u8 = ParameterType::PARAMETER_DOUBLE as u8;
const STRING: u8 = ParameterType::PARAMETER_STRING as u8;
const STRING_ARRAY: u8 = ParameterType::PARAMETER_STRING_ARRAY as u8;

fn write_value(parameters: &Parameters, name: &str) -> ValueMessage {
    let unset = ValueMessage::default();
    match parameters.find_entry(name).map(|entry| entry.value) {
        Some(Value::Bool(bool_value)) => ValueMessage { type_: BOOL, bool_value, ..unset },
        Some(Value::Integer(integer_value)) => ValueMessage { type_: INTEGER, integer_value, ..unset },
        Some(Value::Double(double_value)) => ValueMessage { type_: DOUBLE, double_value, ..unset },
        Some(Value::String(string_value)) => ValueMessage { type_: STRING, string_value, ..unset },
        Some(Value::StringArray(string_array_value)) => {
            ValueMessage { type_: STRING_ARRAY, string_array_value, ..unset }
        }
        _ => unset,
    }
}

/// No writable parameter is a list.
fn read_value(message: &ValueMessage) -> Value {
    match message.type_ {
        BOOL => Value::Bool(message.bool_value),
        INTEGER => Value::Integer(message.integer_value),
        DOUBLE => Value::Double(message.double_value),
        STRING => Value::String(message.string_value.clone()),
        _ => Value::NotSet,
    }
}
