"""OWL files and HermiT. This is the only package that touches Java."""
