# One step of the controller node.
std_msgs/Header header
uint64 step  # counts from 1 after the start, a reset or a new goal
string state
string[] input_names
float32[] inputs
string[] output_names
float32[] outputs  # the controller's raw outputs, before any limit or stop
