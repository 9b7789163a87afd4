"""The adapter on ONNX Runtime. Models of PyTorch and Hugging Face are converted, and then run here too."""
