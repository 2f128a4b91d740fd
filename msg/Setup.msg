# The configuration that all episodes of a run share. An evaluator receives it once, and batches refer to its hash.
uint64 hash
string task
bool is_external        # whether the experiment declares the task for a user's own evaluators
Input[] inputs          # in the order of a genome's weights
string[] outputs
string[] measures
string description      # YAML that needs no other file: the task, robot, worlds, noise, faults and goal
