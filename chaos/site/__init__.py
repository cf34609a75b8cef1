"""A site's own files, and what it takes to run them in a pool that the harness makes."""
