"""The routes of the API: those that `endpoints.py` declares, and by feature those with logic of their own."""
