# A genome, and the numbers of the episodes to evaluate it on.
Genome genome
uint64 first_episode
uint32 episodes
