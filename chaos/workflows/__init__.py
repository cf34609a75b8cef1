"""What is done with runs: comparing, repeating, searching, auditing and clearing up."""
