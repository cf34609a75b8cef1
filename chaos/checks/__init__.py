"""The guarantees, each a pure function of the evidence."""
