"""Small fits in NumPy that methods and checks share: linear models and calibration."""
