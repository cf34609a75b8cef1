"""The same cases on two versions, and the rolling upgrade between them."""
