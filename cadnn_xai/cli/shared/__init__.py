"""What several verbs share: their flags, their help, and how they open files and print results."""
