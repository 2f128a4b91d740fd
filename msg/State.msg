string name
Perceptron[] outputs  # one perceptron for each of the task's outputs
Transition[] transitions
Choice[] selector     # replaces transitions: the highest vote selects the next state
