"""The web console. Its pages call the same operations as the routes do."""
