"""Each way to make an `Explainer`, in a folder of its own."""
