# A controller, as docs/controllers.md describes it: a state machine, a team, or else a network.
uint32 start  # an index into states
string ties   # first or random
State[] states
Node[] nodes  # the nodes of a network or of a team's planner. The last nodes are the outputs
string design # a team's design: self-regulating, input-grounded or asn-assisted
Member[] members
