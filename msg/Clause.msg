# A clause is true when all of its comparisons are true. An empty clause is always true.
Comparison[] all_of
