//! The order of the joints in a command. A forward position controller applies values by index, in the order
//! of its parameter `joints`, so that parameter is read before the arm moves.

use std::rc::Rc;
use std::time::{Duration, Instant};

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use r2r::rcl_interfaces::srv::GetParameters;

use crate::common::{Error, Result};
use crate::ros::controller::StatusResult;
use crate::ros::diagnostics::Status;
use crate::ros::node::{CallError, Graph, Node};

/// How long a subscriber's node name and its parameter service may take to be discovered.
const DISCOVERY_TIMEOUT: Duration = Duration::from_secs(2);
/// The discovery timeout for the node that the topic is named after, if that node is not a subscriber.
const TOPIC_OWNER_TIMEOUT: Duration = Duration::from_millis(200);
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(2);
const GRAPH_POLL_INTERVAL: Duration = Duration::from_millis(20);

/// Each node that has a parameter `joints`, with its value. An error names a node that did not respond.
type QueryResult = std::result::Result<Vec<(String, Vec<String>)>, String>;

pub struct JointOrder<'a> {
    node: &'a Node,
    graph: Rc<Graph>,
    /// The fully qualified command topic.
    topic: String,
    /// The arm's joints, in the URDF's order.
    names: Vec<String>,
    subscriber_count: usize,
    query: Option<LocalBoxFuture<'a, QueryResult>>,
    /// For each index in a command, the index of its joint.
    order: StatusResult<Vec<usize>>,
}

impl<'a> JointOrder<'a> {
    pub fn new(node: &'a Node, topic: String, names: Vec<String>) -> Result<Self> {
        let given_names = node.get_parameters().get_text_list("joints");
        if !given_names.is_empty() && find_permutation(&given_names, &names).is_none() {
            return Err(Error::Input(format!(
                "parameter `joints` must have each of {} exactly once",
                names.join(", ")
            )));
        }
        let order = Err(Status::error(format!("nothing subscribes to {topic}")));
        Ok(Self {
            node,
            graph: Rc::new(Graph::new()?),
            topic,
            names,
            subscriber_count: 0,
            query: None,
            order,
        })
    }

    pub fn get_order(&self) -> StatusResult<&[usize]> {
        self.order.as_deref().map_err(Status::clone)
    }

    /// Call this after every spin. A new subscriber may be a position controller with another order.
    pub fn update(&mut self, subscriber_count: usize) {
        if std::mem::replace(&mut self.subscriber_count, subscriber_count) != subscriber_count {
            self.restart_query();
        }
        match self.query.as_mut().and_then(FutureExt::now_or_never) {
            Some(Ok(responses)) => (self.query, self.order) = (None, self.choose_order(responses)),
            Some(Err(node)) => {
                self.restart_query();
                self.order = Err(Status::error(format!(
                    "{node} does not answer the request for its parameter `joints`. \
                     If it has no such parameter, set the controller node's `joints`"
                )));
            }
            None => {}
        }
    }

    pub fn restart_query(&mut self) {
        let (topic, has_subscriber) = (&self.topic, self.subscriber_count > 0);
        self.query =
            has_subscriber.then(|| query_joints(self.node, self.graph.clone(), topic.clone()).boxed_local());
        self.order = Err(match has_subscriber {
            true => Status::ok(format!("reading the joint order of the subscriber of {topic}")),
            false => Status::error(format!("nothing subscribes to {topic}")),
        });
    }

    fn choose_order(&self, mut responses: Vec<(String, Vec<String>)>) -> StatusResult<Vec<usize>> {
        let given_names = self.node.get_parameters().get_text_list("joints");
        if !given_names.is_empty() {
            responses.push((self.node.get_name().qualify(), given_names));
        }
        let Some((node, names)) = responses.first() else { return Ok((0..self.names.len()).collect()) };
        if let Some((other_node, _)) = responses.iter().find(|(_, other_names)| other_names != names) {
            return Err(Status::error(format!("{node} and {other_node} differ in their parameter `joints`")));
        }
        find_permutation(names, &self.names).ok_or_else(|| {
            Status::error(format!(
                "{node} commands {}, but the arm has {}",
                names.join(", "),
                self.names.join(", ")
            ))
        })
    }
}

/// The index in `names` of each of `ordered_names`, if both lists have the same joints.
fn find_permutation(ordered_names: &[String], names: &[String]) -> Option<Vec<usize>> {
    let is_complete =
        ordered_names.len() == names.len() && names.iter().all(|name| ordered_names.contains(name));
    ordered_names
        .iter()
        .map(|name| names.iter().position(|other| other == name))
        .collect::<Option<_>>()
        .filter(|_| is_complete)
}

async fn query_joints(node: &Node, graph: Rc<Graph>, topic: String) -> QueryResult {
    let deadline = Instant::now() + DISCOVERY_TIMEOUT;
    let mut subscribers = graph.list_subscribers(&topic);
    while Instant::now() < deadline
        && (subscribers.is_empty() || subscribers.iter().any(|entry| entry.node.is_none()))
    {
        tokio::time::sleep(GRAPH_POLL_INTERVAL).await;
        subscribers = graph.list_subscribers(&topic);
    }
    // A subscriber that may be the position controller, and could not be queried.
    let is_any_unknown = subscribers.is_empty() || subscribers.iter().any(|entry| entry.node.is_none());
    let mut unreachable_node = is_any_unknown.then(|| format!("a subscriber of {topic}"));
    let mut candidates: Vec<_> =
        subscribers.into_iter().filter_map(|entry| Some((entry.node?, DISCOVERY_TIMEOUT))).collect();
    let owner = topic.rsplit_once('/').map(|(owner, _)| owner.to_owned()).filter(|owner| !owner.is_empty());
    candidates.extend(
        owner
            .filter(|owner| candidates.iter().all(|(name, _)| name != owner))
            .map(|owner| (owner, TOPIC_OWNER_TIMEOUT)),
    );

    let (request, mut responses) = (GetParameters::Request { names: vec!["joints".to_owned()] }, Vec::new());
    for (name, discovery_timeout) in candidates {
        let service = format!("{name}/get_parameters");
        match node
            .call_service::<GetParameters::Service>(&service, &request, discovery_timeout, RESPONSE_TIMEOUT)
            .await
        {
            Ok(response) => {
                let names = response.values.into_iter().next().map(|value| value.string_array_value);
                responses.extend(names.filter(|names| !names.is_empty()).map(|names| (name, names)));
            }
            Err(CallError::Unavailable) if discovery_timeout == DISCOVERY_TIMEOUT => {
                unreachable_node = Some(name)
            }
            Err(CallError::Unavailable) => {}
            Err(CallError::NoResponse) => return Err(name),
        }
    }
    // Assuming the URDF's order could make the arm jump.
    unreachable_node
        .filter(|_| responses.is_empty() && !node.get_parameters().is_given("joints"))
        .map_or(Ok(responses), Err)
}
