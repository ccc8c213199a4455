"""The home folder, its settings, its lock and its database."""
