"""Moving out: backups, exports and erasure."""
