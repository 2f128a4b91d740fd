# A transition that the controller node took.
std_msgs/Header header
uint64 step
string from_state
string to_state
string condition  # the condition as written in the controller file, or `selector`, or a team's design
