"""Fashion-MNIST and generated trains, with their ontologies."""
