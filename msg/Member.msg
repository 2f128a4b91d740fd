# One network of a team. It reads the task's inputs, and then each vector's length and horizontal length.
string name
Node[] nodes
