//! The subscribers of a topic.
//!
//! r2r lists only a topic's publishers, and its `get_topic_names_and_types` reads out of bounds as
//! soon as any topic has two types. r2r does not expose its rcl node either, so this module queries
//! rcl through a separate hidden node.

use std::ffi::CString;

use r2r_rcl::{
    RCL_RET_OK, rcl_context_fini, rcl_context_t, rcl_get_subscriptions_info_by_topic,
    rcl_get_zero_initialized_context, rcl_get_zero_initialized_init_options, rcl_get_zero_initialized_node,
    rcl_init, rcl_init_options_fini, rcl_init_options_init, rcl_node_fini, rcl_node_get_default_options,
    rcl_node_init, rcl_node_t, rcl_shutdown, rcutils_get_default_allocator,
    rmw_get_zero_initialized_topic_endpoint_info_array, rmw_topic_endpoint_info_array_fini,
};

use super::arguments::{NodeName, copy_string};
use crate::common::{Error, Result};

/// The name that the middleware reports until it has discovered a subscriber's node.
const UNKNOWN_NODE_NAME: &str = "_NODE_NAME_UNKNOWN_";

pub struct Subscriber {
    /// The fully qualified node name. None while discovery is incomplete.
    pub node: Option<String>,
    pub message_type: String,
}

/// Both fields are boxed, because rcl keeps pointers to them.
pub struct Graph {
    node: Box<rcl_node_t>,
    context: Box<rcl_context_t>,
}

// SAFETY, for every call below: each structure is zero-initialised by rcl before its `init`, which is
// also a state that its `fini` accepts, and each C string outlives the call that gets it.
impl Graph {
    pub fn new() -> Result<Self> {
        let name =
            CString::new(format!("_esmac_graph_{:08x}", rand::random::<u32>())).map_err(Error::failed)?;
        unsafe {
            let mut graph = Self {
                node: Box::new(rcl_get_zero_initialized_node()),
                context: Box::new(rcl_get_zero_initialized_context()),
            };
            let (mut options, mut node_options) =
                (rcl_get_zero_initialized_init_options(), rcl_node_get_default_options());
            node_options.enable_rosout = false;
            let is_ready = is_ok(rcl_init_options_init(&mut options, rcutils_get_default_allocator()))
                && is_ok(rcl_init(0, std::ptr::null(), &options, &mut *graph.context))
                && is_ok(rcl_node_init(
                    &mut *graph.node,
                    name.as_ptr(),
                    c"".as_ptr(),
                    &mut *graph.context,
                    &node_options,
                ));
            rcl_init_options_fini(&mut options);
            is_ready
                .then_some(graph)
                .ok_or_else(|| Error::failed("ROS 2: cannot create a node to query the graph"))
        }
    }

    /// `topic` is a fully qualified name.
    pub fn list_subscribers(&self, topic: &str) -> Vec<Subscriber> {
        let Ok(topic) = CString::new(topic) else { return Vec::new() };
        unsafe {
            let (mut allocator, mut endpoints) =
                (rcutils_get_default_allocator(), rmw_get_zero_initialized_topic_endpoint_info_array());
            if !is_ok(rcl_get_subscriptions_info_by_topic(
                &*self.node,
                &mut allocator,
                topic.as_ptr(),
                false,
                &mut endpoints,
            )) {
                return Vec::new();
            }
            let copy_subscriber = |index| {
                let endpoint = &*endpoints.info_array.add(index);
                let node = NodeName {
                    name: copy_string(endpoint.node_name),
                    namespace: copy_string(endpoint.node_namespace),
                };
                Subscriber {
                    node: (node.name != UNKNOWN_NODE_NAME).then(|| node.qualify()),
                    message_type: copy_string(endpoint.topic_type),
                }
            };
            let subscribers = (0..endpoints.size).map(copy_subscriber).collect();
            rmw_topic_endpoint_info_array_fini(&mut endpoints, &mut allocator);
            subscribers
        }
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        unsafe {
            rcl_node_fini(&mut *self.node);
            rcl_shutdown(&mut *self.context);
            rcl_context_fini(&mut *self.context);
        }
    }
}

fn is_ok(status: i32) -> bool {
    status == RCL_RET_OK as i32
}
