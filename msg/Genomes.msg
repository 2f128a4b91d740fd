# A batch of work for one evaluator.
uint64 batch      # the batch ID, which the Fitness message repeats
uint64 setup      # the hash of a Setup
string simulator  # builtin, gazebo or external
uint64 seed       # the seed and an episode's number determine all random values in the episode
Job[] jobs
