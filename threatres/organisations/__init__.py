"""Reference lists of organisations, and the ties that make families of them."""
