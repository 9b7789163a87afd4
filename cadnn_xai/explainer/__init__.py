"""The `Explainer`, what it needs of a network, and how it is saved."""
