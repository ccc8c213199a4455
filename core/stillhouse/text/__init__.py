"""Plain text handling that every layer shares. No I/O."""
