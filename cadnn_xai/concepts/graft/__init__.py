"""The graft: conceptual neurons on a frozen classifier, under a head that is the ontology itself."""
