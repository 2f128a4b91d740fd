# The outcomes of one job. Each array is in episode order.
float32[] score
float32[] guidance
bool[] success
float32[] measures    # for each episode, each of the task's measures
uint32[] state_steps  # for each episode, the control steps spent in each state
