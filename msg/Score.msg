# A controller's result on episodes that were not used to select it.
string simulator
uint64 episodes
float64 fitness
float64 success_rate
