"""Break a real HTCondor pool on purpose and check that it ends up clean."""
