# Every evaluator sends this four times a second.
string name     # the node's name. The node subscribes to NAME/genomes
string version  # the esmac version, or empty for another program
string[] simulators
uint32 threads
uint64[] setups   # the hashes of the Setups that the evaluator has loaded
uint64[] batches  # the IDs of the batches that are queued or running
