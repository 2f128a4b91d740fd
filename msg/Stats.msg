# One generation, scored on its own training episodes. The same as a row of stats.csv.
std_msgs/Header header
uint64 generation
string simulator
uint64 total_episodes
uint64 total_steps
float32 best_fitness
float32 best_success_rate
float32 mean_fitness
float32 mean_success_rate
uint32 best_states
uint32 best_states_used
float32 best_main_state_share  # the best controller's fractions of steps in its three most used states
float32 best_second_state_share
float32 best_third_state_share
float32 mean_states_used
float32 mean_main_state_share
uint32 species  # for the method esmac, the number of distinct state graphs among the islands
