# An evaluator's result for a batch of Genomes.
uint64 batch
string evaluator
string error  # the reason why there are no outcomes, or empty on success
Outcomes[] jobs
