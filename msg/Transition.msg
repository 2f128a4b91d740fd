uint32 to        # an index into the genome's states
Clause[] any_of  # the transition may be taken when any of these clauses is true
