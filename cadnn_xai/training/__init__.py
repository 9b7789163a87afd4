"""The Keras training that classifiers, CADNNs and repairs share: backbones, augmentation and the loop."""
