"""OWL as people write it: files, names and axioms, and HermiT for the questions that the engine cannot settle."""
