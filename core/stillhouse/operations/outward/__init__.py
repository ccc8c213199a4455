"""What the adapter's routes and the owner's outbox commands do."""
