"""What a browser would show of a page, worked out from its tree and its own styles."""
