"""What an ontology states, and what follows from it. No other package sees its locks or its Java objects."""
