//! The services that pause, resume and stop a run.

use r2r::ServiceRequest;
use r2r::std_srvs::srv::Trigger;

use crate::common::{Result, StopFlag};
use crate::ros::node::{Node, Receiver};

type TriggerRequests = Receiver<ServiceRequest<Trigger::Service>>;

pub struct ControlServices {
    pause_requests: TriggerRequests,
    resume_requests: TriggerRequests,
    stop_requests: TriggerRequests,
    pub is_paused: bool,
    /// Ends evolution after this generation.
    finish_request: StopFlag,
    /// Ends the node, as Ctrl-C does.
    stop: StopFlag,
}

impl ControlServices {
    pub fn new(node: &Node, finish_request: StopFlag) -> Result<Self> {
        Ok(Self {
            pause_requests: node.create_service("~/pause")?,
            resume_requests: node.create_service("~/resume")?,
            stop_requests: node.create_service("~/stop")?,
            is_paused: false,
            finish_request,
            stop: node.get_stop().clone(),
        })
    }

    /// Must be called after every spin.
    pub fn handle_requests(&mut self, has_ended: bool) {
        for (requests, is_pause, message) in
            [(&mut self.pause_requests, true, "paused"), (&mut self.resume_requests, false, "resumed")]
        {
            while let Some(request) = requests.try_receive() {
                self.is_paused = is_pause && !has_ended;
                send_response(request, !has_ended, if has_ended { "the run has ended" } else { message });
            }
        }
        while let Some(request) = self.stop_requests.try_receive() {
            self.is_paused = false;
            let is_final = has_ended || self.finish_request.is_requested();
            self.finish_request.request();
            if is_final {
                self.stop.request();
                send_response(request, true, "stopping now");
            } else {
                send_response(
                    request,
                    true,
                    "stopping after this generation and the final selection. Call `stop` again to stop now",
                );
            }
        }
    }
}

fn send_response(request: ServiceRequest<Trigger::Service>, success: bool, message: &str) {
    tracing::info!("{message}");
    // This fails only if the caller has disconnected.
    request.respond(Trigger::Response { success, message: message.to_owned() }).ok();
}
