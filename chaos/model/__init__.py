"""Evidence, findings and verdicts: plain frozen data."""
