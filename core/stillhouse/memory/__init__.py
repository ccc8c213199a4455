"""Episodes, the patterns drawn from them, and search."""
