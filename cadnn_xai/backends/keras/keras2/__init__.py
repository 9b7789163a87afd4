"""Load what Keras 2 saved, by building the same model from Keras 3's layers and giving it the file's weights.

Keras 3's own reader fails on nested models, operators and renamed arguments, which most such files have.
"""
