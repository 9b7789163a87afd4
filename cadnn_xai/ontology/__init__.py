"""What an ontology states, and what follows from it. No other package sees its locks, its parsers or HermiT."""
