"""Makes a site folder from a site's machines, which are only read."""
