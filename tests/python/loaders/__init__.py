"""Real loaders as judges. Each module writes a dataset with random faults, and says what its loader makes of it."""
