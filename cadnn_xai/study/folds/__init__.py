"""Cross-validation: `compare` with each image scored once, by explainers and rules that never saw it."""
