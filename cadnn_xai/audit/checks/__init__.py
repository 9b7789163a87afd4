"""A file for each check. It measures, and judges what it measured. `audit/checklist.py` lists them."""
