"""Find the small patches that decide a class, and train a classifier out of those that a person rejects."""
