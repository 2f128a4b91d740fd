uint32 to  # an index into the genome's states
Perceptron vote
