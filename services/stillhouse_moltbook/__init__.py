"""The Moltbook adapter. It talks to the API over HTTP, and has no code that could open a home."""
