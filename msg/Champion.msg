# The best controller so far, or the selected controller at the end of a run.
std_msgs/Header header
uint64 generation
Genome genome
string file     # the text of champion.yaml
Score[] scores  # empty until the run has ended
