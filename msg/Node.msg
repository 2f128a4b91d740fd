string name
Perceptron perceptron      # its weights are for the task's inputs, and then for every node
float32 time_constant 1.0  # in control steps. Each step, value += (perceptron output - value) / time_constant
