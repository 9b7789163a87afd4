"""A frozen network behind one NumPy protocol, and the adapter that puts a Keras model behind it."""
