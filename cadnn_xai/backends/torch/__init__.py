"""The doors for PyTorch and Hugging Face. Each model is converted to ONNX once, and is not needed after that."""
