"""The queue, the slots, the history and submission, asked on the access point."""
