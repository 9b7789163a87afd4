"""Ontologies, the engines that reason over them, and justification. Nothing here sees an image or a network."""
