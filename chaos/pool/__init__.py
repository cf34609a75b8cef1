"""Pool files, images and the providers that bring pools up."""
