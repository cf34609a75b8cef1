"""Rules that runs, audits and loose logs share."""
