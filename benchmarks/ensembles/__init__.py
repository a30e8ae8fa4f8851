"""Times ensembles in uq and in its peers, at equal achieved error. Start it with benchmarks/run."""
