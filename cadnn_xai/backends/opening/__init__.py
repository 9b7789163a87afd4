"""Work out how a user's model takes its images, and what its outputs mean. Start at `settling.py`."""
