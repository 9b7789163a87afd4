"""Draft an ontology from a table: definitions from a row for each class, or rules from labelled images."""
