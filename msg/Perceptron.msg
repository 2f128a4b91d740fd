# An output is tanh(bias + the weighted inputs).
float32 bias
float32[] weights  # one weight for each input
